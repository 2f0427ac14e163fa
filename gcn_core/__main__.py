"""`python -m gcn_core` trains a GCN on Cora. With --walkthrough, it prints one training pass step by step."""

import argparse

import torch

from .data.builtin import BUILT_IN, built_in
from .inputs import adjacency_matrix, feature_matrix, to_tensors
from .model import GCN
from .printing import print_epochs, print_test_scores
from .training import adam, fit
from .walkthrough import print_walkthrough


def train(name: str, seed: int) -> None:
    torch.manual_seed(seed)
    graph = built_in(name)
    x, adj = to_tensors(feature_matrix(graph), adjacency_matrix(graph))
    model = GCN(nfeat=graph.num_features, nhid=16, nclass=graph.num_classes, dropout=0.5)
    optimizer = adam(model, lr=0.01, decay=5e-4)
    print_epochs(fit(model, optimizer, x, adj, graph, epochs=200))
    print_test_scores(model, x, adj, graph)


def main() -> None:
    parser = argparse.ArgumentParser("python -m gcn_core", description=__doc__)
    parser.add_argument("graph", nargs="?", default="cora", choices=list(BUILT_IN), help="default: cora")
    parser.add_argument("--seed", type=int, default=0, help="default: 0")
    parser.add_argument("--walkthrough", action="store_true", help="print row 0 of Cora through pygcn's first pass")
    options = parser.parse_args()
    if not options.walkthrough:
        train(options.graph, options.seed)
    elif (options.graph, options.seed) == ("cora", 0):
        print_walkthrough()
    else:
        parser.error("the walkthrough is of Cora, with a seed of its own")


if __name__ == "__main__":
    main()
