import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

from alsweep.core.texts import Texts
from alsweep.encodings import smoothing
from alsweep.encodings.smoothing import Smoothing, sample_of
from alsweep.encodings.transformer import Transformer
from alsweep.testing import check_encoding


def test_it_equals_scikit_learns_ridge_on_scikit_learns_neighbours(monkeypatch):
    monkeypatch.setattr(smoothing, "ROWS_PER_CHUNK", 16)
    pool, new = (3 + np.random.default_rng(0).normal(size=(2, 50, 6))).astype(np.float32)
    rows, new_rows = (normalize(each - pool.mean(axis=0)) for each in (pool, new))
    nearest = NearestNeighbors(n_neighbors=10).fit(rows).kneighbors(return_distance=False)
    ridge = Ridge(1, fit_intercept=False).fit(rows, normalize(rows[nearest].mean(axis=1)))
    expected = normalize(new_rows + 0.7 * ridge.predict(new_rows))
    np.testing.assert_allclose(Smoothing.of(pool, 0.7).apply(new), expected, atol=1e-5)


@pytest.mark.parametrize("count", [1, 2, 11])
def test_a_tiny_pool_will_do(count):
    rows = np.random.default_rng(0).normal(size=(count, 4)).astype(np.float32)
    assert np.isfinite(Smoothing.of(rows, 1).apply(rows)).all()


def test_the_sample_is_bounded_has_no_text_twice_and_ignores_the_pools_order(monkeypatch):
    monkeypatch.setattr(smoothing, "POOL_SAMPLE", 20)
    texts = tuple(str(number % 30) for number in range(90))
    first, second = (
        pool.take(sample_of(pool)).strings for pool in map(Texts, (texts, texts[::-1]))
    )
    assert first == second and len(first) == len(set(first)) == 20


def test_a_transformer_smooths_documents_and_keeps_the_contract(tiny_bert):
    pool = Texts(tuple(f"text {number}" for number in range(30)))
    smoothed = Transformer(tiny_bert, scaled=True, smoothing=1)
    plain = np.array(Transformer(tiny_bert, scaled=True).encode(pool, pool, "cpu"))
    expected = Smoothing.of(plain, 1).apply(plain)
    np.testing.assert_allclose(smoothed.encode(pool, pool, "cpu"), expected, atol=1e-4)
    check_encoding(smoothed)
