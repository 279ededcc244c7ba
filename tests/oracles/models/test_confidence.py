import math

import pytest

from alsweep.oracles.models.completions import Token, confidence_in


def token(text, chance, others=None):
    top = [token(*pair) for pair in ({text: chance} | others).items()] if others else None
    return Token(token=text, logprob=math.log(chance), top_logprobs=top)


def test_reasoning_and_layout_are_left_out_and_the_end_of_a_list_counts():
    chances = {'Is {"labels": []} it?': 0.1, '{"labels":': 0.1, ' ["': 0.5, 'a"': 0.5}
    chances |= {"\n ": 0.1, "]": 0.8, "}": 0.1, "<end>": 0.1}
    assert confidence_in([token(*pair) for pair in chances.items()], "labels", "ab") == 0.2


def test_a_label_is_weighed_against_other_labels_alone():
    tokens = [
        token('{"label": "', 0.1),
        token("card", 0.03, {"The": 0.9, "ca": 0.02, 'loan"}': 0.005, "lo": 0.005}),
        token(" lost", 0.4, {" late": 0.1, " game": 0.5}),
        token('"}', 0.1),
    ]
    confidence = confidence_in(tokens, "label", ["card lost", "card late", "loan"])
    assert confidence == pytest.approx(3 / 4 * 4 / 5)
