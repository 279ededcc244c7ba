"""The words of a text, in any script.

Where a script has no spaces, a word is one character as a reader sees it: a grapheme cluster, as
in Unicode's default segmentation. That needs no dictionary, so every machine counts alike.
"""

import unicodedata
from collections.abc import Collection, Iterator
from itertools import pairwise

import regex

_UNSPACED = (
    r"[\p{L}&&[\p{Ideographic}\p{Script_Extensions=Hiragana}\p{Script_Extensions=Katakana}"
    r"\p{Line_Break=Complex_Context}\p{Yi}\p{Javanese}\p{Balinese}]]"
)
_LETTER = rf"[[\p{{L}}\p{{N}}_]--{_UNSPACED}]"
_MARK = r"[[\p{Mn}\p{Mc}]--\p{Variation_Selector}]"  # such as the vowel signs of Hindi
_CHARACTER = rf"(?={_UNSPACED})\X"
_SPACE = r"\s\x1c-\x1f"  # as for str.split
_DIVIDERS = "\u0f0b\u1361"  # Tibetan and Ethiopic put these where others put spaces


def _compiled(pattern: str) -> regex.Pattern[str]:
    return regex.compile(pattern, regex.VERSION1)


_NEEDS_SEGMENTING = _compiled(f"[{_UNSPACED}{_DIVIDERS}]")
_WORD = _compiled(
    rf"{_CHARACTER}\p{{P}}*|[^{_SPACE}{_UNSPACED}{_DIVIDERS}]+[{_DIVIDERS}]*|[{_DIVIDERS}]+"
)
_RUN = rf"{_LETTER}(?:{_LETTER}|\p{{M}}|[\u200c\u200d](?={_LETTER}))*"
_TAGGABLE = _compiled(f"{_RUN}|{_CHARACTER}|[^{_SPACE}]")
_TOKEN = _compiled(f"{_RUN}(?:['’]{_RUN})*|{_CHARACTER}|[^{_SPACE}]")
_CLUSTER = _compiled(r"\X")
_TERM = _compiled(f"{_LETTER}[{_LETTER}{_MARK}]+|(?:({_CHARACTER}))+")


def normalised(text: str) -> str:
    """In one Unicode form, and with plain spaces."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ")


def words_of(text: str) -> list[str]:
    """What lengths, prefixes and prices count. Punctuation stays with its word."""
    if text.isascii() or not _NEEDS_SEGMENTING.search(text):
        return text.split()
    return _WORD.findall(text)


def first_words(text: str, count: int) -> str:
    """The beginning of the text, with single spaces where it has any."""
    end = 0
    for word in words_of(text)[:count]:
        end = text.index(word, end) + len(word)
    return " ".join(text[:end].split())


def token_places(text: str) -> Iterator[tuple[int, int]]:
    """Words and punctuation marks, each by itself. A word may have apostrophes inside."""
    return (match.span() for match in _TOKEN.finditer(text))


def taggable_places(text: str, cuts: Collection[int] = ()) -> Iterator[tuple[int, int]]:
    """As `token_places`, but split at apostrophes, so that "Apple" in "Apple's" can have a tag.

    A word is also cut at each offset in `cuts`, though never between a letter and its accent.
    """
    for token in _TAGGABLE.finditer(text):
        start, end = token.span()
        if cuts and any(at in cuts for at in range(start + 1, end)):
            starts = (cluster.start() for cluster in _CLUSTER.finditer(text, start, end))
            yield from pairwise([*(at for at in starts if at == start or at in cuts), end])
        else:
            yield start, end


def terms_of(text: str) -> list[str]:
    """For a bag of words: those of two letters or more; without spaces, characters and pairs."""
    terms = []
    for match in _TERM.finditer(text):
        characters = match.captures(1)
        terms += [*characters, *map("".join, pairwise(characters))] or [match[0]]
    return terms
