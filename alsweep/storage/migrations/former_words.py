"""How earlier releases cut texts into words, to which their stored tags belong."""

from bisect import bisect_right
from functools import lru_cache

import regex

from alsweep.core.corpus import Corpus
from alsweep.core.items import Item, Labels
from alsweep.core.spans import split_words, word_places
from alsweep.core.texts import Texts
from alsweep.core.words import normalised

_UNSPACED = (
    r"[\p{L}&&[\p{Ideographic}\p{scx=Hiragana}\p{scx=Katakana}"
    r"\p{Line_Break=Complex_Context}\p{Yi}\p{Javanese}\p{Balinese}]]"
)
_UNLIKE_ENGLISH = regex.compile(
    rf"[{_UNSPACED}\u0f0b\u1361[[\p{{Mn}}\p{{Mc}}]--\p{{Variation_Selector}}]]", regex.VERSION1
)


def key_of_words(texts: Texts) -> str:
    """The texts' key in a cluster map. It avoids the first release's for scripts it misread."""
    differs = not texts.tokens and any(_UNLIKE_ENGLISH.search(s) for s in texts.strings)
    return f"{texts.fingerprint} by script" if differs else texts.fingerprint


def former_words(item: Item) -> list[int]:
    """Where each word of a sentence began. An apostrophe between letters did not end one."""
    if item.text == " ".join(item.tokens or ()):  # as when its file gives the words
        return [start for start, _ in word_places(item.text, item.tokens or ())]
    return [word.start for word in split_words(item.text)]


def former_tokens(text: str) -> tuple[str, ...]:
    return tuple(normalised(word.label) for word in split_words(text))


def on_todays_words(item: Item, tags: Labels) -> Labels | None:
    """Each part of a former word takes that word's tag. None if these are not its tags."""
    if len(tags) != len(starts := former_words(item)):
        return None
    parts = []
    for start, _ in word_places(item.text, item.tokens or ()):
        word = bisect_right(starts, start) - 1
        goes_on = start > starts[word] and tags[word].startswith("B-")
        parts.append(f"I-{tags[word][2:]}" if goes_on else tags[word])
    return tuple(parts)


@lru_cache(maxsize=1)
def is_unlike_english(corpus: Corpus) -> bool:
    """Whether the first release, which knew only spaces, miscounted over 5% of the documents."""
    texts = () if corpus.task.labels_words else corpus.texts.strings
    unlike = sum(not text.isascii() and bool(_UNLIKE_ENGLISH.search(text)) for text in texts)
    return unlike > 0.05 * len(texts)
