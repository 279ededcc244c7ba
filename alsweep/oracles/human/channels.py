"""The ways by which items reach people and answers return."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from alsweep.core.corpus import Corpus
from alsweep.core.items import Item
from alsweep.oracles.human.inbox import Inbox
from alsweep.oracles.human.outbox import IMPORT, file_to_fill, write_batch
from alsweep.oracles.ledger import Ledger, pool_ids
from alsweep.oracles.opinions import SKIP


class Channel(Protocol):
    """Each step may be repeated, or cut short at any point, and no item goes out twice."""

    def receive(self, inbox: Inbox) -> None:
        """What has come by other means than a file in the folder, since those are always read."""

    def deliver(self, ledger: Ledger) -> None:
        """Send the items that lack an answer and have not reached people."""

    def directions(self, batch: int) -> list[str]:
        """How to answer, a line for each step."""


def items_of(keys: Sequence[str], corpus: Corpus) -> dict[str, Item]:
    """Those that are still in the pool."""
    ids = pool_ids(corpus)
    return {key: corpus.items[ids[key]] for key in keys if key in ids}


def how_to_fill(corpus: Corpus) -> str:
    if corpus.task.labels_words:
        return (
            'Set each "label" to [[start, end, name], ...], or to [] for no span; the names are '
            f"{', '.join(corpus.kinds)}."
        )
    which = "one of" if corpus.task.one_label else "none, or all that apply with ; between them"
    return f"In its column 'label', write {which}: {', '.join(corpus.labels)}."


@dataclass(frozen=True)
class Files:
    corpus: Corpus
    folder: Path

    def receive(self, inbox: Inbox) -> None:
        pass

    def deliver(self, ledger: Ledger) -> None:
        for number, batch in enumerate(ledger.batches, start=1):
            first, second = self._files(number)
            if not (items := items_of([k for k in batch if k not in ledger.answers], self.corpus)):
                continue
            if first.exists():  # a file that people may have worked in is never written again
                continue
            shared = {key: item for key, item in items.items() if key in ledger.for_two}
            if shared and not second.exists():
                write_batch(second, shared, ledger.suggestions, self.corpus)
            write_batch(first, items, ledger.suggestions, self.corpus)

    def directions(self, batch: int) -> list[str]:
        first, second = self._files(batch)
        lines = [f"Open {first}", how_to_fill(self.corpus)]
        if self.corpus.task.labels_words:
            lines.append(
                f"Or give doccano or Label Studio its file from {self.folder / IMPORT}, "
                "and save the export beside the batch."
            )
        if second.exists():
            lines.append(f"Give {second.name} to another person. The work does not wait for it.")
        return [
            *lines,
            f"Write {SKIP} for an item that cannot be labelled.",
        ]

    def _files(self, batch: int) -> list[Path]:
        names = (f"batch-{batch:03d}", f"batch-{batch:03d}-second")
        return [file_to_fill(self.folder, name, self.corpus) for name in names]
