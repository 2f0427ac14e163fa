"""Which column is the class, which labels mean none, and what must not give the class away."""

import numpy as np
import pandas as pd
import pytest

from gcn_core.errors import InputError
from gcn_lab.importing import load, survey

N = 120
RANDOM = np.random.default_rng(3)
CLASSES = np.arange(N) % 3
TOPICS = np.array(["news", "sport", "tech"])[CLASSES]
NOISE = RANDOM.normal(size=N)


def nodes(**columns):
    return pd.DataFrame({"Id": range(N), **columns})


def with_cells(values, **cells):
    values = np.array(values, object)
    for row, value in cells.items():
        values[int(row[1:])] = value
    return values


@pytest.mark.parametrize(
    "columns",
    [
        {"Label": with_cells([f"name{row}" for row in range(N)], r1="name0")},
        {"Label": [f"name{row % 70}" for row in range(N)]},
        {"age": RANDOM.integers(18, 30, N)},
        {"degree": RANDOM.integers(1, 6, N)},
        {"target": RANDOM.normal(size=N).round(1)},
        {"y": RANDOM.integers(0, 5000, N)},
    ],
    ids=lambda columns: next(iter(columns)),
)
def test_no_caption_or_measurement_is_the_class_unasked(columns):
    with pytest.raises(InputError, match=r"no class column.* a column named label"):
        load(nodes(**columns))
    ((name, values),) = columns.items()
    assert load(nodes(**columns), label_column=name).num_classes == len(set(values))
    assert load(nodes(**columns, modularity_class=CLASSES)).labels.tolist() == CLASSES.tolist()


@pytest.mark.parametrize(
    "columns", [{"department": CLASSES}, {"section": TOPICS}, {"Label": TOPICS}, {"分类": CLASSES}]
)
def test_a_column_that_plainly_is_the_class_needs_no_option(columns):
    assert load(nodes(**columns)).labels.tolist() == CLASSES.tolist()


@pytest.mark.parametrize(
    "word", ["unknown", "Unknown", "UNLABELLED", "unlabeled", "?", "NA", "N/A", "n/a", "-1", "-1.0"]
)
def test_the_usual_words_mean_unlabelled_unless_the_user_says_otherwise(word):
    table = nodes(label=with_cells(CLASSES, r0=word, r5=word))
    found = survey(table)
    assert found.graph.class_names == ("0", "1", "2") and np.flatnonzero(found.graph.labels < 0).tolist() == [0, 5]
    assert list(found.unlabelled) == [word.removesuffix(".0")]
    assert load(table, unlabelled=[]).num_classes == 4
    assert (load(table, unlabelled=[*found.unlabelled, 2]).labels < 0).sum() == 2 + 39
    assert load(edges=[], labels=table["label"].astype(str).str.removesuffix(".0")).num_classes == 3


@pytest.mark.parametrize("names", [["-1", "1"], ["K", "Na"], ["Mild", "None"]])
def test_classes_that_only_look_like_no_label_stay(names):
    assert load(nodes(label=names * (N // 2))).class_names == tuple(names)


@pytest.mark.parametrize(
    "columns",
    [
        dict(pd.get_dummies(TOPICS)),
        dict(pd.get_dummies(CLASSES, prefix="c", drop_first=True, dtype=int)),
        {"is_news": np.where(CLASSES == 0, "x", "")},
        {"code": with_cells(CLASSES * 10, r4="")},
        {"code": np.where(np.arange(N) % 5 == 0, "", CLASSES.astype(str))},
        {"code": with_cells(CLASSES, r4="oops", r9=7)},
        {"code": with_cells(CLASSES, r4=0)},
        {"desk": np.where(CLASSES == 2, "upstairs", "downstairs")},
        {"X": CLASSES + NOISE, "Y": -NOISE, "Size": NOISE**2, "Color": [f"#00000{row % 7}" for row in range(N)]},
    ],
    ids=lambda columns: next(iter(columns)),
)
def test_the_label_does_not_leak_in_unless_a_column_is_given_a_type(columns):
    table = nodes(Label=TOPICS, noise=NOISE, **columns)
    graph = load(table)
    assert graph.feature_names == ("noise",) and all(name in " ".join(graph.notes) for name in columns)
    assert load(table, column_types=dict.fromkeys(columns, "category")).num_features > 1


def test_features_that_are_merely_good_or_rare_are_kept():
    good = np.where(RANDOM.random(N) < 0.85, CLASSES, RANDOM.integers(3, size=N))
    table = nodes(label=TOPICS, good=good, rare=np.arange(N) == 3, x=CLASSES + NOISE / 9, y=NOISE)
    assert load(table).feature_names == ("good", "rare", "x", "y")
