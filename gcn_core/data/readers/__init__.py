"""One reader a format. Each turns its input into `Parts`, which `assemble` checks."""
