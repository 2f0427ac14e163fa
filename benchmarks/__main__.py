"""Print the tables of docs/performance.md: python -m benchmarks [TABLE…]"""

import argparse

from . import interaction, library, scale

TABLES = {
    "training": (
        library.training_rows,
        ("200 epochs", "Ours", "Fastest PyG", "Ratio", "Target", "Validation: ours, PyG"),
    ),
    "convs": (library.conv_rows, ("200 epochs", "Ours", "Fastest PyG", "Ratio", "Target", "Validation: ours, PyG")),
    "gat": (library.gat_rows, ("Test accuracy, %", "At the lowest validation loss", "At the last epoch", "Published")),
    "dense": (
        library.dense_rows,
        ("200 epochs", "Ours", "Plain PyTorch", "Ratio", "Our memory", "Validation: ours, theirs"),
    ),
    "tsne": (
        library.tsne_rows,
        ("Hidden layer", "Ours", "Peers", "Ratio", "KL: ours ÷ the faster's", "Target"),
    ),
    "app": (interaction.rows, ("In the browser", "Target", "Measured")),
    "scale": (scale.rows, ("Work", "Target", "Measured")),
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("tables", nargs="*", help=f"of {', '.join(TABLES)}; default: all")
for name in parser.parse_args().tables or TABLES:
    rows, header = TABLES[name]
    print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows():
        print("| " + " | ".join(row) + " |", flush=True)
