"""One spelling for each label of a user's corpus, and a check that they are labels at all."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from alsweep.core.items import Labels
from alsweep.core.spans import OUTSIDE, UNKNOWN_TAG
from alsweep.core.tasks import Task
from alsweep.data.file.schemes import as_bio, bio_tags, marks_spans, parse_tag, prefixed
from alsweep.data.formats.names import tidy
from alsweep.data.formats.record import MAX_LABEL_CHARACTERS, MAX_LABELS, quoted
from alsweep.utils.errors import InputError, suggest

MAYBE_MISSING = ("na", "n/a", "#n/a", "nan", "null", "?", "-")
_MERGES_SHOWN = 5
_WHOLE_NUMBER = re.compile(r"([+-]?\d+)(?:\.0+|,00?)?(?:E\+0+)?", re.IGNORECASE)
_FULL_STOP = re.compile(r"(?<=\w)\.$")


def whole_number(text: str) -> str | None:
    """1 for 1.0, as spreadsheets and pandas write it."""
    return match[1] if (match := _WHOLE_NUMBER.fullmatch(text)) else None


def plain_form(label: str) -> str:
    label = tidy(label)
    return whole_number(label) or label


def likeness(label: str) -> str:
    """The same for spellings that differ in case, spaces, a full stop or a number's form."""
    label = plain_form(label)
    return label.removeprefix("+") if whole_number(label) else _FULL_STOP.sub("", label.casefold())


def _kept_apart(declared: Sequence[str]) -> list[str]:
    """Declared labels, tidied unless that would merge any."""
    tidied = list(map(tidy, declared))
    return tidied if len(set(tidied)) == len(set(declared)) else list(declared)


class Vocabulary:
    """Known labels, found however they are spelled."""

    def __init__(self, labels: Iterable[str]) -> None:
        self._alike: dict[str, list[str]] = defaultdict(list)
        for label in dict.fromkeys(labels):
            self._alike[likeness(label)].append(label)

    def matches(self, label: str) -> list[str]:
        """The one that is spelled so, or else all that are alike."""
        alike = self._alike.get(likeness(label), [])
        return [known for known in (label.strip(), tidy(label)) if known in alike][:1] or alike

    @classmethod
    def commonest(cls, uses: Counter[str]) -> "Vocabulary":
        """The vocabulary with the most used spelling of each label."""
        plain: Counter[str] = Counter()
        for label, count in uses.items():
            plain[plain_form(label)] += count
        signed = {label for label in plain if whole_number(label) and label[0] == "+"}
        ranked = sorted(plain, key=lambda label: (label not in signed, plain[label], label))
        return cls({likeness(label): label for label in ranked}.values())


@dataclass(frozen=True)
class Spelling:
    """What each label of a corpus stands for. A span tag is a prefix and a name."""

    task: Task
    has_spans: bool
    names: Sequence[str]  # those declared, or else those found
    settled: Mapping[str, tuple[str, str]]  # the prefix, which may be empty, and the name
    warnings: Sequence[str]

    @classmethod
    def of(
        cls,
        counts: Counter[str],
        places: Mapping[str, str],
        task: Task,
        declared: Sequence[str],
        plain_tags: bool,
    ) -> "Spelling":
        """From how often each label occurs as it is written, and where first."""
        declared = _kept_apart(declared)
        written = {label: label for label in counts}
        spans = False
        if task.labels_words:
            written = _name_numbers(written, declared)
            tags = set(map(tidy, written.values()))
            spans = not plain_tags and (not tags or marks_spans(tags))
        parts = _parsed(written, places) if spans else {raw: ("", n) for raw, n in written.items()}
        names = _span_types(declared) if spans else declared
        uses: Counter[str] = Counter()
        for raw, (_, name) in parts.items():
            uses[name] += counts[raw]
        vocabulary = Vocabulary(["", *names]) if names else Vocabulary.commonest(uses)
        spelling = {}
        for raw, (_, name) in parts.items():
            if len(matches := vocabulary.matches(name)) != 1:
                problem = f"{places[raw]}: the label {quoted(raw)} is not in data.labels."
                raise InputError(f"{problem} {suggest(name, matches or names)}")
            spelling[name] = matches[0]
        settled = {raw: (prefix, spelling[name]) for raw, (prefix, name) in parts.items()}
        names = names or sorted(set(spelling.values()) - {""})
        return cls(task, spans, names, settled, list(_warnings(spelling, uses, task)))

    @property
    def labels(self) -> list[str]:
        return bio_tags(self.names) if self.has_spans and self.names else list(self.names)

    def respelled(self, labels: Labels) -> Labels:
        if UNKNOWN_TAG not in labels:
            return self._joined([self.settled[label] for label in labels])
        tags = self._joined([self.settled.get(label, (OUTSIDE, "")) for label in labels])
        return tuple(label and tag for label, tag in zip(labels, tags, strict=True))

    def guessed(self, labels: Labels) -> Labels | None:
        """A guess in the corpus's spelling, or None if it has a label that the corpus lacks."""
        tags = []
        for label in labels:
            prefix, name = (self.has_spans and parse_tag(tidy(label))) or ("", label)
            matches = self._vocabulary.matches(name)
            if len(matches) != 1 or (self.has_spans and not prefix):
                return None
            tags.append((prefix, matches[0]))
        return self._joined(tags)

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(["", *self.names] if self.has_spans else self.names)

    def _joined(self, tags: Sequence[tuple[str, str]]) -> Labels:
        if self.has_spans:
            return as_bio(tags)
        plain = tuple(name for _, name in tags)
        return plain if self.task.labels_words else tuple(sorted(set(plain)))


def labels_declared(declared: Sequence[str], *, as_spans: bool) -> list[str]:
    """Every label that `data.labels` stands for."""
    names = _kept_apart(declared)
    return bio_tags(_span_types(names)) if as_spans else names


def refuse_non_labels(
    path: Path, counts: Counter[str], places: Mapping[str, str], task: Task, declared: Sequence[str]
) -> None:
    advice = "If these are ids or free text, set data.label_column to the column of labels."
    for label in counts:
        if len(label) > MAX_LABEL_CHARACTERS:
            limit = f"the limit of {MAX_LABEL_CHARACTERS} characters"
            raise InputError(
                f"{places[label]}: the label {quoted(label)} is over {limit}. {advice}"
            )
    distinct = len(declared) or len({plain_form(label).casefold() for label in counts})
    if distinct > MAX_LABELS:
        raise InputError(f"{path}: {distinct:,} labels, and the limit is {MAX_LABELS:,}. {advice}")
    total = counts.total()
    few = 50 if task.labels_words else 10
    all_differ = not task.labels_words and distinct == total > 3
    if not declared and (all_differ or distinct > max(few, total / 2)):
        raise InputError(
            f"{path}: {distinct:,} of {total:,} labels differ, such as {quoted(next(iter(counts)))}"
            f". {advice} If they are labels, list them in data.labels."
        )


def _parsed(tags: Mapping[str, str], places: Mapping[str, str]) -> dict[str, tuple[str, str]]:
    turned = prefixed(set(map(tidy, tags.values())))
    parts = {}
    for raw, tag in tags.items():
        if (part := parse_tag(turned[tidy(tag)])) is None:
            advice = "Write O, B-TYPE or I-TYPE, or set data.plain_tags=true."
            raise InputError(
                f"{places[raw]}: {quoted(raw)} is no span tag, as others are. {advice}"
            )
        parts[raw] = part
    return parts


def _name_numbers(written: dict[str, str], declared: Sequence[str]) -> dict[str, str]:
    """Tags stored as 0, 1, 2, as Hugging Face does, are places in the declared list."""
    names = {str(number): name for number, name in enumerate(declared)}
    numbers = {raw: plain_form(raw) for raw in written}
    numbered = set(numbers.values()) <= names.keys() and not any(map(str.isdecimal, declared))
    return {raw: names[number] for raw, number in numbers.items()} if numbered else written


def _span_types(declared: Sequence[str]) -> list[str]:
    """Whether declared as PER or as O, B-PER, I-PER."""
    turned, spans = prefixed(declared), marks_spans(declared)
    tags = [parse_tag(turned[label]) if spans else None for label in declared]
    kinds = (tag[1] if tag else label for tag, label in zip(tags, declared, strict=True))
    return [kind for kind in dict.fromkeys(kinds) if kind not in ("", OUTSIDE)]


def _warnings(spelling: Mapping[str, str], uses: Counter[str], task: Task) -> Iterator[str]:
    spellings = defaultdict(set)
    for name, label in spelling.items():
        spellings[label].add(name.strip())
    if merged := [
        f"'{name}' as '{label}' ({uses[name]:,})"
        for name, label in spelling.items()
        if name.strip() != label and (len(spellings[label]) > 1 or plain_form(name) != label)
    ]:
        more = f", and {len(merged) - _MERGES_SHOWN} more" if len(merged) > _MERGES_SHOWN else ""
        yield (
            f"Labels spelled in two ways were merged: {', '.join(merged[:_MERGES_SHOWN])}{more}. "
            "To keep them apart, list each in data.labels."
        )
    labels = sorted(spellings)
    if task.labels_words and labels and all(map(str.isdecimal, labels)):
        yield "The tags are numbers, so no spans are scored. Name them in order in data.labels."
    for label in () if task.labels_words else labels:
        odd_one = label == "-1" and "2" in labels and "-2" not in labels
        if odd_one or label.casefold() in MAYBE_MISSING:
            yield f"'{label}' counts as a class. If it means no label, leave it blank."
