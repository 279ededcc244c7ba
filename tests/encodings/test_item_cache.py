import signal
import subprocess
import sys
import tempfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from alsweep.core.texts import Texts
from alsweep.encodings import item_cache
from alsweep.encodings.item_cache import rows_by_item

TEXTS = Texts(tuple(f"text {number:03}" for number in range(40)))


class Numbers:
    """A text's row is the number that it ends with."""

    def __init__(self):
        self.seen = []

    def __call__(self, texts):
        self.seen += texts.strings
        return np.array([[float(text[-3:])] for text in texts.strings], np.float32)


SENTENCES = st.lists(st.sampled_from("12"), min_size=1, max_size=3)


@settings(max_examples=20)
@given(st.lists(st.lists(SENTENCES, min_size=1, max_size=6), max_size=3))
def test_any_series_of_corpora_gets_its_own_rows_and_each_text_is_encoded_once(corpora):
    seen = []

    def encode(texts):
        seen.extend(texts.tokens)
        return np.array([[int(word), len(words)] for words in texts for word in words], np.float32)

    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("ALSWEEP_CACHE", folder)
        patch.setattr(item_cache, "CHARACTERS_PER_PART", 6)
        for corpus in corpora:
            texts = Texts(tuple(map(" ".join, corpus)), tuple(map(tuple, corpus)))
            expected = [[int(word), len(words)] for words in corpus for word in words]
            assert rows_by_item("key", texts, encode, "").tolist() == expected
    assert len(seen) == len(set(seen))


def test_a_killed_encoding_goes_on_where_it_was(empty_cache):
    script = """if True:
        import os, signal, numpy
        from alsweep.core.texts import Texts
        from alsweep.encodings import item_cache

        def encode(texts):
            if "text 030" in texts.strings:
                os.kill(os.getpid(), signal.SIGKILL)
            return numpy.array([[float(text[-3:])] for text in texts.strings], "float32")

        item_cache.CHARACTERS_PER_PART = 80
        item_cache.rows_by_item("key", Texts(tuple(f"text {n:03}" for n in range(40))), encode, "")
    """
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    assert rows_by_item("key", TEXTS, encode := Numbers(), "").ravel().tolist() == list(range(40))
    assert sorted(encode.seen) == list(TEXTS.strings[30:])


@pytest.mark.parametrize("name", ["rows.npy", "names.npy", "checksums.json"])
@pytest.mark.parametrize("cut", [0, 20, -4])
def test_only_a_damaged_part_is_encoded_again(empty_cache, monkeypatch, name, cut):
    monkeypatch.setattr(item_cache, "CHARACTERS_PER_PART", 80)
    rows_by_item("key", TEXTS, Numbers(), "")
    file = next(empty_cache.rglob(name))
    file.write_bytes(file.read_bytes()[:cut])
    assert rows_by_item("key", TEXTS, encode := Numbers(), "").ravel().tolist() == list(range(40))
    assert len(encode.seen) == 10
