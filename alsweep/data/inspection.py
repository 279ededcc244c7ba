"""What was read, for programs and for people."""

from collections import Counter
from collections.abc import Mapping
from itertools import combinations
from typing import Any

from alsweep.core.corpus import SPLITS, Corpus
from alsweep.core.spans import spans_of

_LABELS_SHOWN = 12
_TOLERATED_REPEATS = 0.05


def describe(corpus: Corpus) -> dict[str, Any]:
    """The JSON of `alsweep data inspect --json`. Labels count words in tagging, else documents."""
    counts = corpus.label_counts(corpus.items)
    lengths, spans = corpus.texts.lengths, _span_count(corpus)
    return {
        "task": corpus.task,
        "items": dict(corpus.sizes),
        "labels": {label: counts[label] for label in corpus.labels},
        "label_names": dict(zip(corpus.labels, corpus.plain_labels, strict=True)),
        "read": _read(corpus, spans),
        "passed_over": dict(corpus.passed_over),
        "spans": spans,
        "skipped": sum(corpus.skipped.values()),
        "skipped_by_reason": dict(corpus.skipped),
        "labels_by_split": {
            split: dict(sorted(corpus.label_counts(corpus.splits.get(split, ())).items()))
            for split in SPLITS
        },
        "unlabelled": sum(item.labels is None for item in corpus.items),
        "topics": dict(sorted(Counter(item.topic for item in corpus.items if item.topic).items())),
        "words": {"total": int(lengths.sum()), "longest": int(lengths.max(initial=0))},
        "opinions": sum(len(item.opinions) for item in corpus.items),
        "notes": list(corpus.notes),
        "warnings": warnings_of(corpus),
        "fingerprint": corpus.fingerprint,
    }


def summary_lines(corpus: Corpus) -> list[str]:
    sizes = {split: size for split, size in corpus.sizes.items() if size}
    spans = _span_count(corpus)
    lines = [*corpus.notes, f"Read in all: {_listed(_read(corpus, spans))}"]
    lines.append(f"{len(corpus.items):,} {corpus.task.items}: {_listed(sizes)}")
    if not corpus.pool_is_labelled:
        lines[-1] += "; the pool has no labels yet"

    counts = corpus.label_counts(corpus.items)
    commonest = sorted(corpus.labels, key=lambda label: -counts[label])[:_LABELS_SHOWN]
    shown = _listed({label: counts[label] for label in commonest})
    hidden = len(corpus.labels) - len(commonest)
    more = f", and {hidden} more" if hidden else ""
    lines.append(f"{'Words' if corpus.task.labels_words else 'Documents'} by label: {shown}{more}")
    if corpus.has_spans:
        lines.append(f"Spans kept: {spans:,}")

    return lines + flaws_of(corpus)


def flaws_of(corpus: Corpus) -> list[str]:
    """What was skipped or passed over, and the warnings, a line each."""
    lines = []
    for title, counts in (("Skipped", corpus.skipped), ("Passed over", corpus.passed_over)):
        if counts:
            lines.append(f"{title}: " + ", ".join(f"{n:,} {what}" for what, n in counts.items()))
    return lines + [f"Warning: {warning}" for warning in warnings_of(corpus)]


def warnings_of(corpus: Corpus) -> list[str]:
    """The reader's warnings, and what in the splits would bend the scores."""
    warnings = list(corpus.warnings)
    texts = {split: {item.text for item in corpus.splits.get(split, ())} for split in SPLITS}
    shared = {f"{a} and {b}": len(texts[a] & texts[b]) for a, b in combinations(SPLITS, 2)}
    if overlaps := [f"{count:,} in {pair}" for pair, count in shared.items() if count]:
        warnings.append(f"Some texts occur in two splits: {', '.join(overlaps)}.")
    if corpus.pool_is_labelled:
        in_pool = corpus.label_counts(corpus.splits["pool"])
        if absent := sorted(corpus.label_counts(corpus.items).keys() - in_pool.keys()):
            shown = ", ".join(absent[:_LABELS_SHOWN])
            warnings.append(f"No run can learn labels that the pool lacks: {shown}.")
    counts = {} if corpus.task.labels_words else corpus.label_counts(corpus.items)
    if lone := sorted(label for label, count in counts.items() if count == 1):
        shown = ", ".join(f"'{label}'" for label in lone[:3])
        warnings.append(f"{len(lone):,} label(s) occur only once and may be mistyped: {shown}.")
    answers = {(item.text, item.labels) for item in corpus.splits["pool"]}
    if (repeats := len(answers) - len(texts["pool"])) > len(answers) * _TOLERATED_REPEATS:
        warnings.append(
            f"{repeats:,} texts of the pool repeat with other labels. If a row is one of a "
            "document's labels, or one annotator's answer, give each document a single row."
        )
    return warnings


def _read(corpus: Corpus, spans: int) -> dict[str, int]:
    counts = {"rows": len(corpus.items) + sum(corpus.skipped.values())}
    counts |= {"spans": spans} if corpus.has_spans else {}
    return {**corpus.read, **{what: n for what, n in counts.items() if what not in corpus.read}}


def _span_count(corpus: Corpus) -> int:
    if not corpus.has_spans:
        return 0
    return sum(len(spans_of(item.labels or (), bio=True)) for item in corpus.items)


def _listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} ({count:,})" for name, count in counts.items())
