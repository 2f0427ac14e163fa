class InputError(ValueError):
    """Bad data or a bad setting. The message names the file, row or setting, and the fix."""
