"""Other kinds of layer, a file each. `GCN` stacks them as it does a `GraphConvolution`."""
