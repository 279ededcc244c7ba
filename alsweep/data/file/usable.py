"""Which items have labels to learn from and to be scored on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from alsweep.data.file.doubts import Doubts
from alsweep.data.file.labels import MAYBE_MISSING
from alsweep.data.file.raw_items import RawItem
from alsweep.data.file.spelling import likeness
from alsweep.data.formats.record import quoted

_PLACEHOLDERS = (*MAYBE_MISSING, "-1", "-100", "_")
_BY_CHANCE = 0.001


def usable(raw_items: Sequence[RawItem], skipped: Counter[str], doubts: Doubts) -> list[RawItem]:
    """Items need labels, unless they are in a pool that has none at all."""
    labelled = {raw.split for raw in raw_items if raw.item.labels}
    withheld = {split for split in ("dev", "test") if _is_withheld(raw_items, split, doubts)}
    kept = []
    for raw in raw_items:
        if raw.split == "pool" and "pool" not in labelled:
            kept.append(replace(raw, item=replace(raw.item, labels=None)))
        elif raw.item.labels is None or raw.split not in labelled:
            skipped["without a label"] += 1
        elif raw.split in withheld:
            skipped["with withheld labels"] += 1
        else:
            kept.append(raw)
            if not raw.item.labels:
                doubts.add("Documents with an empty set of labels count as having none", raw.record)
    return kept


def _is_withheld(raw_items: Sequence[RawItem], split: str, doubts: Doubts) -> bool:
    """Whether one label fills the split, as it would hardly do by chance."""
    answers = [raw.item.labels for raw in raw_items if raw.split == split and raw.item.labels]
    used = {label for labels in answers for label in labels}
    if len(set(map(likeness, used))) != 1:
        return False
    label = min(used)
    placeholder = likeness(label) in _PLACEHOLDERS
    pool = [raw.item.labels for raw in raw_items if raw.split == "pool" and raw.item.labels]
    alike = [all(likeness(other) == likeness(label) for other in set(labels)) for labels in pool]
    chance = fmean(alike or [not placeholder]) ** len(answers)
    if chance > _BY_CHANCE or (len(answers) < 3 and not placeholder):
        return False
    doubts.remarks.append(
        f"Every label of the given {split} set is {quoted(label)}, so the true ones are taken "
        f"to be withheld. The set is left out, and data.{split} draws one from a labelled pool."
    )
    return True
