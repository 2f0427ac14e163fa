"""What a trial's measures are called, and how they are written."""

from typing import NamedTuple


class Measure(NamedTuple):
    label: str
    format: str


MEASURES = {
    "train_accuracy": Measure("Training accuracy", ".1%"),
    "val_accuracy": Measure("Validation accuracy", ".1%"),
    "test_accuracy": Measure("Test accuracy", ".1%"),
    "macro_f1": Measure("Test macro-F1", ".1%"),
    "majority_accuracy": Measure("Guessing the commonest class", ".1%"),
    "val_loss": Measure("Validation loss", ".2f"),
    "similarity": Measure("Similarity of embeddings", ".2f"),
    "grouping": Measure("Nearest node has the same class", ".0%"),
    "first_gradient": Measure("Gradient at the first layer", ".2g"),
}
