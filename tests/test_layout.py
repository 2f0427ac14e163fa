"""Imports point one way, and the app reaches the core only through its front doors."""

import ast
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
FILES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for package in ("gcn_core", "app")
    for path in (ROOT / package).rglob("*.py")
}
DOORS = {
    "gcn_core",
    *(f"gcn_core.{name}" for name in ("data", "runs", "inspection", "experiments", "maps", "own", "answers")),
}


def imports(module):
    """Wherever they stand: at the top, in a function, or for types only."""
    package = module if FILES[module].name == "__init__.py" else module.rpartition(".")[0]
    for node in ast.walk(ast.parse(FILES[module].read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from ((alias.name, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            yield from (
                (source, full if (full := f"{source}.{alias.name}") in FILES else source) for alias in node.names
            )


def test_there_is_no_import_cycle():
    TopologicalSorter({module: {name for _, name in imports(module) if name in FILES} for module in FILES}).prepare()


def test_the_app_uses_only_the_cores_front_doors():
    used = {source for module in FILES if module.startswith("app") for source, _ in imports(module)}
    assert {source for source in used if source.startswith("gcn_core")} <= DOORS | {"gcn_core.inspection.what_if"}


def test_streamlits_and_plotlys_internals_are_used_in_one_folder():
    private = r"(from|import) streamlit\.|from streamlit import|data-testid|\._[a-z]+[A-Z]|\._offset|package_data"
    files = [path for path in (ROOT / "app").rglob("*.*") if path.suffix in (".py", ".js", ".css")]
    users = {path.parent.name for path in files if re.search(private, path.read_text("utf-8"))}
    assert users == {"internals"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "printed"),
    [
        ("print(gcn_core.data.File('a', b'').name, 'torch' in sys.modules)", "a False"),
        (
            "[__import__(module.name) for module in pkgutil.walk_packages(gcn_core.__path__, 'gcn_core.')]; "
            "print(callable(gcn_core.train), {'streamlit', 'plotly'} & set(sys.modules))",
            "True set()",
        ),
        ("gcn_core.train(gcn_core.load('toy')); print('torch._dynamo' in sys.modules)", "False"),
    ],
)
def test_what_a_bare_import_gives_and_does_not_load(code, printed):
    command = [sys.executable, "-c", f"import gcn_core, pkgutil, sys; {code}"]
    assert subprocess.check_output(command, cwd=ROOT, text=True).strip() == printed
