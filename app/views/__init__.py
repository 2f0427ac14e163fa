"""The pages, and the parts that they share. Layout and wiring only: the arithmetic is in gcn_core."""
