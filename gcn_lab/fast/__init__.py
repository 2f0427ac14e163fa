"""What makes a run quick and repeatable. None of it changes what the model computes, so it can be skipped.

It reaches the model through its arguments (`sparse`, `fields`) and through a torch function mode (`dropout`).
"""
