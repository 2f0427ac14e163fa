"""Only the address under which the manual has `what_if`. The work is `gcn_lab`'s."""
