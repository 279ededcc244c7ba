"""Ten times the pool may take ten times the memory, and not a hundred times."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from alsweep.core.inputs import Encoded, Examples, Inputs
from alsweep.core.model import Training
from alsweep.core.pool import Pool
from alsweep.core.query import Allowance
from alsweep.core.scoring import Scorer
from alsweep.core.texts import Texts
from alsweep.learners.kernel_ridge import KernelRidge
from alsweep.strategies.anchor import Anchor
from alsweep.strategies.herding import Herding
from alsweep.strategies.uncertainty import Margin

LEARNER = KernelRidge(landmarks=50)


def steps(count, dim=16, learner=LEARNER):
    rng = np.random.default_rng(0)
    rows, scorer = rng.standard_normal((count, dim), np.float32), Scorer("abc")
    inputs = Inputs(Encoded(Texts(("",) * count), lambda: rows), np.arange(count))
    gold, training = (
        Examples(inputs, rows[:, :3].argmax(1)),
        Training(None, scorer, rng, pool=inputs),
    )
    few, none = gold.subset(np.arange(200)), gold.subset(np.arange(0))
    rest, model = inputs.subset(slice(200, None)), learner.fit(few, training)
    pool = Pool(rest, model, few, (), None, scorer, 0, 1, None)
    allowance = Allowance(25, {1.0: np.ones(count)})
    return {
        "first batch": lambda: Herding().select(replace(pool, labelled=none), allowance, rng),
        "herding": lambda: Herding().select(pool, allowance, rng),
        "anchor": lambda: Anchor(Margin()).select(pool, allowance, rng),
        "full-data fit": lambda: learner.fit(gold, training),
    }


def peak_bytes(step):
    tracemalloc.start()
    try:
        step()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("step", ["first batch", "herding", "anchor", "full-data fit"])
def test_memory_grows_no_faster_than_the_pool(step):
    assert peak_bytes(steps(30_000)[step]) < 12 * peak_bytes(steps(3000)[step])
