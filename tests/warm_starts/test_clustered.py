import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn import metrics
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans

from alsweep.budgets.options import Items
from alsweep.strategies.clusters import ClusterRepresentative
from alsweep.warm_starts import cluster_map, projection
from alsweep.warm_starts.clustered import Agglomerative, Dbscan, Kmeans, silhouette
from tests.helpers import Coordinates, context_of, corpus_of_points, history_of

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("umap")]  # compiling it once is enough

METHODS = [Kmeans(repeats=2), Dbscan(), Agglomerative()]


def blobs(sizes, dim=2, spread=0.3):
    planted = np.repeat(range(len(sizes)), sizes)
    noise = np.random.default_rng(0).normal(size=(len(planted), dim))
    return 8 * np.eye(len(sizes), dim)[planted] + spread * noise, planted


def first_batches(points, method, folder, **others):
    settings = {"encoding": Coordinates(), "warm_start": method, "budget": Items(12, 6, 2)} | others
    history = history_of(context_of(corpus_of_points(points), folder, **settings))
    return [[int(query["id"]) for query in episode["queries"]] for episode in history]


@given(st.lists(st.integers(0, 3), min_size=5, max_size=30).filter(lambda x: len(set(x)) > 1))
def test_our_silhouette_is_scikit_learns(labels):
    labels = np.unique(labels, return_inverse=True)[1]
    points = np.random.default_rng(0).normal(size=(len(labels), 2))
    expected = metrics.silhouette_score(points, labels)
    assert silhouette(cdist(points, points), labels) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("method", "values", "repeats", "library"),
    [
        (
            Kmeans(search=(2, 6, 1), repeats=3),
            range(2, 7),
            3,
            lambda k, r: KMeans(k, n_init=1, random_state=r),
        ),
        (Dbscan(search=(0.1, 0.3, 0.1)), [0.1, 0.2, 0.3], 1, lambda eps, _: DBSCAN(eps)),
        (
            Agglomerative(search=(10, 151, 35)),
            range(10, 151, 35),
            1,
            lambda distance, _: AgglomerativeClustering(None, distance_threshold=distance),
        ),
    ],
)
def test_the_search_equals_the_papers_done_plainly(method, values, repeats, library):
    points, best = blobs([900, 700, 400], spread=1.5)[0], []
    for repeat in range(repeats):
        found = {value: library(value, repeat).fit_predict(points) for value in values}
        found = {value: labels for value, labels in found.items() if len(set(labels)) > 1}
        best += [
            max(found, key=lambda v: metrics.silhouette_score(points, found[v])),
            max(found, key=lambda v: metrics.calinski_harabasz_score(points, found[v])),
            min(found, key=lambda v: metrics.davies_bouldin_score(points, found[v])),
        ]
    expected = round(np.mean(best)) if isinstance(method, Kmeans) else np.mean(best)
    assert method.tune(points) == pytest.approx(expected)


@pytest.mark.parametrize("method", METHODS)
def test_rare_planted_clusters_get_as_many_draws_as_a_large_one(method, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster_map, "project", lambda vectors: vectors)  # they are in 2-D already
    points, planted = blobs([150, 20, 20], spread=0.1)
    for batch in first_batches(points, method, tmp_path, strategy=ClusterRepresentative()):
        assert np.bincount(planted[batch]).tolist() == [len(batch) // 3] * 3


@pytest.mark.parametrize("method", METHODS)
def test_umap_keeps_planted_clusters_apart_also_for_items_above_the_cap(method, monkeypatch):
    monkeypatch.setattr(projection, "MAX_POINTS", 100)
    vectors, planted = blobs([150, 150, 150], dim=10)
    points = projection.project(vectors)
    found = method.cluster(points, method.tune(points))
    assert len(set(found)) == 3
    assert metrics.adjusted_rand_score(planted, found) > 0.95


@pytest.mark.parametrize("method", [*METHODS, Dbscan(min_points=999)])
@pytest.mark.parametrize(
    "points",
    [
        np.ones((1, 3)),
        np.eye(2, 3),
        np.ones((40, 3)),
        np.eye(3).repeat(20, 0),
        blobs([13])[0],
        np.eye(18),
    ],
    ids=["one", "two", "all equal", "duplicates", "runs out", "equidistant"],
)
def test_awkward_pools_give_valid_batches(method, points, tmp_path):
    batches = first_batches(points, method, tmp_path, strategy=ClusterRepresentative())
    assert len({item for batch in batches for item in batch}) == min(18, len(points))


def test_points_are_computed_once_even_at_the_same_moment_and_the_sweep_keeps_them(
    tmp_path, monkeypatch
):
    calls = []
    monkeypatch.setenv("ALSWEEP_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(cluster_map, "project", lambda vectors: calls.append(1) or vectors)
    points = blobs([20, 20, 20])[0]
    with ThreadPoolExecutor(3) as threads:
        list(
            threads.map(lambda seed: first_batches(points, Dbscan(), tmp_path, seed=seed), range(3))
        )
    first_batches(points, Agglomerative(), tmp_path)
    monkeypatch.setenv("ALSWEEP_CACHE", str(tmp_path / "another machine"))
    first_batches(points, Dbscan(), tmp_path)
    assert len(calls) == 1
    for file in tmp_path.glob("shared/clusters-*.json"):
        np.testing.assert_allclose(json.loads(file.read_text())["points"], points, atol=1e-4)


def test_the_clustered_representation_need_not_be_the_learners(tmp_path, monkeypatch):
    projected = []
    monkeypatch.setattr(
        cluster_map, "project", lambda vectors: projected.append(vectors) or vectors
    )
    (tmp_path / "glove.txt").write_text("1 5 5\n")
    first_batches(np.eye(3), Kmeans("glove", tmp_path / "glove.txt"), tmp_path)
    assert projected[0].tolist() == [[5, 5]] * 3
