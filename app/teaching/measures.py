"""What a trial's measures are called, and how they are written."""

from typing import NamedTuple

from gcn_lab.experiments import FILTERS, METHODS, NETWORKS


class Measure(NamedTuple):
    label: str
    format: str
    methods: tuple[str, ...] = NETWORKS  # those that give it
    logarithmic: bool = False
    of_hidden_layer: bool = False


MEASURES = {
    "train_accuracy": Measure("Training accuracy", ".1%", METHODS),
    "val_accuracy": Measure("Validation accuracy", ".1%", METHODS),
    "test_accuracy": Measure("Test accuracy", ".1%", METHODS),
    "macro_f1": Measure("Test macro-F1", ".1%", METHODS),
    "majority_accuracy": Measure("Guessing the commonest class", ".1%", METHODS),
    "val_loss": Measure("Validation loss", ".2f"),
    "similarity": Measure("Similarity of embeddings", ".2f", of_hidden_layer=True),
    "grouping": Measure("Nearest node has the same class", ".0%", of_hidden_layer=True),
    "first_gradient": Measure("Gradient at the first layer", ".2g", logarithmic=True),
    "unevenness": Measure("Unevenness", ".1%"),
    "own_class_weight": Measure("Weight on own class", ".1%"),
    "told_apart": Measure("Different outputs", ".2g"),
    "roughness": Measure("Roughness of the features", ".2f", FILTERS),
}
