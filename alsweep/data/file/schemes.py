"""The schemes of span tags (IO, IOB1, IOE, BIO, BIOES, BILOU, BMES, BMEWO), read as BIO."""

import re
from collections.abc import Collection, Sequence

from alsweep.core.spans import OUTSIDE

_PREFIXED = re.compile(r"([BIESLUMW]) ?[-_:] ?(.+)", re.IGNORECASE)
_SUFFIXED = re.compile(r"(.+)[-_]([BIESLUMW])")
_UNTYPED = "span"  # for files that mark spans with bare B, I and O


def parse_tag(tag: str) -> tuple[str, str] | None:
    """The prefix and the type of a span tag, or None if it is not one."""
    if tag.upper() == OUTSIDE:
        return OUTSIDE, ""
    if tag.upper() in ("B", "I", "E", "S"):
        return tag.upper(), _UNTYPED
    match = _PREFIXED.fullmatch(tag)
    return (match[1].upper(), match[2]) if match else None


def prefixed(tags: Collection[str]) -> dict[str, str]:
    """Each tag as B-PER, where all are written as PER-B; otherwise as it is."""
    inside = {tag: _SUFFIXED.fullmatch(tag) for tag in tags if tag.upper() != OUTSIDE}
    turned = {tag: f"{match[2]}-{match[1]}" for tag, match in inside.items() if match}
    whole = len(turned) == len(inside) and any(tag[0] == "B" for tag in turned.values())
    unturned = not whole or all(map(_PREFIXED.fullmatch, inside))
    return {tag: tag if unturned else turned.get(tag, tag) for tag in tags}


def marks_spans(tags: Collection[str]) -> bool:
    """Whether most of these distinct tags are span tags. The rest are then mistakes."""
    inside = {tag for tag in prefixed(tags).values() if tag.upper() != OUTSIDE}
    marked = [tag for tag in inside if _PREFIXED.fullmatch(tag)]
    bare = {"B", "I"} <= inside <= {"B", "I", "E", "S"}
    return bare or 0 < len(inside) <= 2 * len(marked)


def as_bio(tags: Sequence[tuple[str, str]]) -> tuple[str, ...]:
    """From each word's prefix and type."""
    bio = []
    still_open = None
    for prefix, kind in tags:
        continues = prefix in "IMEL" and kind == still_open
        bio.append(OUTSIDE if prefix == OUTSIDE else f"{'I' if continues else 'B'}-{kind}")
        still_open = kind if prefix in "BIM" else None
    return tuple(bio)


def bio_tags(kinds: Collection[str]) -> list[str]:
    return [OUTSIDE, *(f"{prefix}-{kind}" for kind in kinds for prefix in "BI")]
