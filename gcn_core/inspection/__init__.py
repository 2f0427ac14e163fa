"""Opening up a run. Everything here reads the model's own forward pass and computes no network of its own."""
