"""Numbers and lists as they appear in prose and in tables."""

import re
from collections.abc import Collection, Iterable
from itertools import groupby


def points(fraction: float, sign: str = "") -> str:
    """A score, or a difference of scores, in hundredths. A small one keeps its sign."""
    decimals = 2 if 0 < abs(fraction) < 0.0005 else 1
    return f"{100 * fraction:{sign}.{decimals}f}"


def amount(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(words: Iterable[str], limit: int = 4) -> str:
    shown = list(words)
    if len(shown) > limit:
        shown[limit - 1 :] = [f"{len(shown) - limit + 1} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def seed_list(seeds: Collection[int]) -> str:
    return f"{'seed' if len(seeds) == 1 else 'seeds'} {seed_ranges(seeds)}"


def seed_ranges(seeds: Iterable[int]) -> str:
    """As on the command line: `0-2,7`."""
    parts = []
    for _, members in groupby(enumerate(sorted(seeds)), key=lambda member: member[1] - member[0]):
        first, *rest = (seed for _, seed in members)
        parts.append(f"{first}-{rest[-1]}" if rest else str(first))
    return ",".join(parts)


def without_passwords(text: str) -> str:
    return re.sub(r"(://[^/:@\s]*):[^/\s]*@", r"\1:***@", text)
