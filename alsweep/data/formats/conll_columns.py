"""Which of a CoNLL file's nameless columns hold the words and the tags."""

import re
from collections.abc import Sequence
from statistics import fmean
from typing import TypeAlias

SPAN_TAG = re.compile(r"O|[BIESLUMW][-_:]\S+|\S+[-_][BIES]", re.IGNORECASE)

_Sentence: TypeAlias = Sequence[Sequence[str]]  # the cells of each word
_PHRASES = {"NP", "VP", "NC", "NX"}  # any scheme of chunks has one of these
_PLACE = re.compile(r"\d+(-\d+)?")


def holds_span_tags(cells: Sequence[str]) -> bool:
    tags = set(filter(SPAN_TAG.fullmatch, set(cells)))
    return fmean(cell in tags for cell in cells) > 0.6


def name_columns(sentences: Sequence[_Sentence]) -> tuple[list[str], str]:
    """Their names, and what to tell the user. Rival columns of tags get names that are alike."""
    columns = list(zip(*(cells for rows in sentences for cells in rows), strict=True))
    names = [str(number) for number in range(1, len(columns) + 1)]
    spans = [index for index, cells in enumerate(columns) if holds_span_tags(cells)]
    free = [i for i in range(len(columns)) if i not in spans and not _holds_places(sentences, i)]
    words = next((i for i in free if not _holds_parts_of_speech(columns, i, free)), 0)
    names[words] = "tokens"
    spans = [index for index in spans if index != words]
    last = [index for index in range(len(columns)) if index > words or index in free[:1]]
    if not (tags := _entity_columns(columns, spans) or [i for i in last if i != words][-1:]):
        return names, ""
    outer = [a for a in tags if all(_nests(columns[b], columns[a]) for b in tags if b != a)]
    if not outer:
        return [f"column{n}_tags" if i in tags else n for i, n in enumerate(names)], ""
    names[outer[0]] = "tags"
    remark = f", tags in column {outer[0] + 1}" if len(columns) > 2 else ""
    nested = (f", not the nested ones in column {i + 1}" for i in tags if i != outer[0])
    return names, remark + "".join(nested)


def _holds_places(sentences: Sequence[_Sentence], index: int) -> bool:
    """Before the words may stand their numbers or offsets, or the name of the document."""
    numbers = all(_PLACE.fullmatch(cells[index]) for rows in sentences for cells in rows)
    alike = all(cells[index] == rows[0][index] for rows in sentences for cells in rows)
    return len(sentences[0][0]) > 2 and (numbers or (alike and max(map(len, sentences)) > 2))


def _holds_parts_of_speech(columns: Sequence[Sequence[str]], index: int, free: list[int]) -> bool:
    """Whether it has a few values in capitals, beside a column of many more."""
    values = set(columns[index])
    capitals = "".join(values).isupper() and all(map(str.isascii, values))
    return capitals and any(len(set(columns[other])) > 2 * len(values) for other in free)


def _entity_columns(columns: Sequence[Sequence[str]], spans: list[int]) -> list[int]:
    """Of the columns of span tags. Chunks, or no spans at all, count only if there is no other."""
    kinds = {i: {tag[2:] for tag in set(columns[i])} - {""} for i in spans}
    chunks = [i for i in spans if kinds[i] & _PHRASES]
    others = [i for i in spans if i not in chunks]
    return [i for i in others if kinds[i]] or (others or chunks)[-1:]


def _nests(inner: Sequence[str], outer: Sequence[str]) -> bool:
    """Whether its spans are far fewer than the other's, and lie within those."""
    around = [tag for own, tag in zip(inner, outer, strict=True) if own != "O"]
    fewer = len(around) <= (len(outer) - outer.count("O")) / 2
    return fewer and around.count("O") <= len(around) / 20
