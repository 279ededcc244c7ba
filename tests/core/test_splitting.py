import pytest
from hypothesis import given
from hypothesis import strategies as st

from alsweep.core.corpus import Corpus
from alsweep.core.items import Item
from alsweep.core.splitting import Splitting
from alsweep.utils.errors import InputError


def documents(*counts):
    return [Item(f"{c}-{n}", "", (str(c),)) for c, count in enumerate(counts) for n in range(count)]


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


def test_shares_must_leave_a_pool():
    with pytest.raises(InputError, match="nothing for the pool"):
        Splitting(reserve=0.7)
