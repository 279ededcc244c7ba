import signal
import subprocess
import sys
import tempfile
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from alsweep.core.tasks import CLASSIFICATION
from alsweep.core.texts import Texts
from alsweep.encodings import shards, transformer
from alsweep.encodings.base import encoded
from alsweep.encodings.encoded_corpus import EncodedCorpus, EncodingProgress
from alsweep.encodings.hashing import Hashing
from alsweep.encodings.joined import Joined
from alsweep.encodings.sentence import SentenceModel
from alsweep.encodings.shards import Shards
from alsweep.encodings.transformer import Transformer, TransformerEncoder
from alsweep.testing.cases import planted_corpus
from alsweep.utils import cache
from alsweep.utils.hardware import Hardware

TEXTS = Texts(tuple(f"text {number:03}" for number in range(40)))
SENTENCES = st.lists(st.sampled_from("12"), min_size=1, max_size=3)


@pytest.fixture
def small_shards(empty_cache, monkeypatch):
    """Of ten of `TEXTS`."""
    monkeypatch.setattr(shards, "LEAST_CHARACTERS", 80)


class Numbers:
    """A text's row is the number that it ends with."""

    def __init__(self):
        self.batches = []

    def __call__(self, texts):
        self.batches.append(texts.strings)
        return np.array([[float(text[-3:])] for text in texts.strings], np.float32)


def numbers_of(texts, encode):
    return Shards("key", texts, encode, "").rows().ravel().tolist()


@settings(max_examples=20)
@given(st.lists(st.lists(SENTENCES, min_size=1, max_size=6), max_size=3))
def test_any_series_of_corpora_gets_its_own_rows_and_each_text_is_encoded_once(corpora):
    seen = []

    def encode(texts):
        seen.extend(texts.tokens)
        return np.array([[int(word), len(words)] for words in texts for word in words], np.float32)

    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("ALSWEEP_CACHE", folder)
        patch.setattr(shards, "LEAST_CHARACTERS", 6)
        patch.setattr(shards, "ROWS_AT_ONCE", 2)
        for corpus in corpora:
            texts = Texts(tuple(map(" ".join, corpus)), tuple(map(tuple, corpus)))
            expected = [[int(word), len(words)] for words in corpus for word in words]
            assert Shards("key", texts, encode, "").rows().tolist() == expected
    assert len(seen) == len(set(seen))


@settings(max_examples=10)
@given(st.lists(st.integers(0, 9), min_size=1, max_size=30), st.permutations(range(3)))
def test_jobs_in_any_order_form_the_batches_of_one_job(paddings, order):
    texts = Texts(tuple(f"{'x' * padding}{n:03}" for n, padding in enumerate(paddings)))
    alone, shared = Numbers(), Numbers()
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("ALSWEEP_CACHE", folder)
        patch.setattr(shards, "LEAST_CHARACTERS", 20)
        expected = Shards("alone", texts, alone, "").rows()
        for job in order[:2]:  # the third is lost, and `rows` does its share
            Shards("shared", texts, shared, "").complete(job, 3)
        np.testing.assert_array_equal(Shards("shared", texts, shared, "").rows(), expected)
    assert sorted(shared.batches) == sorted(alone.batches)


def test_a_killed_encoding_goes_on_where_it_was(small_shards):
    script = """if True:
        import os, signal, numpy
        from alsweep.core.texts import Texts
        from alsweep.encodings import shards

        def encode(texts):
            if len(done) == 3:
                os.kill(os.getpid(), signal.SIGKILL)
            done.append(texts)
            return numpy.array([[float(text[-3:])] for text in texts.strings], "float32")

        shards.LEAST_CHARACTERS, done = 80, []
        shards.Shards("key", Texts(tuple(f"text {n:03}" for n in range(40))), encode, "").rows()
    """
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    assert numbers_of(TEXTS, encode := Numbers()) == list(range(40))
    assert list(map(len, encode.batches)) == [10]


@pytest.mark.parametrize("name", ["rows.npy", "hashes.npy", "checksums.json"])
@pytest.mark.parametrize("cut", [0, 20, -4])
def test_only_a_damaged_shard_is_encoded_again(empty_cache, small_shards, name, cut):
    numbers_of(TEXTS, Numbers())
    file = next(empty_cache.rglob(name))
    file.write_bytes(file.read_bytes()[:cut])
    assert numbers_of(TEXTS, encode := Numbers()) == list(range(40))
    assert list(map(len, encode.batches)) == [10]


def test_a_large_corpus_gets_larger_shards_and_not_more(small_shards, monkeypatch):
    monkeypatch.setattr(shards, "MOST_SHARDS", 2)
    numbers_of(TEXTS, encode := Numbers())
    assert list(map(len, encode.batches)) == [20, 20]


@pytest.mark.parametrize("kind", [Transformer, SentenceModel])
def test_texts_added_to_a_corpus_are_encoded_alone(tiny_bert, empty_cache, kind):
    encoded(kind(tiny_bert), TEXTS, TEXTS, Hardware())
    more = Texts(("new one", *TEXTS.strings, "new two"))
    rows = encoded(kind(tiny_bert), more, more, Hardware())
    assert sorted(len(np.load(file)) for file in empty_cache.rglob("hashes.npy")) == [2, 40]
    np.testing.assert_allclose(
        rows, kind(tiny_bert).encoder(more, Hardware()).rows(more), atol=1e-5
    )


def test_another_reader_sees_how_many_texts_are_done(tiny_bert, small_shards, monkeypatch):
    corpus, seen, raw = planted_corpus(CLASSIFICATION), [], TransformerEncoder._raw
    encoding, watcher = (
        Joined([Transformer(tiny_bert, layers=(n,)) for n in (1, 2)]),
        EncodedCorpus(corpus),
    )
    total = len(watcher.texts)

    def watched(encoder, texts):
        seen.append(watcher.progress(encoding, Hardware()))
        return raw(encoder, texts)

    monkeypatch.setattr(shards, "LEAST_CHARACTERS", 500)
    monkeypatch.setattr(TransformerEncoder, "_raw", watched)
    _ = EncodedCorpus(corpus).encoded(encoding, Hardware()).matrix
    done = [each.done for each in seen]
    assert done == sorted(set(done)) and done[0] == 0 and total // 2 in done and done[-1] < total
    assert not any(each.is_ready for each in seen)
    assert watcher.progress(encoding, Hardware()) == EncodingProgress(total, total, is_ready=True)
    assert watcher.progress(Hashing(), Hardware()) == EncodingProgress(0, total, is_ready=False)


def test_a_large_matrix_is_mapped_and_never_held(tiny_bert, empty_cache, monkeypatch):
    def stand_in(encoder, texts):
        return np.float32(texts.strings)[:, None] + np.arange(1024, dtype=np.float32)

    texts = Texts(tuple(map(str, range(4000))))
    encoding = Joined([Transformer(tiny_bert, scaled=scaled) for scaled in (False, True)])
    monkeypatch.setattr(TransformerEncoder, "_raw", stand_in)
    monkeypatch.setattr(shards, "LEAST_CHARACTERS", 400)
    monkeypatch.setattr(transformer, "_BLOCK", 50)
    monkeypatch.setattr(cache, "MOST_BYTES_IN_MEMORY", 1 << 20)
    tracemalloc.start()
    try:
        rows = encoded(encoding, texts, texts, Hardware())
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert isinstance(rows.base, np.memmap) and peak < rows.nbytes / 8
    np.testing.assert_array_equal(rows[:, :1024], stand_in(None, texts))
    np.testing.assert_allclose(np.linalg.norm(rows[:, 1024:], axis=1), 1, rtol=1e-4)
