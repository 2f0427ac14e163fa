"""The instruments around `gcn_core`, which run its own modules. docs/architecture.md says what each folder is for.

Users need not import it: `gcn_core` hands out its public names.
"""
