from dataclasses import replace

import numpy as np
import pytest

from alsweep.budgets.options import Items
from alsweep.strategies import clusters as strategies
from tests.helpers import Coordinates, Fixed, context_of, corpus_of_points

RNG = np.random.default_rng(0)
CLUSTERS = np.repeat([0, 1, 2], [70, 20, 10])
POINTS = 20 * np.eye(3, 2)[CLUSTERS] + RNG.normal(size=(100, 2))
DOUBTS = RNG.uniform(0, 0.5, 100)
FROM_CENTRE = np.linalg.norm(
    POINTS - np.array([POINTS[c == CLUSTERS].mean(0) for c in CLUSTERS]), axis=1
)


def picks(strategy, count, clusters=CLUSTERS, seed=0):
    context = context_of(corpus_of_points(POINTS), encoding=Coordinates(), budget=Items(1, count))
    pool = context.pool([], Fixed(np.column_stack([DOUBTS, 1 - DOUBTS])), 1)
    pool = replace(
        pool,
        features=replace(pool.features, points=POINTS.__getitem__, clusters=clusters.__getitem__),
    )
    queries = strategy.select(pool, context.allowance, np.random.default_rng(seed))
    return np.array([query.item for query in queries]), pool.notes


@pytest.mark.parametrize(
    ("strategy", "merit"),
    [
        (strategies.ClusterRepresentative(), -FROM_CENTRE),
        (strategies.ClusterDiversity(), FROM_CENTRE),
        (strategies.ClusterLeastConfidence(), DOUBTS),
        (strategies.ClusterMargin(), DOUBTS),
        (strategies.ClusterEntropy(), DOUBTS),
    ],
)
def test_each_takes_from_every_cluster_what_its_name_says(strategy, merit):
    best = [item for c in range(3) for item in np.argsort(-np.where(c == CLUSTERS, merit, -99))[:4]]
    assert sorted(picks(strategy, 12)[0]) == sorted(best)


@pytest.mark.parametrize(
    ("count", "shares"), [(12, [4, 4, 4]), (40, [15, 15, 10]), (999, [70, 20, 10])]
)
def test_draws_are_equal_and_a_dry_clusters_share_goes_to_the_others(count, shares):
    assert np.bincount(CLUSTERS[picks(strategies.ClusterRandom(), count)[0]]).tolist() == shares


def test_no_cluster_always_gets_the_odd_place():
    firsts = {
        CLUSTERS[picks(strategies.ClusterDiversity(), 1, seed=seed)[0][0]] for seed in range(20)
    }
    assert firsts == {0, 1, 2}


def test_a_single_cluster_gives_a_full_batch_and_a_note():
    items, notes = picks(strategies.ClusterRandom(), 12, clusters=np.zeros(100, int))
    assert len(items) == 12 and "single cluster" in notes[0]
