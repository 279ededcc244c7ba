import gzip
import logging
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from alsweep.core.texts import Texts
from alsweep.encodings.static import Glove
from alsweep.encodings.vector_files import read_vectors
from alsweep.utils.errors import InputError
from alsweep.utils.hardware import Hardware
from tests.helpers import write

WORDS = ["the", "Café", "7", "#"]
TEXT = Texts(("The Café unknown 7",), (("The", "Café", "unknown", "7"),))


@pytest.fixture
def gensim():
    return pytest.importorskip("gensim", reason="gensim has no wheel for this Python")


@pytest.fixture
def vectors(gensim):
    vectors = gensim.models.KeyedVectors(5)
    vectors.add_vectors(WORDS, np.random.default_rng(0).normal(size=(4, 5)).astype(np.float32))
    return vectors


def zipped(path, content):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("vectors.txt", content)


@pytest.mark.parametrize("form", [{}, {"binary": True}, {"write_header": False}])
@pytest.mark.parametrize(
    "store", [lambda p, c: None, lambda p, c: p.write_bytes(gzip.compress(c)), zipped]
)
def test_every_form_that_gensim_writes_is_read_whatever_its_name(vectors, tmp_path, form, store):
    vectors.save_word2vec_format(str(file := tmp_path / "vectors"), **form)
    store(file, file.read_bytes())
    expected = [vectors["the"], vectors["Café"], np.zeros(5), vectors["7"]]
    np.testing.assert_allclose(Glove(file).encode(TEXT, TEXT, "cpu"), expected, atol=1e-6)
    assert "75% of the corpus's words" in Glove(file).coverage(TEXT)


def test_fasttext_builds_unknown_words_from_subwords(gensim, tmp_path):
    model = gensim.models.FastText(
        [WORDS * 3], vector_size=6, min_count=1, bucket=50, epochs=1, workers=1
    )
    gensim.models.fasttext.save_facebook_model(model, str(file := tmp_path / "model.bin"))
    rows = Glove(file).encode(TEXT, TEXT, "cpu")
    np.testing.assert_allclose(rows, [model.wv[word] for word in TEXT.tokens[0]], atol=1e-6)
    np.testing.assert_allclose(Glove(file).encoder(TEXT, Hardware()).rows(TEXT), rows, atol=1e-6)


def test_a_document_is_the_mean_of_its_known_words(tmp_path):
    file, texts = write(tmp_path / "v.txt", "good 1 2\n! 3 4\n"), Texts(("Good film!", "nothing"))
    assert Glove(file).encode(texts, texts, "cpu").tolist() == [[2, 3], [0, 0]]


WORD = st.text(st.characters(categories=["L", "P", "S"]), min_size=1, max_size=5)
ROW = st.lists(st.integers(-99, 99), min_size=2, max_size=2)


@given(
    st.dictionaries(WORD, ROW, min_size=1), st.sampled_from(["\n", " \n", "\r\n"]), st.booleans()
)
def test_text_files_round_trip(tmp_path_factory, table, line_end, header):
    lines = [f"{len(table)} 2"] * header + [f"{word} {a} {b}" for word, (a, b) in table.items()]
    file = tmp_path_factory.getbasetemp() / "round-trip.txt"
    file.write_bytes(line_end.join(lines).encode())
    assert {word: row.tolist() for word, row in read_vectors(file, table).items()} == table


def test_phrases_as_in_gloves_common_crawl_file_are_passed_over(tmp_path):
    file = write(tmp_path / "v.txt", "a 1 2\n. . . 3 4\n. 5 6\n")
    assert read_vectors(file, ["."])["."].tolist() == [5, 6]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("a 1 2\nb 3\nthe 5 6\n", "line 2"),
        ("a 1 2\nb 3 4\nthe 5 x\n", "line 3"),
        ("a 1 2\nthe 5 6 7\n", "line 2"),
        ("9 2\nthe 1 2\n", "cut short"),
        ("a 1 2\n", "none of the corpus's words"),
    ],
)
def test_a_broken_file_is_refused_with_its_line(tmp_path, content, complaint):
    with pytest.raises(InputError, match=complaint):
        Glove(write(tmp_path / "v.txt", content)).encode(TEXT, TEXT, "cpu")


def test_label_names_that_the_file_lacks_are_zero(tmp_path):
    glove = Glove(write(tmp_path / "v.txt", "the 1 2\n"))
    assert glove.encode(Texts(("ENTY", "ABBR")), TEXT, "cpu").tolist() == [[0, 0], [0, 0]]


def test_the_papers_vectors_are_announced_fetched_and_not_kept_in_the_cache(
    tmp_path, monkeypatch, caplog
):
    zipped(tmp_path / "glove.zip", "the 1 2\n" + "".join(f"w{n} 3 4\n" for n in range(9999)))
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, caplog.at_level(logging.INFO):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setattr(Glove, "url", f"http://127.0.0.1:{server.server_port}/glove.zip")
        monkeypatch.setenv("ALSWEEP_DATA", str(tmp_path / "data"))
        monkeypatch.setenv("ALSWEEP_CACHE", str(tmp_path / "cache"))
        assert Glove().encode(TEXT, TEXT, "cpu")[0].tolist() == [1, 2]
        server.shutdown()
    assert "2.2 GB" in caplog.text
    assert sum(file.stat().st_size for file in (tmp_path / "cache").rglob("*.npy")) < 500
