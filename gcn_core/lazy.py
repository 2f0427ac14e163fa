"""Names that are imported when they are first used."""

from collections.abc import Callable, Mapping
from importlib import import_module
from importlib.util import find_spec
from typing import Any


def on_first_use(package: str, homes: Mapping[str, str]) -> Callable[[str], Any]:
    """A `__getattr__` for this package. `homes` has the module that defines each name."""

    def find(name: str) -> Any:
        if name in homes:
            return getattr(import_module(homes[name], package), name)
        if name.isidentifier() and not name.startswith("_") and find_spec(f".{name}", package):  # as in gcn.data
            return import_module(f".{name}", package)
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return find
