"""One spelling for each label of a user's corpus, and a check that they are labels at all."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from alsweep.core.items import Labels
from alsweep.core.spans import OUTSIDE
from alsweep.core.tasks import Task
from alsweep.data.file.raw_items import RawItem
from alsweep.data.file.schemes import as_bio, bio_tags, marks_spans, parse_tag
from alsweep.data.formats.limits import MAX_LABEL_CHARACTERS, MAX_LABELS
from alsweep.data.formats.names import tidy
from alsweep.data.formats.record import quoted
from alsweep.utils.errors import InputError, suggest

_WHOLE_NUMBER = re.compile(r"\+?(-?\d+)(?:\.0+|,00?)?(?:E\+0+)?", re.IGNORECASE)
_FULL_STOP = re.compile(r"(?<=\w)\.$")
_MAYBE_MISSING = ("na", "n/a", "#n/a", "nan", "null", "?", "-")


class Labelled(NamedTuple):
    raw_items: list[RawItem]
    declared: list[str]
    warnings: list[str]


def settle_labels(
    raw_items: Sequence[RawItem], task: Task, declared: Sequence[str], *, plain_tags: bool
) -> Labelled:
    counts = Counter(
        label for raw_item in raw_items for labels in _views(raw_item) for label in labels
    )
    written = {label: plain_form(label) for label in counts}
    declared = [plain_form(label) for label in declared]
    _refuse_non_labels(raw_items, counts, task, declared)
    spans = False
    if task.labels_words:
        written = _name_numbers(written, declared)
        spans = not plain_tags and (not written or marks_spans(set(written.values())))

    # A label is a prefix, empty unless it is a span tag, and a name, whose spelling is settled.
    parts = {raw: parse_tag(label) if spans else ("", label) for raw, label in written.items()}
    names = _span_types(declared) if spans else declared
    uses: Counter[str] = Counter()
    for raw, part in parts.items():
        if part is None:
            advice = "Write O, B-TYPE or I-TYPE, or set data.plain_tags=true."
            raise _error(
                raw_items, raw, f"{quoted(raw)} is no span tag, as the others are. {advice}"
            )
        uses[part[1]] += counts[raw]
    spelling = _spellings(uses, names)
    settled = {}
    for raw, (prefix, name) in ((raw, part) for raw, part in parts.items() if part):
        if names and name and spelling[name] not in names:
            hint = suggest(name, names)
            raise _error(raw_items, raw, f"the label {quoted(raw)} is not in data.labels. {hint}")
        settled[raw] = (prefix, spelling[name])

    def respelled(labels: Labels) -> Labels:
        tags = [settled[label] for label in labels]
        return as_bio(tags) if spans else tuple(name for _, name in tags)

    items = (
        replace(
            raw_item.item,
            labels=raw_item.item.labels and respelled(raw_item.item.labels),
            opinions=tuple(map(respelled, raw_item.item.opinions)),
        )
        for raw_item in raw_items
    )
    return Labelled(
        [replace(raw_item, item=item) for raw_item, item in zip(raw_items, items, strict=True)],
        bio_tags(names) if spans and names else names,
        list(_warnings(spelling, task)),
    )


def plain_form(label: str) -> str:
    """Without stray spaces, and with 1.0 as 1."""
    label = tidy(label)
    return match[1] if (match := _WHOLE_NUMBER.fullmatch(label)) else label


def _views(raw_item: RawItem) -> tuple[Labels, ...]:
    return (raw_item.item.labels or (), *raw_item.item.opinions)


def _error(raw_items: Sequence[RawItem], label: str, message: str) -> InputError:
    """An error at the first use of a label."""
    raw_item, labels = next((d, view) for d in raw_items for view in _views(d) if label in view)
    return raw_item.record.error(message, labels.index(label))


def _refuse_non_labels(
    raw_items: Sequence[RawItem], counts: Counter[str], task: Task, declared: Sequence[str]
) -> None:
    advice = "If these are ids or free text, set data.label_column to the column of labels."
    for label in counts:
        if len(label) > MAX_LABEL_CHARACTERS:
            limit = f"the limit of {MAX_LABEL_CHARACTERS} characters"
            raise _error(raw_items, label, f"the label {quoted(label)} is over {limit}. {advice}")
    distinct = len(declared) or len({plain_form(label).casefold() for label in counts})
    path = raw_items[0].record.path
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


def _name_numbers(written: dict[str, str], declared: Sequence[str]) -> dict[str, str]:
    """Tags stored as 0, 1, 2, as Hugging Face does, are places in the declared list."""
    names = {str(number): name for number, name in enumerate(declared)}
    numbered = set(written.values()) <= names.keys() and not any(map(str.isdecimal, declared))
    return {raw: names[label] for raw, label in written.items()} if numbered else written


def _span_types(declared: Sequence[str]) -> list[str]:
    """Whether declared as PER or as O, B-PER, I-PER."""
    tags = [parse_tag(label) if marks_spans(declared) else None for label in declared]
    kinds = (tag[1] if tag else label for tag, label in zip(tags, declared, strict=True))
    return [kind for kind in dict.fromkeys(kinds) if kind not in ("", OUTSIDE)]


def _spellings(uses: Counter[str], declared: Sequence[str]) -> dict[str, str]:
    """Names that are alike become the declared one, or else the commonest."""
    best: dict[str, str] = {}
    for name in [*declared, *sorted(uses, key=lambda name: (uses[name], name), reverse=True)]:
        best.setdefault(_likeness(name), name)
    return {name: name if name in declared else best[_likeness(name)] for name in uses}


def _likeness(name: str) -> str:
    return _FULL_STOP.sub("", name.casefold())


def _warnings(spelling: Mapping[str, str], task: Task) -> Iterator[str]:
    if merged := [f"'{name}' as '{best}'" for name, best in spelling.items() if name != best]:
        yield f"Labels spelled in two ways count as one, such as {', '.join(merged[:3])}."
    if task.labels_words and spelling and all(map(str.isdecimal, spelling)):
        yield "The tags are numbers, so no spans are scored. Name them in order in data.labels."
    for label in sorted(set(spelling.values())):
        if not task.labels_words and label.casefold() in _MAYBE_MISSING:
            yield f"'{label}' counts as a class. If it means no label, leave it blank."
