"""Where in a sentence the words are that a model quoted."""

from collections.abc import Sequence
from itertools import accumulate

from alsweep.core.items import Item


def sentence_of(item: Item) -> str:
    """As it was written, provided that it consists of just its words."""
    words = " ".join(item.tokens or ())
    return item.text if _squeezed(item.text) == _squeezed(words) else words


def places_of(quote: str, words: Sequence[str]) -> list[range]:
    """Each run of whole words that reads like the quote, from left to right.

    Spaces may differ, as they do around punctuation, unless some run has the very same ones.
    """
    wanted, pieces = _squeezed(quote), [_squeezed(word) for word in words]
    letters, bounds = "".join(pieces), [0, *accumulate(map(len, pieces))]
    word_at = {bound: number for number, bound in enumerate(bounds)}
    places = [
        range(word_at[start], word_at[end])
        for start in word_at
        if wanted and letters.startswith(wanted, start) and (end := start + len(wanted)) in word_at
    ]
    exact = [at for at in places if " ".join(words[at.start : at.stop]).split() == quote.split()]
    return exact or places


def _squeezed(text: str) -> str:
    return "".join(text.split())
