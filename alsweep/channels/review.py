"""The labels that someone should look at again, and the file in which they can decide."""

import hashlib
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from typing import NamedTuple

from alsweep.channels.batch_files import file_to_fill, form_to_fill
from alsweep.channels.marks import as_cell, in_words
from alsweep.channels.returned_files import KEPT, REVIEW, checksum_of
from alsweep.core.scheme import Marks
from alsweep.storage.history import Entry
from alsweep.storage.store import Store, Text
from alsweep.utils.files import write_atomically

_DOUBTED = "The model, fitted without this item, would label it otherwise"


class Doubt(NamedTuple):
    item: int
    label: Marks | None  # the one that it has now
    suggestion: Marks | None = None  # the model's
    opinions: tuple[Entry, ...] = ()  # where people disagree

    def why(self, text: Text) -> str:
        stances = (
            f"{o.details.get('file', o.by)}: {o.details.get('problem') or in_words(o.marks, text)}"
            for o in self.opinions
        )
        return " | ".join(stances) or _DOUBTED


def set_models_doubts(store: Store, doubts: Iterable[Doubt]) -> None:
    """Replace the stored list of labels that the model doubts, likeliest mistake first."""
    keyed = store.scheme.keyed
    store.set_fact(
        "doubts", [(d.item, keyed(d.label or ()), keyed(d.suggestion or ())) for d in doubts]
    )


def doubts_in(store: Store) -> list[Doubt]:
    """Disagreements first. The model's doubt ends once the label is reviewed or has changed."""
    history, named = store.history, store.scheme.named
    doubts = {
        item: Doubt(item, answer.marks, opinions=tuple(opinions))
        for item, answer in history.answers.items()
        if (opinions := history.in_dispute(item))
    }
    for item, label, suggestion in store.fact("doubts", []):
        answer = history.answers.get(item)
        if (
            answer
            and answer.role != "reviewer"
            and named(suggestion) != answer.marks == named(label)
        ):
            doubts.setdefault(item, Doubt(item, answer.marks, named(suggestion)))
    return list(doubts.values())


def review_file(store: Store, folder: Path) -> Path:
    return file_to_fill(folder / REVIEW, "review", store.scheme)


def update_review_file(store: Store, folder: Path) -> str | None:
    """Write it anew, with care for what people did in it. Gives a note if that was in vain."""
    file = review_file(store, folder)
    source, found = file.relative_to(folder).as_posix(), checksum_of(file)
    ours, read = store.fact("review_written"), store.fact("files_read", {})
    if found not in ("", ours, read.get(source, [None])[0]):
        return None  # it was saved just now, and has to be read first
    content, is_edited = _form(store).encode(), found not in ("", ours)
    new = hashlib.sha256(content).hexdigest() if content else ""
    if (
        is_edited
        and new == ours
        and not store.value("SELECT 1 FROM cells WHERE source = ?", source)
    ):
        return f"{file} was saved with no decision under 'label'."
    if new == found:
        return None
    if is_edited:  # with whatever notes were made in it
        names = (folder / KEPT / f"reviewed-{number:03d}{file.suffix}" for number in count(1))
        (folder / KEPT).mkdir(exist_ok=True)
        file.rename(next(name for name in names if not name.exists()))
    with store.transaction():
        store.sql("DELETE FROM cells WHERE source = ?", source)
        store.set_fact("review_written", new)
        store.set_fact("files_read", read | {source: [new, []]})
    if content:
        write_atomically(file, content)
    else:
        file.unlink(missing_ok=True)
    return None


def _form(store: Store) -> str:
    if not (doubts := doubts_in(store)):
        return ""
    scheme = store.scheme
    return form_to_fill(
        store,
        [doubt.item for doubt in doubts],
        current={d.item: as_cell(d.label, scheme) for d in doubts if d.label is not None},
        suggestion={
            d.item: as_cell(d.suggestion, scheme) for d in doubts if d.suggestion is not None
        },
        why={d.item: d.why(store.text(d.item)) for d in doubts},
    )
