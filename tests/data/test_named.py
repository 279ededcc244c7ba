import pytest

from alsweep.data.aurc import Aurc
from alsweep.data.benchmarks import AgNews, Banking77, GoEmotions, Trec
from alsweep.data.demo import Demo, DemoDocuments
from alsweep.data.documents import (
    HotelReviews,
    Imdb,
    MoviePlots,
    SentencePolarity,
    Sraa,
)
from alsweep.data.named import NamedDocuments
from alsweep.data.wnut17 import Wnut17
from alsweep.utils.errors import InputError


def read(source, path):
    return sorted((*item.labels, item.text) for item in source(path, dev=0, test=0).load().items)


def test_the_demos_keep_their_fingerprints_which_are_part_of_every_stored_runs_id():
    assert Demo().load().fingerprint[:16] == "a7cd1596e9c832a3"
    assert DemoDocuments(reserve=0.3).load().fingerprint[:16] == "5bda2aadd9a7b513"


def test_the_demos_say_what_they_are():
    arguments, reviews = Demo().load(), DemoDocuments(reserve=0.3).load()
    assert arguments.labels == ("con", "non", "pro")
    assert not any("[pro" in item.text or "[con" in item.text for item in arguments.items)
    assert reviews.sizes["pool"] >= 20 * 7  # its default budget
    for corpus in (arguments, reviews):
        assert "model-written and model-labelled" in corpus.notes[0]
        assert len(corpus.id_of) == len(corpus.items)


@pytest.mark.parametrize("source", [Aurc, Wnut17, *NamedDocuments.__subclasses__()])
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


def test_trec_has_coarse_labels_with_names_that_can_be_replaced(save):
    save("train_5500.label", "LOC:city Where is it ?\nHUM:ind Who is it ?\n")
    folder = save("TREC_10.label", "LOC:other Where ?\n").parent
    corpus = Trec(folder, dev=0, label_names={"LOC": "place"}).load()
    assert (corpus.labels, corpus.plain_labels) == (("HUM", "LOC"), ("person or group", "place"))
    assert corpus.splits["test"][0].text == "Where ?"


def test_ag_news_whole_and_as_its_test_file_alone(save):
    rows = "".join(f'"{n % 4 + 1}","Title {n}","A\\nice body"\n' for n in range(20))
    folder = save("test.csv", rows).parent
    alone = AgNews(folder).load()
    assert (alone.sizes["pool"], alone.sizes["test"]) == (14, 4)
    assert "subset" in alone.notes[0]
    save("train.csv", rows * 2)
    whole = AgNews(folder).load()
    assert (whole.sizes["pool"], whole.sizes["test"]) == (36, 20)
    assert ("Title 3 A nice body", ("Sci/Tech",)) in {(i.text, i.labels) for i in whole.items}


def test_banking77_names_its_intents_in_words(save):
    for name in ("train.csv", "test.csv"):
        path = save(name, "text,category\na,Refund_not_showing_up\nb,reverted_card_payment?\n")
    names = Banking77(path.parent, dev=0).load().plain_labels
    assert names == ("refund not showing up", "reverted card payment")


def test_goemotions_numbers_are_places_in_its_list(save, tmp_path):
    save("emotions.txt", "joy\nanger\nneutral")
    for name in ("train", "dev", "test"):
        save(f"{name}.tsv", '"Oh no\t0,1\te1\nFine\t2\te2\n')
    assert set(read(GoEmotions, tmp_path)) == {("anger", "joy", '"Oh no'), ("neutral", "Fine")}
    save("dev.tsv", "Fine\t3\te2\n")
    with pytest.raises(InputError, match="line 1: '3' is no label"):
        GoEmotions(tmp_path).load()


@pytest.mark.parametrize(
    ("names", "message"),
    [({"positiv": "good"}, "Did you mean 'positive'"), ({"positive": " "}, "empty name")],
)
def test_label_names_must_name_labels(names, message):
    with pytest.raises(InputError, match=message):
        DemoDocuments(label_names=names).load()
