"""The Streamlit app and the command line. A wheel installs this package as `gcn_explorer`, so imports are relative."""

from importlib import import_module
from typing import Any

__all__ = ["curves", "embedding_map", "open_run"]


def __getattr__(name: str) -> Any:
    """The notebook's functions. They import torch and Plotly, which starting the app must not wait for."""
    if name in __all__:
        return getattr(import_module(".notebook", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
