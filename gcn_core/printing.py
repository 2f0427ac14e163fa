"""What a training script prints."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from .data.graph import Graph
from .scores import summarise
from .training import Score


def print_epochs(epochs: Iterable[tuple[int, Score, Score]]) -> None:
    for epoch, train, val in epochs:
        print(
            f"epoch {epoch:4}  loss_train {train.loss:.4f}  acc_train {train.accuracy:.4f}  "
            f"loss_val {val.loss:.4f}  acc_val {val.accuracy:.4f}"
        )


def print_test_scores(model: nn.Module, x: Tensor, adj: Tensor, graph: Graph) -> None:
    model.eval()
    with torch.no_grad():
        predictions = model(x, adj).argmax(dim=1).numpy()
    scores = summarise(graph, predictions, graph.split.test)
    print(f"majority-class baseline {scores.majority_accuracy:.4f}")
    print(f"test macro-F1 {scores.macro_f1:.4f}")
    print(f"test accuracy {scores.accuracy:.4f}")
