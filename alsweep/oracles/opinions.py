"""All that people have said about one item, and which label follows from it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import Literal, TypeAlias

from alsweep.core.items import Labels
from alsweep.core.judgements import UNNAMED

SKIP: Literal["skip"] = "skip"

Said: TypeAlias = Literal["skip"] | Labels

# What a file's name says besides whose it is: its batch, and that it is a copy.
_NO_NAME = re.compile(r"(batch|review)([\W_]?\d+)?|\(\d+\)|\bcopy( of| \d+)?\b", re.IGNORECASE)


@dataclass(frozen=True)
class Opinion:
    said: Said
    source: str = ""  # a file's name, or a server's; release 1 kept none
    by: str = ""  # the annotator, if the source names one
    time: datetime | None = None  # if the source says when
    is_final: bool = False  # a reviewer's, which overrules the annotators
    problem: str = ""  # why an answer could not be used, so that it counts as skipped

    @property
    def annotator(self) -> str:
        """A file that names nobody is one person's work: batch-002-ana.csv is ana's."""
        of_file = _NO_NAME.sub("", PurePosixPath(self.source).stem).strip(" -_.").casefold()
        return self.by or of_file or ("reviewer" if self.is_final else UNNAMED.by)

    def revises(self, earlier: "Opinion") -> bool:
        has_gained_a_name = not earlier.by and earlier.source in ("", self.source)
        return self.is_final == earlier.is_final and (
            self.annotator == earlier.annotator or has_gained_a_name
        )

    def is_news(self, history: Sequence["Opinion"]) -> bool:
        """Files are read again and again, and an old export may turn up after a newer one."""
        own = [earlier for earlier in history if self.revises(earlier)]
        if self.time and any(earlier.time and earlier.time > self.time for earlier in own):
            return False
        return [e for e in own if (e.source, e.by) == (self.source, self.by)][-1:] != [self]


@dataclass(frozen=True)
class Change:
    key: str
    old: Said
    new: Said
    by: str
    source: str


@dataclass(frozen=True)
class Doubt:
    """An item that someone should look at again."""

    item: int  # its corpus-wide id
    label: Labels | None  # the one that it has now
    why: str
    suggestion: Labels | None = None


@dataclass(frozen=True)
class Review:
    file: Path  # which exists only if there are doubts
    doubts: Sequence[Doubt]


def by_annotator(history: Sequence[Opinion]) -> list[list[Opinion]]:
    """Each annotator's opinions, the oldest first. Reviewers' are left out."""
    groups: list[list[Opinion]] = []
    for opinion in (opinion for opinion in history if not opinion.is_final):
        if own := next((group for group in groups if opinion.revises(group[-1])), None):
            own.append(opinion)
        else:
            groups.append([opinion])
    return groups


def current(history: Sequence[Opinion]) -> list[Opinion]:
    return [group[-1] for group in by_annotator(history)]


def prevailing(history: Sequence[Opinion]) -> Opinion:
    """The last reviewer's; else the majority's, and in a tie that of whoever answered first."""
    if finals := [opinion for opinion in history if opinion.is_final]:
        return finals[-1]
    opinions = current(history)
    votes: Counter[Said] = Counter(o.said for o in opinions if o.said != SKIP)
    return max(opinions, key=lambda opinion: votes[opinion.said])


def in_dispute(history: Sequence[Opinion]) -> list[Opinion]:
    """The opinions that a reviewer has yet to decide between. Mostly there are none."""
    reviewed = max((n + 1 for n, opinion in enumerate(history) if opinion.is_final), default=0)
    weighed = {(o.annotator, o.said, o.problem) for o in current(history[:reviewed])}
    fresh = [o for o in current(history) if (o.annotator, o.said, o.problem) not in weighed]
    opinions = [o for o in (*history[:reviewed][-1:], *fresh) if o.said != SKIP or o.problem]
    is_open = len({o.said for o in opinions}) > 1 or any(o.problem for o in opinions)
    return opinions if is_open else []
