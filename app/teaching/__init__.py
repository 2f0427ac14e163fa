"""Everything that is said about a pass in words and formulas, and the lessons."""
