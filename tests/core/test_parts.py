from hypothesis import given
from hypothesis import strategies as st

from alsweep.core.parts import disagree, overlaid
from alsweep.core.scheme import Scheme

SCHEME = Scheme("tagging", outside="O").with_labels("xy")
WORDS = ["w"] * 6
TEXT = " ".join(WORDS)
TAGS = st.tuples(*[st.sampled_from(["", "O", "x", "y"])] * len(WORDS))


def marks(tags):
    return SCHEME.marks_from(tags, TEXT, WORDS)


@given(TAGS)
def test_unknown_words_survive_being_stored_as_spans(tags):
    assert SCHEME.labels_from(marks(tags), TEXT, WORDS) == tags


@given(TAGS, TAGS)
def test_overlaying_never_gives_a_word_a_tag_that_nobody_gave_it(below, above):
    joined = SCHEME.labels_from(overlaid(marks(below), marks(above)), TEXT, WORDS)
    is_apart = not any(low and high for low, high in zip(below, above, strict=True))
    for low, high, tag in zip(below, above, joined, strict=True):
        is_cut = not high and low != "O" and not is_apart and tag == ""
        assert tag == (high or low) or is_cut
    if is_apart:
        assert not disagree(marks(below), marks(above))
    if any(low and high and low != high for low, high in zip(below, above, strict=True)):
        assert disagree(marks(below), marks(above))
