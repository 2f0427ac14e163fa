"""Imports point one way: from the app to the lab to the core, and within each of them."""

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
    for package in ("gcn_core", "gcn_lab", "app")
    for path in (ROOT / package).rglob("*.py")
}
PACKAGES = [module for module, path in FILES.items() if path.name == "__init__.py"]
# The paths in the manual, which hand out the lab's names.
DOCUMENTED = {"gcn_core", "gcn_core.data", "gcn_core.inspection", "gcn_core.inspection.what_if"}


def imports(module):
    """Wherever they stand: at the top, in a function, or for types only."""
    package = module if module in PACKAGES else module.rpartition(".")[0]
    for node in ast.walk(ast.parse(FILES[module].read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from ((alias.name, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            yield from (
                (source, full if (full := f"{source}.{alias.name}") in FILES else source) for alias in node.names
            )


def within(package):
    return [module for module in FILES if module.startswith(f"{package}.")]


@pytest.mark.parametrize("package", PACKAGES)
def test_the_modules_and_folders_of_a_package_form_no_import_cycle(package):
    def part_of(module):
        return module.removeprefix(f"{package}.").partition(".")[0] if module != package else "__init__"

    needs = {}
    for module in (package, *within(package)):
        used = {part_of(name) for _, name in imports(module) if name == package or name in within(package)}
        needs.setdefault(part_of(module), set()).update(used - {part_of(module)})
    TopologicalSorter(needs).prepare()


def test_the_core_imports_only_torch_numpy_and_scipy_and_names_the_lab_only_at_its_documented_paths():
    core = set(within("gcn_core")) - DOCUMENTED
    used = {source.partition(".")[0] for module in core for source, _ in imports(module)}
    assert used - sys.stdlib_module_names == {"gcn_core", "torch", "numpy", "scipy"}
    assert not [module for module in core if "gcn_lab" in FILES[module].read_text("utf-8")]


def test_the_lab_knows_nothing_of_the_app_and_does_not_reach_itself_through_the_core():
    used = {name for module in within("gcn_lab") for _, name in imports(module)}
    assert not {name.partition(".")[0] for name in used} & {"app", "streamlit", "plotly"}
    for module in within("gcn_lab"):
        assert not re.search(r"(?m)^\s*from gcn_core(\.inspection\S*)? import", FILES[module].read_text("utf-8"))


def test_the_app_uses_only_the_labs_front_doors():
    used = {source for module in within("app") for source, _ in imports(module) if source.startswith("gcn_lab")}
    assert {source for source in used if source.count(".") > 1} == {"gcn_lab.inspection.what_if"}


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
            "[__import__(module.name) for module in pkgutil.walk_packages(['gcn_lab'], 'gcn_lab.')]; "
            "print(callable(gcn_core.train), {'streamlit', 'plotly'} & set(sys.modules))",
            "True set()",
        ),
        ("gcn_core.train(gcn_core.load('toy')); print('torch._dynamo' in sys.modules)", "False"),
    ],
)
def test_what_a_bare_import_gives_and_does_not_load(code, printed):
    command = [sys.executable, "-c", f"import gcn_core, pkgutil, sys; {code}"]
    assert subprocess.check_output(command, cwd=ROOT, text=True).strip() == printed
