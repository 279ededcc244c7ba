from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from alsweep.budgets.options import Items, Prefix, Price
from alsweep.core.corpus import Corpus
from alsweep.core.items import Item
from alsweep.core.spans import spans_of
from alsweep.core.tasks import CLASSIFICATION, MULTILABEL, TAGGING
from alsweep.oracles.abstaining import Abstaining
from alsweep.oracles.base import Gold
from alsweep.oracles.crowd import Crowd
from alsweep.oracles.noisy import Noisy
from alsweep.testing import check_oracle
from alsweep.testing.cases import planted_corpus
from alsweep.utils.errors import InputError
from tests.helpers import context_of, history_of, plan

DOCUMENTS = planted_corpus(CLASSIFICATION, pool=1500)
TAGS = ("O", "B-PER", "I-PER", "O", "O", "O", "B-LOC", "O")


def copies(labels, count=1000, opinions=()):
    words = tuple("w" * len(labels))
    return Corpus(
        TAGGING,
        {"pool": [Item(str(n), "w", labels, words, opinions=opinions) for n in range(count)]},
    )


def answers(oracle, corpus, size=1.0, **settings):
    context = context_of(corpus, oracle=oracle, budget=Prefix(), **settings)
    return oracle.answer(
        [context.allowance.query(i, size) for i in corpus.ids("pool")], context.desk
    )


@pytest.mark.parametrize(
    "oracle",
    [
        Gold(),
        Abstaining(),
        Noisy(),
        Noisy(rate=0.5, abstain=True),
        Crowd(3),
        Abstaining(inner=Noisy(inner=Crowd(3))),
    ],
)
def test_the_contract(oracle):
    check_oracle(oracle)


def test_abstention_follows_the_percentile_and_rises_as_less_is_shown():
    pool = DOCUMENTS.splits["pool"]
    corpus = Corpus(CLASSIFICATION, {"pool": pool[:500], "reserve": pool[500:]})
    whole, short = (answers(Abstaining(), corpus, size) for size in (1.0, 0.2))
    assert whole.count(None) / 500 == pytest.approx(0.25, abs=0.08)
    assert short.count(None) > whole.count(None) + 50
    assert all(said in (None, item.labels) for said, item in zip(short, pool, strict=False))
    assert answers(Abstaining(), corpus, 0.2, seed=1) != short, "the annotators differ"


def test_the_abstaining_oracle_sees_only_the_prefix():
    def with_ending(ending):
        pool = [
            replace(item, text=f"red1 any2 {ending} {ending}")
            for item in DOCUMENTS.splits["pool"][:20]
        ]
        return Corpus(CLASSIFICATION, {"pool": pool, "reserve": DOCUMENTS.splits["pool"][20:]})

    assert answers(Abstaining(), with_ending("red3"), 1.0) != answers(
        Abstaining(), with_ending("blue3"), 1.0
    )
    assert answers(Abstaining(), with_ending("red3"), 0.4) == answers(
        Abstaining(), with_ending("blue3"), 0.4
    )


def confusions(oracle):
    pairs = Counter(
        zip(
            (i.labels[0] for i in DOCUMENTS.items),
            (a[0] for a in answers(oracle, DOCUMENTS)),
            strict=False,
        )
    )
    table = np.array(
        [[pairs[true, said] for said in DOCUMENTS.labels] for true in DOCUMENTS.labels]
    )
    return table / table.sum(axis=1, keepdims=True)


def test_noise_follows_its_rate_or_its_confusion_matrix():
    np.testing.assert_allclose(confusions(Noisy(rate=0.3)), 0.15 + 0.55 * np.eye(3), atol=0.05)
    matrix = {"blue": {"red": 0.4}, "red": {"red": 0.8, "green": 0.2}}
    expected = [[0.6, 0, 0.4], [0, 1, 0], [0, 0.2, 0.8]]
    np.testing.assert_allclose(confusions(Noisy(confusion=matrix)), expected, atol=0.05)


@pytest.mark.parametrize(
    "settings", ["percentile=50", "mistakes=[missed]", "rate=0.3 oracle.confusion={}"]
)
def test_a_setting_of_noise_that_would_do_nothing_is_refused(settings):
    with pytest.raises(InputError, match=f"oracle.{settings.partition('=')[0]} does nothing"):
        plan(f"data=demo_documents oracle=noisy oracle.{settings}")


def test_noise_combines_with_abstention():
    both = answers(Noisy(rate=0.3, abstain=True), DOCUMENTS, 0.4)
    noise, silence = answers(Noisy(rate=0.3), DOCUMENTS), answers(Abstaining(), DOCUMENTS, 0.4)
    assert None in both and both == [s and n for n, s in zip(noise, silence, strict=True)]


@pytest.mark.parametrize(
    ("mistake", "expected"),
    [
        ("missed", {(1, 3, "PER"), (6, 7, "LOC")}),
        (
            "shifted",
            {(s, s + 2, "PER") for s in (0, 1, 2)} | {(s, s + 1, "LOC") for s in (5, 6, 7)},
        ),
        ("mislabelled", {(*place, kind) for place in [(1, 3), (6, 7)] for kind in ("PER", "LOC")}),
    ],
)
def test_mistakes_in_tagging_hit_whole_spans(mistake, expected):
    corpus = replace(copies(TAGS), declared_labels=["I-LOC"])
    said = answers(Noisy(rate=0.3, mistakes=(mistake,)), corpus)
    spans = Counter(span for tags in said for span in spans_of(tags, bio=True))
    assert set(spans) == expected
    assert spans[1, 3, "PER"] / 1000 == pytest.approx(0.7, abs=0.04)


def test_the_crowd_merges_by_majority_word_by_word():
    opinions = (("a", "a"), ("a", "b"), ("a", "b"), ("b", "b"), ("b", "a"))
    corpus = copies(("a", "a"), opinions=opinions)
    assert set(answers(Crowd(5), corpus)) == {("a", "b")}
    assert Counter(answers(Crowd(1), corpus))["a", "b"] / 1000 == pytest.approx(0.4, abs=0.05)


def test_every_vote_is_paid_for():
    context = context_of(
        planted_corpus(TAGGING), oracle=Crowd(3), budget=Items(5, 10, 2), price=Price(item=2)
    )
    last = history_of(context)[-1]
    assert (last["labeled"], last["cost"], last["price"]) == (8, 24, 48)


def test_wrappers_change_only_what_is_theirs():
    crowd = Corpus(
        CLASSIFICATION,
        DOCUMENTS.splits
        | {"pool": [replace(item, opinions=(("red",),)) for item in DOCUMENTS.splits["pool"]]},
    )
    alone, over_crowd = (answers(Abstaining(inner=inner), crowd) for inner in (Gold(), Crowd()))
    assert over_crowd == [said and ("red",) for said in alone] and None in alone
    assert set(answers(Noisy(rate=1, inner=Crowd()), crowd)) == {("blue",), ("green",)}
    either_way = Noisy(inner=Abstaining()), Abstaining(inner=Noisy()), Noisy(abstain=True)
    assert len({tuple(answers(oracle, DOCUMENTS)) for oracle in either_way}) == 1


def test_two_layers_of_noise_are_independent():
    said = answers(Noisy(rate=0.2, inner=Noisy(rate=0.2)), DOCUMENTS)
    right = np.mean([a == item.labels for a, item in zip(said, DOCUMENTS.items, strict=False)])
    assert right == pytest.approx(0.8 * 0.8 + 0.2 * 0.1, abs=0.03)


def test_a_wrapped_crowd_is_still_paid_for_each_vote():
    history = history_of(context_of(DOCUMENTS, oracle=Noisy(inner=Crowd(5))))
    assert [(line["labeled"], line["cost"]) for line in history] == [(10, 50), (12, 60), (14, 70)]


def test_several_labels_get_noise_and_votes_label_by_label():
    opinions = (("a", "b"), ("a",), ("b", "c"))
    items = [Item(str(n), "w", ("a", "b"), opinions=opinions) for n in range(1000)]
    corpus = Corpus(MULTILABEL, {"pool": items}, ("a", "b", "c", "d"))
    assert set(answers(Crowd(3), corpus)) == {("a", "b")}
    said = Counter(answers(Noisy(confusion={"a": {"b": 0.2, "d": 0.3}}), corpus))
    shares = {("a", "b"): 500, ("b",): 200, ("b", "d"): 300}
    assert said == pytest.approx(shares, abs=50)
