import pytest

from alsweep.data.aurc import Aurc
from alsweep.data.demo import Demo, DemoDocuments
from alsweep.data.documents import (
    HotelReviews,
    Imdb,
    MoviePlots,
    ReviewPolarity,
    SentencePolarity,
    Sraa,
)
from alsweep.data.wnut17 import Wnut17
from alsweep.utils.errors import InputError


def read(source, path):
    return sorted((*item.labels, item.text) for item in source(path, dev=0, test=0).load().items)


def test_the_demos_say_what_they_are():
    arguments, reviews = Demo().load(), DemoDocuments(reserve=0.3).load()
    assert arguments.labels == ("con", "non", "pro")
    assert not any("[pro" in item.text or "[con" in item.text for item in arguments.items)
    assert reviews.sizes["pool"] >= 20 * 7  # its default budget
    for corpus in (arguments, reviews):
        assert "model-written and model-labelled" in corpus.notes[0]
        assert len(corpus.id_of) == len(corpus.items)


@pytest.mark.parametrize(
    "source", [Aurc, Wnut17, Imdb, ReviewPolarity, SentencePolarity, Sraa, HotelReviews, MoviePlots]
)
def test_a_missing_corpus_says_how_to_get_it(source, tmp_path):
    for path in (tmp_path / "absent", tmp_path):
        with pytest.raises(InputError, match="alsweep data download"):
            source(path).load()


def save_aurc(save, sentence):
    save("AURC_DOMAIN_SPLITS.tsv", "sentence_hash\tIn-Domain\tCross-Domain\nh\tTrain\t\n")
    gold, none = "('false', '(4,7);', 'con;')", "('true', None, None)"
    header = "sentence_hash\tsentence\tmerged_segments\tANNOTATOR_00\tANNOTATOR_01"
    return save("AURC_DATA.tsv", f"{header}\nh\t{sentence}\t{gold}\t\t{none}\n").parent


def test_aurc_spans_are_a_start_and_a_length(save):
    [item] = Aurc(save_aurc(save, "No, it harms.")).load().items
    assert item.labels == ("non", "non", "con", "con", "non")
    assert item.opinions == (("non",) * 5,)


def test_aurc_without_its_text_is_refused(save):
    with pytest.raises(InputError, match=r"line 2: .*download\.sh"):
        Aurc(save_aurc(save, "")).load()


def test_imdb_has_no_markup_and_no_third_class(save, tmp_path):
    for folder in ["train/pos", "train/neg", "train/unsup", "test/pos", "test/neg"]:
        save(f"aclImdb/{folder}/1.txt", "One<br />two")
    assert read(Imdb, tmp_path) == [("neg", "One two")] * 2 + [("pos", "One two")] * 2


def test_sentence_polarity_in_latin_1(save, tmp_path):
    save("rt-polaritydata/rt-polarity.pos", b"well\x85done \n")
    save("rt-polaritydata/rt-polarity.neg", b"clich\xe9 \n")
    assert read(SentencePolarity, tmp_path) == [("neg", "cliché"), ("pos", "well\x85done")]


def test_sraa_is_aviation_against_auto_without_headers(save, tmp_path):
    for group in ["realauto", "simauto", "realaviation", "simaviation"]:
        save(f"sraa/{group}/1", f"Newsgroups: {group}\nSubject: a\n folded\n\nNote: this\n\nstays")
    body = "Note: this\n\nstays"
    assert read(Sraa, tmp_path) == [("auto", body)] * 2 + [("aviation", body)] * 2


def test_hotel_ratings_follow_the_paper(save):
    ratings = ["0", "1", "2.0", "3", "4", "4.1", "5", ""]
    path = save("h.csv", "reviews.rating,reviews.text\n" + "".join(f"{r},r{r}\n" for r in ratings))
    assert read(HotelReviews, path) == [
        ("neg", "r1"),
        ("neg", "r2.0"),
        ("pos", "r4"),
        ("pos", "r5"),
    ]


def test_films_of_several_genres_are_left_out(save):
    path = save("m.csv", 'Genre,Plot\ndrama,a\n"comedy, drama",b\nAction,c\nwestern,d\n')
    assert read(MoviePlots, path) == [("action", "c"), ("drama", "a")]
