import hashlib
import os
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.sparse import random_array

from alsweep.utils.cache import cached_arrays, cached_matrix, content_digest, entries, is_cached


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ALSWEEP_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_those_who_ask_at_once_share_one_computation_and_a_read_only_map():
    calls = []

    def compute():
        calls.append(time.sleep(0.2))
        return {"x": np.arange(5)}

    with ThreadPoolExecutor(4) as threads:
        results = list(threads.map(lambda _: cached_arrays("kind", 1, compute)["x"], range(4)))
    assert len(calls) == 1
    assert all(isinstance(x.base, np.memmap) and not x.flags.writeable for x in results)


@pytest.mark.parametrize("damage", [lambda b: b[:-8], lambda b: b[:-1] + b"\x07", lambda b: b""])
def test_a_damaged_entry_is_made_again(cache, damage):
    cached_arrays("kind", 1, lambda: {"x": np.arange(5)})
    (file,) = cache.rglob("x.npy")
    file.write_bytes(damage(file.read_bytes()))
    assert cached_arrays("kind", 1, lambda: {"x": np.arange(5)})["x"].tolist() == [0, 1, 2, 3, 4]


def test_a_large_entry_is_read_again_only_once_it_has_changed(cache, monkeypatch):
    def opened():
        return cached_arrays("kind", 1, lambda: {"x": np.zeros(1 << 22)})["x"]

    opened()
    with monkeypatch.context() as patch:
        patch.delattr(hashlib, "file_digest")
        opened()
    with next(cache.rglob("x.npy")).open("r+b") as file:
        file.seek(-1, os.SEEK_END)
        file.write(b"\x07")
    assert not opened().any()


def test_entries_of_another_version_are_never_read(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("alsweep.utils.cache.VERSION", 1)
        cached_arrays("kind", 1, lambda: {"x": np.array([1])})
    assert not entries("kind") and cached_arrays("kind", 1, lambda: {"x": np.array([2])})["x"] == 2


def test_sparse_rows_stay_sparse():
    matrix = random_array((9, 50), density=0.1, dtype=np.float32, rng=0)
    stored = cached_matrix("kind", 1, lambda: matrix)
    assert stored.nnz == matrix.nnz and np.array_equal(stored.toarray(), matrix.toarray())


def test_asking_whether_work_is_cached_does_none_of_it():
    def work():
        return cached_arrays("kind", 1, lambda: {"x": np.arange(5)})

    assert [is_cached(work), is_cached(work), bool(work()), is_cached(work)] == [0, 0, 1, 1]


def test_a_folder_is_known_by_its_content_and_not_its_place(tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "a" / "weights").write_text("1")
    before = content_digest(tmp_path / "a")
    moved = (tmp_path / "a").rename(tmp_path / "b")
    assert content_digest(moved) == before
    (moved / "weights").write_text("2")
    assert content_digest(moved) != before
