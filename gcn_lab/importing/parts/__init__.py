"""What every reader works with: files, options and limits, and the parts of a graph before they are checked."""
