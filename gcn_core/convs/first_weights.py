"""Parameters that start as a `GraphConvolution`'s do."""

import torch
from torch import nn

from ..errors import require_one_of


def new_weight(rows: int, columns: int, init: str) -> nn.Parameter:
    require_one_of("init", init, ("uniform", "glorot"))
    bound = (6 / (rows + columns)) ** 0.5 if init == "glorot" else columns**-0.5
    return nn.Parameter(nn.init.uniform_(torch.empty(rows, columns), -bound, bound))


def new_bias(size: int, init: str) -> nn.Parameter:
    bound = 0.0 if init == "glorot" else size**-0.5
    return nn.Parameter(nn.init.uniform_(torch.empty(size), -bound, bound))
