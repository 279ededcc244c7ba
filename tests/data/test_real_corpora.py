"""The counts are those of the copies under $ALSWEEP_DATA, of which some are subsets."""

import pytest

from alsweep.data.aurc import Aurc
from alsweep.data.documents import (
    HotelReviews,
    Imdb,
    MoviePlots,
    ReviewPolarity,
    SentencePolarity,
    Sraa,
)
from alsweep.data.file import File
from alsweep.data.wnut17 import Wnut17
from alsweep.utils.errors import InputError

pytestmark = pytest.mark.corpora


def sizes(corpus):
    return tuple(corpus.sizes[split] for split in ("pool", "dev", "test"))


@pytest.mark.parametrize(
    ("domain", "expected"), [("in", (4200, 600, 1200)), ("cross", (4000, 800, 2000))]
)
def test_aurc(corpora, domain, expected):
    corpus = Aurc(corpora / "aurc", domain).load()
    assert sizes(corpus) == expected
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
    assert corpus.fingerprint == File(corpora / "wnut17").load().fingerprint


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
    assert corpus.label_counts(corpus.splits["pool"]).keys() == expected.keys()
    assert not any(
        item.text.startswith("From: ") and "\nLines: " in item.text for item in corpus.items
    )


@pytest.mark.parametrize(
    ("path", "columns", "expected", "skipped"),
    [
        ("aurc/AURC_DATA.tsv", {"label_column": "topic"}, (8000, 0, 0), 0),
        ("ud_ewt", {}, (2001, 0, 0), 0),
        ("imdb", {}, (5000, 0, 2500), 0),
        ("review_polarity", {}, (2000, 0, 0), 0),
        ("sentence_polarity", {}, (10662, 0, 0), 0),
        ("newsgroups", {}, (1192, 0, 794), 0),
        ("hotel_reviews", {"label_column": "reviews.rating"}, (1423, 0, 0), 4),
        ("movie_plots", {"text_column": "Plot", "label_column": "Genre"}, (1999, 0, 0), 32894),
    ],
)
def test_every_corpus_also_loads_as_a_file(corpora, path, columns, expected, skipped):
    corpus = File(corpora / path, dev=0, test=0, **columns).load()
    assert (sizes(corpus), sum(corpus.skipped.values())) == (expected, skipped)
