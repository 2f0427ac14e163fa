"""One reader a format. Each turns its input into `Draft`, which `assemble` checks."""
