import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from sklearn.preprocessing import StandardScaler, normalize

from gcn_lab.importing import load


def with_columns(**columns):
    count = len(next(iter(columns.values())))
    return load(pd.DataFrame({"id": range(count), "label": np.arange(count) % 2, **columns}))


def with_features(features):
    return load(edges=[], features=features, labels=np.arange(features.shape[0]) % 2)


@pytest.mark.parametrize(
    "columns",
    [
        {"age": [23, 35, 61, 47, 52], "income": [0, 52000, 18000, 91000, 30500]},
        {"visits": [0, 3, 0, 7, 1]},
        {"a": [1, -1, 2, 0.5, 0], "b": [-1, 1, -2, 3, 0], "c": [0, 0.1, 0, 3, 1]},
        {
            "cars": [0, 1, 2, 0, 1],
            "pets": [1, 0, 0, 3, 2],
            "children": [2, 0, 1, 0, 4],
            "age": [23, 35, 61, 47, 52],
        },
        {"time": [1_700_000_000_000 + step for step in (0, 1, 2, 5, 9)]},
        {"huge": [1e30, 3e30, 2e30, 9e30, 5e30], "tiny": [1e-20, 3e-20, 2e-20, 9e-20, 5e-20]},
    ],
)
def test_measurements_are_standardised(columns):
    values = pd.DataFrame(columns).to_numpy(float)
    expected = (values - values.mean(axis=0)) / values.std(axis=0)
    for graph in (with_columns(**columns), with_features(values)):
        np.testing.assert_allclose(graph.scaled_features.toarray(), expected, atol=1e-4)


@pytest.mark.parametrize("kind", ["few counts", "many counts", "tf-idf"])
def test_bags_of_words_have_length_one_and_the_textbook_makes_any_counts_sum_to_one(kind):
    random = np.random.default_rng(0)
    words = random.poisson(2, (40, 4)) if kind == "few counts" else random.poisson(0.2, (40, 100))
    words = words * random.uniform(0.1, 2, words.shape) if kind == "tf-idf" else words
    for graph in (
        with_features(words),
        with_columns(**{f"w{i}": column for i, column in enumerate(words.T)}),
    ):
        expected = StandardScaler().fit_transform(words) if kind == "few counts" else normalize(words)
        np.testing.assert_allclose(graph.scaled_features.toarray(), expected, atol=1e-5)
        np.testing.assert_allclose(graph.scaled("sum").toarray(), normalize(words, "l1"), rtol=1e-5)


@pytest.mark.parametrize("far", [999_999, -9999, 0])
@pytest.mark.parametrize("share", [0.002, 0.1])
def test_far_values_do_not_flatten_the_rest_of_a_column(far, share):
    random = np.random.default_rng(2)
    values, stray = random.normal(1000, 1, 500), np.arange(500) < 500 * share
    values[stray] = far
    graph = with_features(values)
    scaled = graph.scaled_features.toarray().ravel()
    assert 0.5 < scaled[~stray].std() < 1 and np.abs(scaled).max() < 20 and "far from the rest" in " ".join(graph.notes)
    assert (np.diff(scaled[np.argsort(values)]) >= 0).all()


def test_age_and_income_beside_a_bag_of_words_stay_out_of_its_length():
    random = np.random.default_rng(1)
    words = random.poisson(0.2, (50, 100))
    person = np.column_stack(
        [random.integers(18, 80, 50), random.integers(0, 2, 50) * random.integers(9000, 90000, 50)]
    )
    expected = np.hstack([normalize(words), StandardScaler().fit_transform(person)])
    np.testing.assert_allclose(with_features(np.hstack([words, person])).scaled_features.toarray(), expected, atol=1e-5)


def test_wide_signed_data_stays_sparse():
    features = sp.random(200, 5000, density=0.002, rng=0, format="csr")
    features.data -= 0.5
    assert with_features(features).scaled_features.nnz == features.nnz


def test_categories_text_and_flags_keep_apart():
    graph = with_columns(
        colour=["red", "Red", "blue", "", "red"],
        member=["yes", "no", "no", "yes", "yes"],
        text=["big cat", "big big dog", "cat dog", "dog big", ""],
    )
    assert graph.feature_names == (
        "colour = blue",
        "colour = red",
        "member",
        "text: big",
        "text: cat",
        "text: dog",
    )
    expected = [[0, 1, 1, 1 / 2, 1 / 2, 0], [0, 1, 0, 2 / 3, 0, 1 / 3], [1, 0, 0, 0, 1 / 2, 1 / 2]]
    np.testing.assert_allclose(graph.scaled("sum").toarray()[:3], expected, rtol=1e-6)


def test_ids_and_copies_of_the_label_are_left_out():
    graph = with_columns(
        userId=[7, 9, 4, 12], code=["q1", "z7", "k2", "m9"], label_name=["no", "yes"] * 2, size=[1, 2, 3, 5]
    )
    assert graph.feature_names == ("size",)
    assert all(name in " ".join(graph.notes) for name in ("userId", "code", "label_name"))


def test_a_missing_measurement_becomes_the_mean():
    graph = with_columns(size=["1", "", "n/a", "5", "3"])
    assert graph.features.toarray().ravel().tolist() == [1, 3, 3, 5, 3]
    assert "2 missing values" in " ".join(graph.notes)


@pytest.mark.parametrize(
    "spelt",
    [
        ["1,234.5", "-2", "1,000"],
        ["1.234,5", "−2", "1.000"],
        ["$1 234.50", "(2)", "$1 000"],
        ["１２３４.５", "2-", "1e3"],
    ],
)
def test_numbers_are_read_in_any_spelling(spelt):
    assert with_columns(size=spelt).features.toarray().ravel().tolist() == [1234.5, -2, 1000]


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%m/%d/%y", "%d %b %Y", "%B %d, %Y"])
def test_dates_become_days(form):
    dates = pd.to_datetime(["1971-01-02", "1970-01-25", "1970-02-01"]).strftime(form)
    assert with_columns(day=dates).features.toarray().ravel().tolist() == [366, 24, 31]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("किताबें हिन्दी में लिखी", {"किताबें", "हिन्दी", "में", "लिखी"}),
        ("Cafe\u0301 naïve ÉCOLE Straße", {"café", "naïve", "école", "straße"}),
        ("графы и нейронные сети", {"графы", "нейронные", "сети"}),
        ("图网络GCN模型。很好", {"图", "网", "络", "图网", "网络", "gcn", "模", "型", "模型", "很", "好", "很好"}),
        ("그래프 신경망 학습 방법", {"그래프", "신경망", "학습", "방법"}),
    ],
)
def test_text_in_any_script_gives_its_words(text, words):
    assert set(with_columns(t=[text, f"{text} {text}"]).feature_names) == {f"t: {word}" for word in words}


@pytest.mark.parametrize("titles", [["グラフの学習", "量子の理論です"], ["เครือข่ายประสาท", "ทฤษฎีควอนตัม"]])
def test_titles_without_spaces_are_text_and_no_ids(titles):
    assert with_columns(title=titles).features.getnnz(axis=1).min() > 5


def test_a_chosen_type_overrules_the_guess():
    table = pd.DataFrame(
        {"id": range(4), "label": list("abab"), "zip": [10, 20, 20, 30], "top": ["1 3", "0 1", "2 3", "0 3"]}
    )
    assert load(table).feature_names == ("zip", "top 0", "top 1")
    graph = load(table, column_types={"zip": "category", "top": "indices"})
    assert graph.features.toarray()[:2].tolist() == [[1, 0, 0, 0, 1, 0, 1], [0, 1, 0, 1, 1, 0, 0]]
