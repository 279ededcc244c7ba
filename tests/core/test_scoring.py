import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, precision_recall_fscore_support

from alsweep.core.inputs import Examples
from alsweep.core.scoring import Scorer, SpanScorer
from alsweep.core.spans import spans_of
from tests.helpers import random_sentences

BIO = ("B-LOC", "B-PER", "I-LOC", "I-PER", "O")
TAG = st.integers(0, 4)
SENTENCES = st.lists(st.lists(st.tuples(TAG, TAG), min_size=1, max_size=6), min_size=1, max_size=5)


def unpack(sentences):
    gold, predicted = np.concatenate(sentences).T
    return Examples(random_sentences([len(s) for s in sentences]).inputs, gold), predicted


@given(SENTENCES)
def test_plain_labels_score_as_in_scikit_learn(sentences):
    gold, predicted = unpack(sentences)
    precision, recall, f1, _ = precision_recall_fscore_support(
        gold.labels, predicted, labels=range(5), average="macro", zero_division=0
    )
    accuracy = accuracy_score(gold.labels, predicted)
    expected = {"f1": f1, "accuracy": accuracy, "precision": precision, "recall": recall}
    assert Scorer("abcde").scores(gold, predicted) == pytest.approx(expected)


@given(SENTENCES)
def test_spans_score_as_sets_of_exact_spans(sentences):
    wanted, claimed = (
        [set(spans_of([BIO[pair[side]] for pair in s], bio=True)) for s in sentences]
        for side in (0, 1)
    )
    right = sum(len(a & b) for a, b in zip(wanted, claimed, strict=True))
    total = sum(map(len, wanted + claimed))
    scorer = SpanScorer(BIO)
    assert scorer.scores(*unpack(sentences))["f1"] == pytest.approx(2 * right / max(total, 1))
    differs = [a != b for a, b in zip(wanted, claimed, strict=True)]
    assert scorer.wrong_items(*unpack(sentences)).tolist() == differs


def test_an_item_with_half_its_words_right_is_wrong():
    sentences = [[(0, 0), (1, 0)], [(0, 0), (1, 1), (1, 0)], [(1, 0)]]
    assert Scorer("ab").wrong_items(*unpack(sentences)).tolist() == [True, False, True]


PARTLY = st.lists(st.tuples(st.integers(-1, 4), TAG), min_size=1, max_size=6)


@given(st.lists(PARTLY, min_size=1, max_size=5))
def test_words_whose_gold_tag_is_unknown_count_for_nothing(sentences):
    gold, predicted = unpack(sentences)
    if known := [pair for sentence in sentences for pair in sentence if pair[0] >= 0]:
        assert Scorer(BIO).scores(gold, predicted) == Scorer(BIO).scores(*unpack([known]))

    right = claimed = wanted = 0
    for sentence in sentences:
        ours, theirs = ([(*BIO, "")[n] for n in side] for side in zip(*sentence, strict=True))
        judged = {span for span in spans_of(theirs, bio=True) if any(ours[span.start : span.end])}
        true = set(spans_of(ours, bio=True))
        right, claimed, wanted = (
            right + len(true & judged),
            claimed + len(judged),
            wanted + len(true),
        )
    tally = SpanScorer(BIO).tally(gold, predicted)
    assert [counts.sum() for counts in tally[:3]] == [right, claimed, wanted]
