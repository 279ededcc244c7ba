"""The ways of writing spans as tags (IO, IOB1, BIO, BIOES, BILOU, BMES), read as BIO."""

import re
from collections.abc import Collection, Sequence

from alsweep.core.spans import OUTSIDE

_PREFIXED = re.compile(r"([BIESLUM]) ?[-_] ?(.+)", re.IGNORECASE)
_UNTYPED = "span"  # for files that mark spans with bare B, I and O


def parse_tag(tag: str) -> tuple[str, str] | None:
    """The prefix and the type of a span tag, or None if it is not one."""
    if tag.upper() == OUTSIDE:
        return OUTSIDE, ""
    if tag.upper() in ("B", "I", "E", "S"):
        return tag.upper(), _UNTYPED
    match = _PREFIXED.fullmatch(tag)
    return (match[1].upper(), match[2]) if match else None


def marks_spans(tags: Collection[str]) -> bool:
    """Whether most of these distinct tags are span tags. The rest are then mistakes."""
    inside = {tag for tag in tags if tag.upper() != OUTSIDE}
    prefixed = [tag for tag in inside if _PREFIXED.fullmatch(tag)]
    bare = {"B", "I"} <= inside <= {"B", "I", "E", "S"}
    return bare or 0 < len(inside) <= 2 * len(prefixed)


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
