"""A model's class together with its source. This is the only place where a user's file is run."""

from __future__ import annotations

import hashlib
import importlib
import inspect
import linecache
import os
import re
import sys
import threading
import tokenize
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

from .mistakes import ModelError, Texts, explained, impatient, is_readable

CALLED_AS = "(nfeat, nhid, nclass, dropout)"

# Python 3.11's parser fails if two threads are in it. Finding a class's source uses it, and so does making a PyG layer.
PARSING = threading.RLock()

_lock = threading.Lock()
_beside: dict[str, str] = {}  # the modules that the last file imported from its own folder, and their files


@dataclass(frozen=True, repr=False)
class OwnModel:
    """Two are equal if their code is."""

    name: str
    source: str  # for people to read
    build: Callable[..., Any] | None = field(default=None, compare=False)  # None if a run file only tells of it
    texts: Texts = field(default_factory=dict, compare=False)
    place: str = field(default="", compare=False)  # FILE:CLASS, if it was read from one
    version: int = field(default=1, compare=False)
    shapes: dict[str, list[int]] = field(default_factory=dict, compare=False)  # of a run file's weights

    @classmethod
    def of(cls, model: Any) -> OwnModel:
        """From a class, whose source is then what can be found of it and of the layers that it names."""
        if isinstance(model, OwnModel):
            return model
        if not _is_model(model):
            raise ModelError(f"model must be a class of torch.nn.Module, not an instance, and take {CALLED_AS}.")
        scope = getattr(model.__init__, "__globals__", {})
        named: list[Any] = [scope.get(name) for name in model.__init__.__code__.co_names]
        methods = {
            each: list(filter(inspect.isfunction, vars(each).values())) for each in [*named, model] if _is_layer(each)
        }
        files = {method.__code__.co_filename for own in methods.values() for method in own}
        texts = {file: "".join(linecache.getlines(file)) for file in files if is_readable(file)}
        theirs = [each for each, own in methods.items() if any(method.__code__.co_filename in texts for method in own)]
        return cls(model.__name__, "\n\n".join(_source_of(each, methods[each]) for each in theirs), model, texts)

    @property
    def title(self) -> str:
        return self.name if self.version == 1 else f"{self.name}, version {self.version}"

    @property
    def digest(self) -> str:
        """The same for the same code."""
        return hashlib.sha256(f"{self.name}\n{self.source}".encode()).hexdigest()[:8]

    @property
    def takes_edge_index(self) -> bool:
        forward = getattr(self.build, "forward", None)
        return forward is not None and list(inspect.signature(forward).parameters)[2:3] == ["edge_index"]

    def __repr__(self) -> str:
        return f"OwnModel({self.title!r})"


def _source_of(layer: type, methods: list[Any]) -> str:
    with PARSING, suppress(OSError, TypeError):
        return inspect.getsource(layer)
    with suppress(OSError):  # a notebook has the source of functions, but not of classes
        return f"class {layer.__name__}(nn.Module):\n" + "\n".join(map(inspect.getsource, methods))
    return f"# The source of {layer.__name__} could not be found.\n"


def _is_layer(value: object) -> bool:
    from torch import nn

    return isinstance(value, type) and issubclass(value, nn.Module)


def _is_model(value: Any) -> bool:
    if not _is_layer(value) or not inspect.isfunction(value.__init__):
        return False
    try:
        inspect.signature(value.__init__).bind(*["self", "nfeat", "nhid", "nclass", "dropout"])
    except TypeError:
        return False
    return True


def split_place(place: str) -> tuple[Path, str]:
    """FILE[:CLASS] as the two."""
    found = re.fullmatch(r"(.+?)(?::([^\W\d]\w*))?", place, re.DOTALL)
    return (Path(found[1]).expanduser().resolve(), found[2] or "") if found else (Path(), "")


def load_model(place: str | os.PathLike[str]) -> OwnModel:
    """Run FILE[:CLASS]. Without a class, take the last in the file that takes (nfeat, nhid, nclass, dropout)."""
    path, wanted = split_place(os.fspath(place))
    if not path.is_file():
        raise ModelError(f"There is no model file {path.name!r} in {path.parent.name or 'this folder'!r}.")
    importlib.import_module("torch")  # before the clock starts
    texts: dict[str, str] = {}
    with _lock, explained(path.name, texts):
        with tokenize.open(path) as file:
            texts[str(path)] = file.read()
        module = _run(path, texts)
    classes = {name: value for name, value in vars(module).items() if _is_model(value)}
    theirs = [name for name, value in classes.items() if value.__module__ in (module.__name__, *_beside)]
    if not (name := wanted or next(reversed(theirs), "")) or name not in classes:
        raise ModelError(f"{path.name} has no class {wanted or 'of torch.nn.Module'} that takes {CALLED_AS}.")
    source = "\n\n".join(f"# {Path(file).name}\n{text}" for file, text in texts.items())
    return OwnModel(name, source, classes[name], texts, f"{path}:{name}")


def _run(path: Path, texts: dict[str, str]) -> ModuleType:
    """Adds to `texts` the files beside it that it imports, as pygcn's models.py does its layers.py."""
    module = ModuleType(f"gcn_model_{hashlib.sha256(texts[str(path)].encode()).hexdigest()[:12]}")
    module.__file__, sys.modules[module.__name__] = str(path), module  # PyG looks its layers' modules up
    while _beside:
        sys.modules.pop(_beside.popitem()[0], None)
    importlib.invalidate_caches()
    linecache.checkcache()
    before, folders = set(sys.modules), [str(path.parent), str(path.parent.parent)]
    sys.path.extend(folders)
    try:
        with impatient():
            exec(compile(texts[str(path)], path, "exec", dont_inherit=True), vars(module))
    finally:
        for folder in folders:
            del sys.path[len(sys.path) - 1 - sys.path[::-1].index(folder)]
        for name in sorted(sys.modules.keys() - before):
            file = str(vars(sys.modules[name]).get("__file__") or "") if sys.modules[name] else ""
            if Path(file).parent == path.parent and file.endswith(".py"):
                _beside[name], texts[file] = file, "".join(linecache.getlines(file))
    return module
