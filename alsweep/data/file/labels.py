"""One spelling for each label of a user's corpus, and a check that they are labels at all."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from alsweep.core.items import Labels
from alsweep.core.spans import OUTSIDE
from alsweep.core.tasks import Task
from alsweep.data.file.raw_items import RawItem
from alsweep.data.file.schemes import as_bio, bio_tags, marks_spans, parse_tag, prefixed
from alsweep.data.file.spelling import Vocabulary, kept_apart, plain_form
from alsweep.data.formats.limits import MAX_LABEL_CHARACTERS, MAX_LABELS
from alsweep.data.formats.names import tidy
from alsweep.data.formats.record import quoted
from alsweep.utils.errors import InputError, suggest

MAYBE_MISSING = ("na", "n/a", "#n/a", "nan", "null", "?", "-")
_MERGES_SHOWN = 5


class Labelled(NamedTuple):
    raw_items: list[RawItem]
    declared: list[str]
    warnings: list[str]


def settle_labels(
    raw_items: Sequence[RawItem], task: Task, declared: Sequence[str], plain_tags: bool
) -> Labelled:
    counts = Counter(
        label for raw_item in raw_items for labels in _views(raw_item) for label in labels
    )
    declared = kept_apart(declared)
    _refuse_non_labels(raw_items, counts, task, declared)
    written = {label: label for label in counts}
    spans = False
    if task.labels_words:
        written = _name_numbers(written, declared)
        spans = not plain_tags and (not written or marks_spans(set(map(tidy, written.values()))))

    # A label is a prefix, empty unless it is a span tag, and a name, whose spelling is settled.
    parts = _parsed(raw_items, written) if spans else {raw: ("", n) for raw, n in written.items()}
    names = _span_types(declared) if spans else declared
    uses: Counter[str] = Counter()
    for raw, (_, name) in parts.items():
        uses[name] += counts[raw]
    vocabulary = Vocabulary(["", *names]) if names else Vocabulary.commonest(uses)
    spelling = {}
    for raw, (_, name) in parts.items():
        if len(matches := vocabulary.matches(name)) != 1:
            hint = suggest(name, matches or names)
            raise _error(raw_items, raw, f"the label {quoted(raw)} is not in data.labels. {hint}")
        spelling[name] = matches[0]
    settled = {raw: (prefix, spelling[name]) for raw, (prefix, name) in parts.items()}

    def respelled(labels: Labels) -> Labels:
        tags = [settled[label] for label in labels]
        if spans:
            return as_bio(tags)
        plain = tuple(name for _, name in tags)
        return plain if task.labels_words else tuple(sorted(set(plain)))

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
        list(_warnings(spelling, uses, task)),
    )


def labels_declared(declared: Sequence[str], *, as_spans: bool) -> list[str]:
    """Every label that `data.labels` stands for."""
    names = kept_apart(declared)
    return bio_tags(_span_types(names)) if as_spans else names


def _parsed(raw_items: Sequence[RawItem], tags: Mapping[str, str]) -> dict[str, tuple[str, str]]:
    turned = prefixed(set(map(tidy, tags.values())))
    parts = {}
    for raw, tag in tags.items():
        if (part := parse_tag(turned[tidy(tag)])) is None:
            advice = "Write O, B-TYPE or I-TYPE, or set data.plain_tags=true."
            raise _error(raw_items, raw, f"{quoted(raw)} is no span tag, as others are. {advice}")
        parts[raw] = part
    return parts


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
