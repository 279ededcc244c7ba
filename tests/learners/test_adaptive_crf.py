import numpy as np
import pytest

from alsweep.core.inputs import Examples
from alsweep.core.model import Training
from alsweep.core.scoring import Scorer
from alsweep.learners import context_crf as context
from alsweep.learners.adaptive_crf import AdaptiveCrf, run_length
from tests.helpers import random_sentences


def tagged(*sentences):
    inputs = random_sentences([len(tags) for tags in sentences]).inputs
    return Examples(
        inputs, np.array([int(tag.replace("?", "-1")) for tags in sentences for tag in tags])
    )


@pytest.mark.parametrize(
    ("sentences", "length"),
    [
        (["0010", "0200"], 1),
        (["0111100000", "2200"], 3),
        (["00011", "11000"], 2),  # a run ends with its sentence
        (["1110011"], 2),  # the background is the commonest tag, not the first
        (["????011?110000??"], 2),  # unknown words are no tag, and end a run
    ],
)
def test_the_length_of_runs(sentences, length):
    assert run_length(tagged(*sentences)) == length


def test_long_spans_get_a_stronger_penalty_and_rare_tags_more_weight(monkeypatch):
    asked, objective = [], context.word_objective
    monkeypatch.setattr(context, "word_objective", lambda *a: asked.append(a[2:]) or objective(*a))
    training = Training(None, Scorer("ab"), np.random.default_rng(0))
    for tags in ("0001000", "0" * 19 + "1" * 9):
        AdaptiveCrf(l2_per_word=0.5, boost=20).fit(tagged(tags), training)
    (_, for_names), (weights, for_clauses) = asked
    assert (for_names, for_clauses, list(weights)) == (0.5, 4.5, [2, 3])
