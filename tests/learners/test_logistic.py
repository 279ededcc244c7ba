import numpy as np
import pytest
from scipy.sparse import random_array
from sklearn.linear_model import LogisticRegression

from alsweep.core.inputs import Encoded, Inputs
from alsweep.core.texts import Texts
from alsweep.learners.logistic import fit_binary


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("count", "C"), [(2, 10.0), (40, 0.1), (300, 10.0)])
def test_it_is_scikit_learns_model(count, C, dtype):
    rows = random_array((400, 200), density=0.05, format="csr", dtype=dtype, rng=0)
    labels = (np.arange(count) % 3 == 0).astype(np.int64)
    inputs = Inputs(Encoded(Texts(("",) * 400), lambda: rows), np.arange(400))
    ours = fit_binary(rows[:count], labels, C, 1000)
    theirs = LogisticRegression(C=C, max_iter=1000).fit(rows[:count], labels)
    # Equal to the bit in scikit-learn 1.9; older versions round in other places.
    np.testing.assert_allclose(ours.probabilities(inputs), theirs.predict_proba(rows), atol=2e-3)
    assert np.array_equal(ours.predict(inputs), ours.probabilities(inputs).argmax(axis=1))
