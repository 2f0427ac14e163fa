import os
import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from openTSNE.affinity import PerplexityBasedNN
from scipy.linalg import orthogonal_procrustes
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE

import gcn_core as gcn
from benchmarks.peers import kl_divergence
from gcn_lab.embedding import descent, tree
from gcn_lab.embedding.affinities import affinities, nearest
from gcn_lab.embedding.following import MapSeries, mapped_nodes
from gcn_lab.embedding.projection import aligned, components
from tests.reference import close


@given(st.integers(2, 700), st.integers(1, 20), st.integers(1, 200), st.booleans())
def test_nearest_neighbours_are_exact(n, axes, k, ties):
    points, k = np.random.default_rng(n).standard_normal((n, axes), np.float32), min(k, n - 1)
    points = points.round() if ties else points
    exact = cdist(points, points, "sqeuclidean") + np.diag(np.full(n, np.inf))
    neighbours, distances = nearest(points, k)
    close(np.sort(distances), np.sort(exact)[:, :k])
    close(distances, np.take_along_axis(exact, neighbours, 1))
    assert all(len(set(row)) == k for row in neighbours.tolist())


def test_affinities_match_opentsne():
    points = np.random.default_rng(0).standard_normal((400, 5), np.float32)
    theirs = PerplexityBasedNN(points, 20, method="exact", k_neighbors=40).P
    assert abs(affinities(points, 20) - theirs).sum() < 0.005


@pytest.mark.parametrize("spread", [1e-4, 1, 30])
def test_barnes_hut_is_close_to_the_sum_over_all_pairs(spread):
    y = np.random.default_rng(0).standard_normal((2, 1500), np.float32) * np.float32(spread)
    order, leaves, push = (
        np.arange(1500, dtype=np.uint32),
        tree.leaf_count(1500, descent.LEAF),
        np.empty_like(y),
    )
    tree.sort(y, order, leaves)
    total = descent._repulsion(y, order, leaves, push)
    w = 1 / (1 + cdist(y.T, y.T, "sqeuclidean"))
    exact = y * (w**2).sum(1) - y @ w**2
    assert total == pytest.approx(w.sum() - 1500, rel=0.02)
    assert np.linalg.norm(push - exact) < 0.04 * np.linalg.norm(exact)


@pytest.fixture(scope="module", params=["hidden", "logits"])
def layer(request, cora_run):
    """A layer's values by epoch, and scikit-learn's KL for the last."""

    def values(epoch):
        return getattr(cora_run.activations(epoch), request.param)

    return values, kl_divergence(values(200), TSNE(random_state=0).fit_transform(values(200)))


@pytest.mark.slow
def test_tsne_is_as_good_as_scikit_learns_and_repeatable(layer):
    values, their_kl = layer
    positions = gcn.tsne(values(200))
    assert kl_divergence(values(200), positions) <= 1.03 * their_kl
    assert np.array_equal(positions, gcn.tsne(values(200)))


@pytest.mark.slow
@pytest.mark.parametrize("stride", [4, 6, 25, 200])
def test_a_map_that_followed_the_run_ends_as_a_proper_tsne_however_many_frames_were_dropped(layer, stride):
    (values, their_kl), series = layer, MapSeries()
    list(series.settle(0, values(0), final=False))
    for epoch in range(stride, 200, stride):
        series.follow(epoch, values(epoch))
    *_, last = series.settle(200, values(200))
    assert last.settled and kl_divergence(values(200), last.positions) <= 1.05 * their_kl


@pytest.mark.parametrize("method", ["t-SNE", "PCA"])
def test_frames_drift_and_do_not_jump_flip_or_spin(cora_run, method):
    series = MapSeries(method)
    *_, first = series.settle(0, cora_run.activations(0).hidden, final=False)
    frames = [
        first,
        *(series.follow(epoch, cora_run.activations(epoch).hidden) for epoch in range(4, 200, 4)),
    ]
    frames += series.settle(200, cora_run.activations().hidden)
    shapes = [(xy := frame.positions - frame.positions.mean(0)) / np.linalg.norm(xy) for frame in frames]
    for before, after in pairwise(shapes):
        turn = orthogonal_procrustes(after, before)[0]
        close(turn, np.eye(2), 1e-3)  # no turn or mirror would bring it closer
    likeness = [(before * after).sum() for before, after in pairwise(shapes)]  # 1 is no change, 0 is unrelated
    # The embedding itself is remade in the first dozen epochs: even its principal components fall to 0.69.
    assert min(likeness) > 0.65 and min(likeness[5:]) > 0.9 and np.median(likeness) > 0.99


RNG = np.random.default_rng(0)
AWKWARD = {
    "dead units": np.zeros((300, 16)),
    "identical rows": np.tile([0.3, -0.7, 0.1], (2708, 1)),
    "many duplicates": np.repeat(RNG.random((3, 4)), 200, axis=0),
    "one odd row": np.vstack([np.ones((400, 3)), [[2, 1, 1]]]),
    "one unit": RNG.random((300, 1)),
    "huge": RNG.standard_normal((200, 4)) * 1e300,
    "tiny": RNG.standard_normal((200, 4)) * 1e-310,
    "an outlier": np.vstack([RNG.random((200, 4)), np.full((1, 4), 1e30)]),
    "wide": RNG.random((80, 700)),
    "sparse": sp.random(200, 900, 0.01, format="csr", random_state=0),
    "empty sparse": sp.csr_matrix((50, 900)),
    **{f"{n} nodes": RNG.random((n, 5)) for n in (2, 3, 6)},
}


@pytest.mark.parametrize("name", AWKWARD)
def test_maps_stay_finite(name):
    values, series = AWKWARD[name], MapSeries()
    frames = [*series.settle(0, values, final=False), series.follow(1, values), *series.settle(50, values)]
    for positions in (
        gcn.tsne(values),
        *(frame.positions for frame in frames),
        MapSeries("PCA").follow(0, values).positions,
    ):
        assert positions.shape == (values.shape[0], 2) and np.isfinite(positions).all()


def test_overflowed_values_are_mapped_in_a_run_and_refused_by_tsne():
    values = np.where(RNG.random((100, 4)) < 0.3, np.inf, RNG.random((100, 4)))
    assert np.isfinite(MapSeries().follow(0, values).positions).all()
    with pytest.raises(gcn.InputError, match="finite"):
        gcn.tsne(values)


def test_duplicates_stay_together():
    groups = gcn.tsne(AWKWARD["many duplicates"]).reshape(3, 200, 2)
    assert (cdist(groups.reshape(-1, 2), groups.mean(1)).argmin(1) == np.repeat([0, 1, 2], 200)).all()


def test_pca_matches_scikit_learn_and_a_two_wide_layer_is_left_as_it_is(cora_run):
    hidden = cora_run.activations().hidden
    ours, theirs = components(hidden)[:, :2], PCA(2).fit_transform(hidden)
    close(np.abs(ours / ours.std()), np.abs(theirs / theirs.std()), 1e-3)
    assert np.array_equal(MapSeries().follow(0, hidden[:, :2]).positions, hidden[:, :2])


def test_alignment_undoes_a_turn_and_a_mirror():
    xy = RNG.standard_normal((50, 2))
    xy -= xy.mean(0)
    turned = xy @ [[0.6, 0.8], [-0.8, 0.6]] + 3
    close(aligned(turned, xy), xy)
    close(aligned(turned * [1, -1], xy, mirror=True), xy)


def test_only_large_graphs_are_sampled():
    assert len(mapped_nodes(19_717)) == 19_717
    assert len(set(mapped_nodes(200_000).tolist())) == 10_000


@pytest.mark.slow
def test_a_map_of_wide_input_is_the_same_on_any_number_of_threads():
    code = """
import gcn_core as gcn, hashlib, numpy as np
gcn.train(gcn.load("toy"))
for values in (gcn.load("cora").scaled_features, np.random.default_rng(0).normal(size=(1500, 700))):
    print(hashlib.md5(gcn.tsne(values)).hexdigest())"""
    command = [sys.executable, "-c", code]
    one, two = (subprocess.check_output(command, env=os.environ | {"OPENBLAS_NUM_THREADS": count}) for count in "12")
    assert one == two
