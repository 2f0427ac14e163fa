"""Row 0 of Cora through the first training pass, with the digits that a well-known walkthrough of pygcn prints.

That walkthrough left three things to chance: the initial weights, the dropout mask and the order of the classes.
Only those are given here. The model computes every number that is printed.
"""

import traceback
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from torch.overrides import TorchFunctionMode

from .data.builtin import built_in
from .inputs import adjacency_matrix, feature_matrix, to_tensors
from .model import GCN
from .training import Score, Targets, accuracy

SEED = 42
CLASS_ORDER = (0, 1, 2, 5, 4, 3, 6)  # pygcn's number for each of our classes, which it takes from a Python set
STEPS = (torch.mm, torch.spmm, Tensor.add, F.relu, F.dropout, F.log_softmax)


def dropout_mask(shape: tuple[int, ...], rate: float, numbers_drawn: int) -> Tensor:
    """Which values are kept, as torch chose them when it used Intel's MKL for that. Today's torch chooses others.

    MKL's generator was seeded by the next output of torch's Mersenne Twister, which is the same as NumPy's.
    """
    outputs = np.random.RandomState(SEED).randint(2**32, size=numbers_drawn + 1, dtype=np.uint32)
    modulus, multiplier = 2**31 - 1, 1132489760
    value = int(outputs[-1]) % modulus
    kept = []
    for _ in range(int(np.prod(shape))):
        kept.append(value / modulus <= 1 - rate)
        value = value * multiplier % modulus
    return torch.tensor(kept).reshape(shape)


class Listener(TorchFunctionMode):
    """Within a `with`, it hears every torch call. It keeps row 0 of the steps, and gives dropout its mask."""

    def __init__(self, numbers_drawn: int) -> None:
        self.numbers_drawn = numbers_drawn
        self.steps: list[tuple[str, Tensor]] = []

    def __torch_function__(self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function is F.dropout:
            values, rate = args[0], kwargs["p"]
            output = values * dropout_mask(values.shape, rate, self.numbers_drawn) / (1 - rate)
        else:
            output = function(*args, **kwargs or {})
        if function is Tensor.add:
            self.steps.append(("self.bias", args[1].detach()))
        if function in STEPS:
            self.steps.append((_line_of_forward(), output[0].detach()))
        return output


def _line_of_forward() -> str:
    """The one that is running just now."""
    lines = [frame.line for frame in traceback.extract_stack() if frame.name == "forward"]
    return str(lines[-1]).partition("  #")[0]


def first_pass() -> tuple[list[tuple[str, Tensor]], Score]:
    """Each step's line of code with row 0's values, and the training nodes' loss and accuracy."""
    graph = built_in("cora")
    x, adj = to_tensors(feature_matrix(graph), adjacency_matrix(graph, normalisation="row"))
    rows, our_labels, _ = Targets.of(graph, graph.split.train)
    labels = torch.tensor(CLASS_ORDER)[our_labels]

    torch.manual_seed(SEED)
    model = GCN(graph.num_features, 16, graph.num_classes, 0.5)
    with Listener(numbers_drawn=sum(weights.numel() for weights in model.parameters())) as listener:
        output = model(x, adj)[rows]
    score = Score(F.nll_loss(output, labels).item(), accuracy(output.detach(), labels))
    return listener.steps, score


def print_walkthrough() -> None:
    steps, score = first_pass()
    torch.set_printoptions(precision=4, sci_mode=False, linewidth=200)
    print("Row 0 of Cora, in the first training pass of pygcn's GCN:")
    for name, values in steps:
        print(f"\n{name}\n{values}")
    print(f"\nloss_train {score.loss:.4f}  acc_train {score.accuracy:.4f}")
