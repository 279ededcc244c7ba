import pytest

from alsweep.utils.errors import InputError


def records(cells):
    return [{"text": f"text {n}", "label": cell} for n, cell in enumerate(cells)]


@pytest.mark.parametrize(
    "cells",
    [
        ["C#", "F#", "Java"],
        ["FOOD#QUALITY", "FOOD#PRICE", "DRINK#QUALITY", "DRINK#PRICE"],
        ["Food, drink", "Food", "Travel"],
        ["very good", "good", "very bad", "bad"],
        ["1", "1,5", "2", "2,5", "5"],
        ["sport", "sport|golf", "sport|polo"],
    ],
)
def test_classes_that_only_look_joined_stay_whole(load, cells):
    corpus = load("a.jsonl", records(cells * 2))
    assert (corpus.task, set(corpus.labels)) == ("classification", set(cells))


@pytest.mark.parametrize(
    "cells",
    [
        ["a", "b", "c", "a,b"],
        ["a#b", "a#c", "b#c"],
        ["a", "b", "c", "a b", "c a"],
        [["a", "a", "b"], ["c"]],
    ],
)
def test_what_may_be_either_stops_and_the_task_decides(load, cells):
    with pytest.raises(InputError, match=r"data\.task=multilabel"):
        load("a.jsonl", records(cells * 2))
    assert load("a.jsonl", records(cells * 2), task="multilabel").labels == ("a", "b", "c")


def test_classes_stay_whole_when_asked_or_declared(load):
    cells = ["a", "b", "a#b", "b#a"]
    for settings in ({"task": "classification"}, {"labels": cells}):
        assert set(load("a.jsonl", records(cells * 2), **settings).labels) == set(cells)


def test_a_rare_compound_among_many_classes_gets_a_warning(load):
    corpus = load("a.jsonl", records([*"abcdefghij" * 3, "a#b", "b#a"]))
    assert corpus.task == "classification"
    assert "'a#b' counts as one class" in corpus.warnings[0]


def test_the_separator_can_be_named(load):
    corpus = load("a.jsonl", records(["a, b~c", "c"]), label_separator="~")
    assert corpus.items[0].labels == ("a, b", "c")


def test_an_empty_list_is_no_label_and_null_is_no_answer(load):
    corpus = load("a.jsonl", records([["b", "a"], [], None]))
    assert [item.labels for item in corpus.items] == [("a", "b"), ()]
    assert corpus.skipped == {"without a label": 1}
    assert "(1, first at" in corpus.warnings[0]


def test_one_hot_vectors_are_classes(load):
    corpus = load("a.jsonl", records([[0, 1], [1, 0]]), labels=["no", "yes"])
    assert (corpus.task, corpus.items[0].labels) == ("classification", ("yes",))


def test_a_column_for_each_label_is_suggested_and_checked(load):
    table = "text,rude,spam\na,1,0\nb,1,1\nc,0,0\nd,0,1\n"
    with pytest.raises(InputError, match=r"'data.label_column=\[rude,spam\]'"):
        load("a.csv", table)
    assert load("a.csv", table, label_column=["rude", "spam"]).items[1].labels == ("rude", "spam")
    with pytest.raises(InputError, match="line 6: '7' stands under 'spam'"):
        load("a.csv", table + "e,0,7\n", label_column=["rude", "spam"])


@pytest.mark.parametrize("content", ["text,label\na,\nb,\n", records([[], []])])
def test_a_pool_without_any_label_is_still_to_be_labelled(load, content):
    name = "a.csv" if isinstance(content, str) else "a.jsonl"
    corpus = load(name, content, task="multilabel", labels=["x", "y"], label_column="label")
    assert [item.labels for item in corpus.items] == [None, None]


def test_labels_in_columns_of_their_own_and_in_tuples(load):
    spread = load("a.csv", "text,first,second\na,q,p\nb,p,\n", label_column=[2, 3])
    tuples = load("a.jsonl", records([str(("q", "p")), str(("p",))]))
    for corpus in (spread, tuples):
        assert [item.labels for item in corpus.items] == [("p", "q"), ("p",)]
