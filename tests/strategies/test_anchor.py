from collections import defaultdict

import numpy as np

from alsweep.budgets.options import Items
from alsweep.core.query import Answer
from alsweep.strategies.anchor import Anchor
from alsweep.strategies.uncertainty import Entropy
from tests.helpers import DOCUMENTS, Coordinates, context_of, corpus_of_points, plan


class Watcher:
    def select(self, pool, allowance, rng):
        self.shown = set(pool.ids.tolist())
        return allowance.fill(pool.ids)


def shown(points, labels, labelled, batch=2, **settings):
    corpus, watcher = corpus_of_points(points, labels), Watcher()
    context = context_of(corpus, encoding=Coordinates(), budget=Items(1, batch))
    answers = [Answer(context.allowance.query(n), (labels[n],), 0) for n in range(labelled)]
    pool = context.pool(answers, None, 1)
    Anchor(watcher, **settings).select(pool, context.allowance, np.random.default_rng(0))
    return watcher.shown


def test_the_subpool_is_the_definitions():
    points = 2 + np.random.default_rng(0).normal(size=(200, 5))
    centred = points - points[40:].mean(axis=0)
    unit = centred / np.linalg.norm(centred, axis=1, keepdims=True)
    found = defaultdict(list)
    for anchor in unit[:40]:
        for item in sorted(range(40, 200), key=lambda n, a=anchor: -unit[n] @ a)[:6]:
            found[item].append(unit[item] @ anchor)
    expected = sorted(found, key=lambda item: -np.mean(found[item]))[:30]
    assert shown(points, "ab" * 100, 40, anchors=20, neighbours=6, size=30) == set(expected)


def test_a_rare_label_gets_as_much_of_the_subpool_as_a_common_one():
    labels = ["b" if n % 30 == 0 else "a" for n in range(1500)]
    points = np.random.default_rng(0).normal(size=(1500, 8))
    points[::30, 0] += 8
    subpool = shown(points, labels, 90, anchors=3, neighbours=5)
    assert 0.3 < np.mean([labels[item] == "b" for item in subpool]) <= 0.5


def test_a_labels_anchors_are_spread_over_its_examples():
    points = np.array([[1, 0]] * 19 + [[-1, 0]] + [[1, 0.1], [-1, 0.1], [0, 1], [0, -1]] * 3)
    subpool = shown(points, "a" * 32, 20, anchors=2, neighbours=3)
    assert {item % 4 for item in subpool} == {0, 1}


def test_a_large_batch_still_leaves_a_choice():
    points = np.random.default_rng(0).normal(size=(200, 3))
    assert len(shown(points, "ab" * 100, 4, batch=40, size=10)) == 80


def test_the_command_line_chooses_the_inner_strategy():
    (run,) = plan(f"{DOCUMENTS} strategy=anchor strategy.inner=entropy").runs
    assert run.context.components.strategy == Anchor(Entropy())
