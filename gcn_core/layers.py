"""One graph convolution, after Kipf & Welling (2017). Change it, and training, maps and traces all follow."""

import torch
from torch import Tensor, nn


class GraphConvolution(nn.Module):
    """Z = Â (H W) + b, where Â is nodes × nodes, H is nodes × in, W is in × out, and b has out values."""

    def __init__(self, in_features: int, out_features: int, bias: bool = True, init: str = "uniform") -> None:
        super().__init__()
        self.in_features = in_features
        self.out_features = out_features
        self.init = init
        self.weight = nn.Parameter(torch.empty(in_features, out_features))
        self.bias = nn.Parameter(torch.empty(out_features)) if bias else None
        self.reset_parameters()

    def reset_parameters(self) -> None:
        if self.init == "glorot":
            weight_bound, bias_bound = (6 / (self.in_features + self.out_features)) ** 0.5, 0.0
        elif self.init == "uniform":
            weight_bound = bias_bound = self.out_features**-0.5
        else:
            raise ValueError(f"init must be uniform or glorot, not {self.init!r}.")
        nn.init.uniform_(self.weight, -weight_bound, weight_bound)
        if self.bias is not None:
            nn.init.uniform_(self.bias, -bias_bound, bias_bound)

    def forward(self, input: Tensor, adj: Tensor) -> Tensor:
        support = torch.mm(input, self.weight)  # every node transforms its own row
        output = torch.spmm(adj, support)  # and then adds up its neighbours' rows
        if self.bias is not None:
            output = output + self.bias
        return output

    def extra_repr(self) -> str:
        return f"{self.in_features} -> {self.out_features}, bias={self.bias is not None}"
