"""The counts are those of the copies under $ALSWEEP_DATA, of which some are subsets."""

import pytest

from alsweep.data.aurc import Aurc
from alsweep.data.benchmarks import AgNews, Banking77, GoEmotions, Trec
from alsweep.data.documents import (
    HotelReviews,
    Imdb,
    MoviePlots,
    ReviewPolarity,
    SentencePolarity,
    Sraa,
)
from alsweep.data.file import File
from alsweep.data.inspection import describe
from alsweep.data.wnut17 import Wnut17
from alsweep.utils.errors import InputError

pytestmark = pytest.mark.corpora

# How the fingerprints begin. They are part of every stored run's id, so they must never change.
BY_NAME = {
    "aurc": "c633c4bef66efd96",
    "aurc_cross": "b688038e4f38777c",
    "wnut17": "b0f0d02986dec334",
    "imdb": "ac809656db3a51e9",
    "review_polarity": "3e9c6aa019dad08a",
    "sentence_polarity": "c3c3a4f20bb81a69",
    "newsgroups": "284fd0f3f1867d9a",
    "hotel_reviews": "21bf9677912e7e8e",
    "movie_plots": "a86c6b6f51cb5e7a",
    "trec": "ef0400a952f117ca",
    "ag_news": "18b21b4d4f01a6d3",
    "banking77": "47477b72dfc53a96",
    "goemotions": "279395462446f150",
}
SHARED = "with a text that is in another split"
AS_FILES = {  # those in which no text is repeated
    "review_polarity": "158a282a35763ca9",
    "sentence_polarity": "260ddf6f0110726e",
    "newsgroups": "e92cedf8dbf8933e",
}


def sizes(corpus):
    return tuple(corpus.sizes[split] for split in ("pool", "dev", "test"))


@pytest.mark.parametrize(
    ("domain", "expected"), [("in", (4200, 600, 1200)), ("cross", (4000, 800, 2000))]
)
def test_aurc(corpora, domain, expected):
    corpus = Aurc(corpora / "aurc", domain).load()
    assert sizes(corpus) == expected
    assert corpus.fingerprint[:16] == BY_NAME["aurc" if domain == "in" else "aurc_cross"]
    assert {len(item.opinions) for item in corpus.items} == {5}


def test_aurc_as_published_is_never_trained_on(corpora):
    folder = corpora / "aurc_without_text"
    with pytest.raises(InputError, match=r"download\.sh"):
        Aurc(folder).load()
    with pytest.raises(InputError, match="empty in every row"):
        File(folder / "AURC_DATA.tsv", label_column="topic").load()


def test_wnut17_is_the_same_by_name_and_as_files(corpora):
    corpus = Wnut17(corpora / "wnut17").load()
    assert sizes(corpus) == (3394, 1009, 1287)
    assert corpus.fingerprint[:16] == BY_NAME["wnut17"]
    plain = File(corpora / "wnut17").load()
    assert plain.splits["pool"] == corpus.splits["pool"]
    assert set(plain.items) <= set(corpus.items)
    assert len(plain.items) + plain.skipped.get(SHARED, 0) == len(corpus.items)


@pytest.mark.parametrize(
    ("source", "folder", "expected"),
    [
        (Imdb, "imdb", {"neg": 3750, "pos": 3750}),
        (ReviewPolarity, "review_polarity", {"neg": 1000, "pos": 1000}),
        (SentencePolarity, "sentence_polarity", {"neg": 5331, "pos": 5331}),
        (Sraa, "newsgroups", {"rec.autos": 989, "rec.motorcycles": 995}),  # two have no body
        (HotelReviews, "hotel_reviews", {"neg": 206, "pos": 950}),
        (MoviePlots, "movie_plots", {"action": 7, "comedy": 389, "drama": 616}),
    ],
)
def test_document_corpora(corpora, source, folder, expected):
    corpus = source(corpora / folder, reserve=0.4).load()
    assert corpus.label_counts(corpus.items) == expected
    assert corpus.fingerprint[:16] == BY_NAME[folder]
    assert corpus.label_counts(corpus.splits["pool"]).keys() == expected.keys()
    assert not any(
        item.text.startswith("From: ") and "\nLines: " in item.text for item in corpus.items
    )


@pytest.mark.parametrize(
    ("path", "columns", "expected", "skipped"),
    [
        ("aurc/AURC_DATA.tsv", {"label_column": "topic"}, (8000, 0), 0),
        ("ud_ewt", {}, (2001, 0), 0),
        ("imdb", {}, (5000, 2500), 0),
        ("review_polarity", {}, (2000, 0), 0),
        ("sentence_polarity", {}, (10662, 0), 0),
        ("newsgroups", {}, (1192, 794), 0),
        ("hotel_reviews", {"label_column": "reviews.rating"}, (1423, 0), 4),
        ("movie_plots", {"text_column": "Plot", "label_column": "Genre"}, (1999, 0), 32894),
        ("ag_news/test.csv", {"text_column": 3}, (7600, 0), 0),
        ("banking77", {}, (10003, 3080), 0),
        ("waimai", {}, (11987, 0), 0),
        ("weibo_ner", {}, (1620, 270), 0),
    ],
)
def test_as_files_they_keep_their_splits_unless_texts_repeat(
    corpora, path, columns, expected, skipped
):
    corpus = File(corpora / path, **columns).load()
    shared = corpus.skipped.get(SHARED, 0)
    assert len(corpus.items) + shared == sum(expected)
    assert not expected[1] or 0 <= expected[1] - corpus.sizes["test"] <= shared
    assert sum(corpus.skipped.values()) - shared == skipped
    texts = [{item.text for item in items} for items in corpus.splits.values()]
    assert sum(map(len, texts)) == len(set(corpus.texts.strings))
    if shared or len(set(corpus.texts.strings)) < len(corpus.items):
        assert path not in AS_FILES
    else:
        assert corpus.fingerprint[:16] == AS_FILES[path]


@pytest.mark.parametrize(
    ("source", "folder", "columns", "expected", "labels"),
    [
        (Trec, "trec", {}, (5452, 0, 500), 6),
        (AgNews, "ag_news", {"text_column": [2, 3]}, (7600, 0, 0), 4),
        (Banking77, "banking77", {}, (10003, 0, 3080), 77),
        (GoEmotions, "goemotions", {}, (10000, 5426, 5427), 28),
    ],
)
def test_short_texts_by_name_and_as_files(corpora, source, folder, columns, expected, labels):
    named = source(corpora / folder, dev=0, test=0).load()
    plain = File(corpora / folder, dev=0, test=0, **columns).load()
    assert (sizes(named), len(named.labels), named.task) == (expected, labels, source.task)
    assert source(corpora / folder).load().fingerprint[:16] == BY_NAME[folder]
    assert (len(plain.items) + plain.skipped.get(SHARED, 0), plain.task) == (
        sum(expected),
        named.task,
    )
    first, second = (sorted(c.label_counts(c.splits["pool"]).values()) for c in (named, plain))
    assert first == second


def test_germeval_has_its_outer_spans(corpora):
    outer, nested = (describe(File(corpora / "germeval", label_column=c).load()) for c in (None, 4))
    assert (sum(outer["items"].values()), outer["spans"], nested["spans"]) == (2200, 2674, 212)


def test_weibos_characters_without_their_positions(corpora):
    assert "data.strip_positions" in File(corpora / "weibo_ner").load().warnings[0]
    corpus = File(corpora / "weibo_ner", strip_positions=True).load()
    assert (sizes(corpus), corpus.warnings) == ((1350, 223, 230), [])  # 87 are in another split
    assert {len(set(word)) for item in corpus.items for word in item.tokens} == {1}
