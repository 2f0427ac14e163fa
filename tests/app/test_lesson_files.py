"""What a teacher writes is either a lesson, or a mistake with a name."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import gcn_core as gcn
from app.state.visitor import Visitor
from app.state.workbook import Page, Workbook, tally
from app.teaching.lesson_files import KEYS, course, read_lesson
from gcn_lab.graphs import fingerprint
from tests.app.test_pages import figures, opened
from tests.app.waiting import finish


def text_of(front="", explain="{{test_accuracy | GCN}}", setup='graph = "toy"'):
    return (
        f'+++\ntitle = "Mine"\n{front}\n[setup]\n{setup}\n+++\n## Predict\nHm?\n## Explain\n{explain}\n## Try\nThis.\n'
    )


@pytest.fixture
def written(tmp_path, monkeypatch):
    monkeypatch.setenv("GCN_EXPLORER_LESSONS", str(tmp_path))

    def write(*parts, name="mine.md", **named):
        (tmp_path / name).write_bytes(text_of(*parts, **named).replace("\n", "\r\n").encode("utf-8-sig"))
        return tmp_path / name

    return write


def told(path, *own):
    lesson = read_lesson(path)
    return lesson.explanation(experiment := lesson.experiment(*own).finish(), dict(lesson.examples(experiment)))


@pytest.mark.parametrize(
    ("front", "explain", "message"),
    [
        ('figure = "pie"', "", "figure must be"),
        ("repeets = 3", "", "repeets.*Did you mean repeats"),
        ("repeats = 1.5", "", "repeats must be a whole number"),
        ("repeats = 9999", "", "repeats ×"),
        ("[arms.A]\nhidden = 0", "", r"\[arms.A\]: hidden must be"),
        ("[arms.A]\nrepeats = 2", "", "belongs above"),
        ("[arms]\nA = 3", "", r"\[arms.A\]: An arm is a table"),
        ("hidden = 4", "", r"belongs under \[setup\]"),
        ("[arms.A]\nlearning_rate = 0.1", "", "Did you mean lr"),
        ("[arms.A]\nheads = 2", "", r"\[arms.A\]: heads has no effect"),
        ("[vary]\nhidden = [2]\n[arms.A]\nhidden = 4", "", "an arm cannot set it"),
        ("", "{{test_accuracy | GCN}", "no two closing braces"),
        ("= 3", "", "TOML"),
        ('[arms.A]\npublished = "81.5%"', "", r"\[arms.A\]: published must be a number"),
        ("[arms.A]\npublished = 0.815", "", "published must be in percent"),
        ('[arms.A]\n[arms.B]\nown_graph = { nodes = "six" }', "", "own_graph: nodes must be"),
        ('figure = "lines"\n[vary]\nseed = [1, 2]', "", r"\[vary\]: seed cannot vary"),
        ('figure = "lines"\n[vary]\nhidden = 4', "", r"\[vary\]: hidden must be a list"),
        ('figure = "lines"\n[vary]\nheads = [1, 2]', "", r"\[vary\]: heads has no effect"),
        ('figure = "lines"', "", r"needs a setting under \[vary\]"),
        ('figure = "maps"\n[arms.A]\n[arms.B]\ngraph = "karate"', "", "figure.*same graph"),
        ('figure = "convolution"', "", "node must be one of A, B"),
        ('figure = "convolution"\nnode = "0"\n[arms.A]\ngraph = "pubmed"', "", "figure.*up to 40 nodes"),
        ('figure = "convolution"\nnode = "A"\n[arms.A]\nconv = "gat"', "", 'conv = "gcn"'),
        ('reseed = "sed"', "", "reseed must be one of seed.*'sed'"),
        ('choices = ["a", "b"]\nanswer = "c"', "", "answer must be one of the choices"),
        ('choices = ["a", 2]', "", "choices must be"),
        ('[try]\npage = "home"', "", r"\[try\]: page must be"),
        ("repeats = 1", "{{test_accuracy_sd | GCN}}", "test_accuracy_sd.*repeats of 2"),
        ("", "{{accuracy | GCN}}", "Its measure must be"),
        ("", "{{test_accuracy | MLP}}", "Its arm must be one of GCN"),
        ("", "{{test_accuracy}}", r"needs measure \| arm"),
        ('[arms.A]\nmethod = "label_propagation"', "{{val_loss | A}}", "gives no val_loss"),
        ("[vary]\nhidden = [2]", "{{test_accuracy | GCN | 3}}", "does not give hidden the value 3"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_key_and_harms_no_other_lesson(written, front, explain, message):
    with pytest.raises(gcn.InputError, match=f"^mine.md: .*{message}"):
        read_lesson(written(front, explain))
    assert (len(course().lessons), len(course().mistakes)) == (12, 1)


@pytest.mark.parametrize(
    ("front", "setup", "explain", "message"),
    [
        ("", "homophily = 0.3", "", r"\[setup\]: homophily has no effect here: it is for the graph called synthetic"),
        ('reseed = ["split_seed"]', "", "", "reseed: split_seed has no effect here: the split is the graph's own"),
        ('[arms.A]\nreseed = "graph_seed"', "", "", r"\[arms.A\]: graph_seed has no effect"),
        ("[arms.A]\nresidual = true", "", "", r"\[arms.A\]: residual has no effect here: it needs three"),
        ("[vary]\nresidual = [true, false]", "", "", r"\[vary\]: residual has no effect"),
        ("[try]\nresidual = true", "", "", r"\[try\]: residual has no effect"),
        ('[arms.A]\nmethod = "untrained"\nlr = 0.1', "", "", "lr has no effect here: the method untrained"),
        ('measures = "similarity"', "layers = 1", "", "similarity is of the hidden layer"),
        ("[vary]\nlayers = [1, 2]", "", "{{grouping | GCN | 1}}", "grouping.*is of the hidden layer"),
    ],
)
def test_a_lesson_that_would_print_a_false_result_is_refused(written, front, setup, explain, message):
    with pytest.raises(gcn.InputError, match=message):
        read_lesson(written(front, explain, setup))


def test_an_arm_on_another_split_and_the_try_task_keep_the_lessons_scaling(written):
    front = 'repeats = 1\n[arms.GCN]\n[arms.B]\nsplit = "same_sizes"\n[try]\nlabels_per_class = 2'
    lesson = read_lesson(written(front, setup="epochs = 1"))
    assert lesson.experiment().finish().runs["scaling"].tolist() == ["sum", "sum"]
    assert lesson.try_setup.config.scaling == "sum"


VALUES = ["1", "-1", "0.5", "true", '"x"', '"maps"', "[]", "[1]", '["a"]', "[[1]]", "{}", "{ a = 1 }", "2027-01-01"]


@given(
    st.sampled_from(["", "[arms.A]", "[vary]", "[try]"]),
    st.sampled_from([*KEYS[1:-4], "arms", "vary", "method", "published", "own_graph", "hidden", "graph", "page"]),
    st.sampled_from(VALUES),
)
def test_any_value_under_any_key_runs_or_is_refused_in_our_words(tmp_path_factory, table, key, value):
    (path := tmp_path_factory.mktemp("lesson") / "a.md").write_text(
        text_of(f"{table}\n{key} = {value}", "", 'graph = "toy"\nepochs = 1')
    )
    try:
        assert told(path) == ""
    except gcn.InputError as error:
        assert str(error).startswith("a.md: ")


def test_values_are_quoted_as_they_are_written_and_whatever_is_quoted_is_plotted(written):
    assert (
        told(written("[vary]\ndropout = [0.0, 0.5]", "{{test_accuracy | GCN | 0.0}} {{macro_f1|GCN|.50}}"))
        == "100.0% 100.0%"
    )
    path = written('reseed = "seed"\n[vary]\nbias = [true]', "{{train_accuracy | GCN | true}}")
    assert (told(path), read_lesson(path).measures) == ("100.0%", ("train_accuracy",))


@pytest.mark.parametrize(
    ("front", "setup"),
    [
        ('figure = "convolution"\nnode = "A"\n[arms.GCN]\ngraph = "toy"', ""),
        ('figure = "convolution"\nnode = "A"', 'graph = "toy"\nlayers = 1\ninputs = "graph"\ninput_dropout = true'),
        ('figure = "maps"\n[arms.GCN]\nlayers = 1\n[arms.B]\nmethod = "label_propagation"', 'graph = "toy"'),
        ('figure = "curves"\nrepeats = 1\n[arms.GCN]\n[arms.B]\nmethod = "untrained"', 'graph = "toy"'),
        (
            'figure = "waves"\nmeasures = ["similarity", "grouping", "unevenness"]\n[vary]\nlayers = [1, 2]',
            'graph = "toy"',
        ),
        (
            'figure = "aggregates"\nmeasures = "first_gradient"',
            'graph = "karate"\ntrain_percent = 100\nval_percent = 0',
        ),
        ('figure = "lines"\n[vary]\npreset = ["paper", "pygcn"]', 'graph = "toy"'),
    ],
)
@pytest.mark.slow
def test_a_lesson_that_is_accepted_can_be_drawn(written, front, setup):
    written(front, "", setup)
    visitor = Visitor()
    visitor.view.choices["lesson"] = "mine"
    opened("lessons", visitor).button(key="lesson-run").click().run()
    finish(visitor)
    page = opened("lessons", visitor)
    assert figures(page) and not page.error and not page.warning and "note mine" in str(page.get("bidi_component"))


def test_an_arms_own_seed_is_where_its_repeats_start(written):
    trials = read_lesson(written("repeats = 2\n[arms.GCN]\n[arms.B]\nseed = 40")).experiment().trials
    assert [trial.setup.config.seed for _, trial in trials] == [0, 40, 1, 41]


def test_an_arm_runs_on_the_graph_with_its_fingerprint_in_any_order_and_under_no_other_split(written):
    karate, order = gcn.load("karate"), list(range(33, -1, -1))
    sets = {part: 33 - rows for part, rows in vars(karate.split).items()}
    turned = gcn.load(adjacency=karate.adjacency[order][:, order], labels=karate.labels[order], **sets)
    front = f'repeats = 1\n[arms.GCN]\n[arms.B]\nown_graph = {{ fingerprint = "{fingerprint(karate)}" }}'
    path = written(front, "First.\n\nThen {{train_accuracy | B}}")
    assert told(path, turned) == "First.\n\nThen 100.0%"
    assert told(path, gcn.resplit(karate, gcn.SplitRule("same_sizes"))) == "First."


def test_a_teachers_files_replace_and_renumber_nothing(written):
    ours = {name: lesson.title for name, lesson in course().lessons.items()}
    for name in ("10-b.md", "6-depth.md", "2-a.md"):
        written(name=name)
    titles = {name: lesson.title for name, lesson in course().lessons.items()}
    assert list(titles) == [*ours, "2-a", "extra-6-depth", "10-b"] and len(set(titles.values())) == 15
    assert ours.items() <= titles.items() and ours["10-attention"].startswith("10. ")


def test_each_lesson_keeps_its_result_until_its_file_is_edited(written):
    def page(name):
        visitor.view.choices["lesson"] = name
        return opened("lessons", visitor)

    visitor = Visitor()
    for name in ("one", "two"):
        written(explain=f"{name} gives {{{{test_accuracy | GCN}}}}", name=f"{name}.md")
        page(name).button(key="lesson-run").click().run()
        finish(visitor)
    assert "one gives 100.0%" in [text.value for text in page("one").markdown]
    written(explain="one now gives {{test_accuracy | GCN}}", setup='graph = "karate"', name="one.md")
    assert not [text.value for text in page("one").markdown if "gives" in text.value]
    assert "two gives 100.0%" in [text.value for text in page("two").markdown]


def test_the_tally_counts_each_student_once_and_only_recent_answers_to_this_version(monkeypatch):
    monkeypatch.setattr("app.state.workbook.monotonic", lambda: 10_000.0)
    page = Page("v1", "A", 9000.0)
    books = [Workbook({"x": each}) for each in (page, page, replace(page, version="v0"), replace(page, chosen_at=5.0))]
    assert tally([books[0], *books], "x", "v1") == {"A": 2}  # two tabs of one browser have one workbook
