"""The manual's examples run, its links lead somewhere, and its tables of settings are the declared ones."""

import re
import shlex
import shutil

import pytest

from app.cli import main
from app.teaching.lesson_files import read_lesson
from gcn_core.data import ASSETS
from gcn_lab.experiments.setup import GROUPS

PAGES = [ASSETS.parent / "README.md", *sorted((ASSETS.parent / "docs").glob("*.md"))]
EXAMPLES = [
    pytest.param(language, text, id=f"{page.stem}-{language}")
    for page in PAGES
    for language, text in re.findall(r"```(python|sh|markdown)\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
]


@pytest.mark.parametrize(("language", "text"), EXAMPLES)
@pytest.mark.slow
def test_the_example_runs(language, text, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(ASSETS / "examples", tmp_path / "scratch"))
    if language == "python":
        exec(text, {})
    elif language == "sh":
        for line in text.splitlines():
            main(shlex.split(line)[1:])
            assert capsys.readouterr().out
    else:
        (path := tmp_path / "lesson.md").write_text(text, "utf-8")
        lesson = read_lesson(path)
        assert "%" in lesson.explanation(lesson.experiment().finish(), {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            assert f"# {anchor.replace('-', ' ')}\n" in target.read_text("utf-8").lower()


def test_the_reference_gives_each_setting_as_it_is_declared():
    reference = (ASSETS.parent / "docs" / "reference.md").read_text("utf-8")
    for group in GROUPS.values():
        for name, setting in group.declared().items():
            values = re.sub("^(one of|a.* number from) ", "", setting.allowed)
            default = "four nodes" if setting.is_text else str(setting.default).lower()
            assert f"| `{name}` | {default} | {values} |" in reference
