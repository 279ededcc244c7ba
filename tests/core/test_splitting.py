from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from alsweep.core.corpus import Corpus
from alsweep.core.items import Item
from alsweep.core.splitting import Splitting
from alsweep.utils.errors import InputError


def documents(*counts):
    return [
        Item(f"{c}-{n}", f"text {c} {n}", (str(c),))
        for c, count in enumerate(counts)
        for n in range(count)
    ]


@given(st.lists(st.integers(1, 80), max_size=3), st.integers(0, 9))
def test_splits_part_the_items_and_keep_the_mix_of_labels(counts, seed):
    items = documents(60, *counts)
    splits = Splitting(split_seed=seed, reserve=0.4).complete({"pool": items})
    assert sorted(i.id for part in splits.values() for i in part) == sorted(i.id for i in items)
    assert len(splits["test"]) == round(0.2 * len(items))
    for label, count in Corpus.label_counts(items).items():
        assert label in Corpus.label_counts(splits["pool"])
        assert Corpus.label_counts(splits["test"])[label] == pytest.approx(0.2 * count, abs=3)


def test_the_test_set_depends_on_the_seed_and_not_on_the_other_shares():
    def drawn(**settings):
        return Splitting(**settings).complete({"pool": documents(50, 50)})["test"]

    assert drawn() == drawn(reserve=0.4, dev=0) != drawn(split_seed=1)
    assert drawn() != sorted(drawn(), key=lambda item: item.labels)


def test_given_splits_are_kept_and_shares_are_of_the_training_part():
    test = documents(0, 0, 7)
    splits = Splitting(reserve=0.4).complete({"pool": documents(50, 50), "test": test})
    assert splits["test"] == test
    assert [len(splits[name]) for name in ("pool", "dev", "reserve")] == [50, 10, 40]


@given(st.lists(st.tuples(st.integers(0, 20), st.sampled_from("01")), max_size=60), st.randoms())
def test_equal_texts_share_a_split_whatever_their_order(copies, random):
    items = documents(30, 30)
    items += [Item(f"copy {n}", items[of].text, (label,)) for n, (of, label) in enumerate(copies)]
    splitting = Splitting(reserve=0.2)
    splits = splitting.complete_by_text({"pool": items})
    texts = {split: {item.text for item in part} for split, part in splits.items()}
    assert sum(map(len, texts.values())) == 60
    assert 0 <= len(splits["test"]) - round(0.2 * len(items)) < 0.05 * len(items)
    assert splits["test"] == Splitting(dev=0).complete_by_text({"pool": items})["test"]
    assert sum(map(len, splits.values())) == len(items)
    assert splitting.complete_by_text({"pool": random.sample(items, len(items))}) == splits


def test_a_draw_that_parts_no_equal_texts_is_the_same_as_for_a_published_corpus():
    items = documents(40, 25, 3)
    splits = Splitting().complete({"pool": items})
    assert Splitting().complete_by_text({"pool": items}) == splits
    twins = {splits[split][1]: splits[split][0].text for split in ("pool", "test")}
    given = {"pool": [replace(item, text=twins.get(item, item.text)) for item in items]}
    assert Splitting().complete_by_text(given) == Splitting().complete(given)


def test_repeated_texts_are_tested_as_often_as_others_unless_one_would_fill_the_set():
    items = documents(1000, 1000)
    items += [replace(item, id=f"{item.id}+{n}") for item in items[::2] for n in range(3)]
    items += [Item(f"blank {n}", "N/A", ("0",)) for n in range(400)]
    for seed in range(5):
        test = Splitting(split_seed=seed).complete_by_text({"pool": items})["test"]
        copies = Counter(Counter(item.text for item in test).values())
        assert copies.keys() == {1, 4} and copies[4] == pytest.approx(copies[1], rel=0.35)


def test_given_splits_lose_the_texts_that_a_model_may_have_learnt():
    a, b, c, d = documents(4)
    splits = Splitting().complete_by_text({"pool": [a], "dev": [a, b, c], "test": [a, c, d]})
    assert splits == {"pool": [a], "dev": [b], "test": [c, d]}
    pool = [replace(item, labels=None) for item in (a, b)]
    splits = Splitting().complete_by_text({"pool": pool, "test": [a]})
    assert (splits["pool"], splits["test"]) == (pool[1:], [a])


def test_shares_must_leave_a_pool():
    with pytest.raises(InputError, match="nothing for the pool"):
        Splitting(reserve=0.7)
