"""The oracle that waits for people."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from alsweep.config.settings import NotInId
from alsweep.core.corpus import Corpus
from alsweep.core.desk import Desk
from alsweep.core.items import Item, Labels
from alsweep.core.preflight import Checked, Preflight
from alsweep.core.query import Query
from alsweep.oracles.base import AsksPeople, Waiting
from alsweep.oracles.human.inbox import read_answers
from alsweep.oracles.human.ledger import SKIP, Ledger, pool_keys
from alsweep.oracles.human.outbox import batch_file, shown_text, write_batch
from alsweep.utils.arrays import Ints
from alsweep.utils.errors import InputError


@dataclass(frozen=True)
class Human(AsksPeople, Checked):
    suggestions: Annotated[bool, NotInId()] = False
    folder: Annotated[Path | None, NotInId()] = None

    def check(self, preflight: Preflight) -> None:
        """A faulty answer is refused at once, before any model is loaded."""
        if preflight.sizes != (1.0,):
            raise InputError("People are shown whole items. Use budget=items or budget=tokens.")
        self._ledger(preflight.corpus, self._folder(preflight.folder))

    def pending(self, unasked: Ints, desk: Desk) -> list[int]:
        keys = pool_keys(desk.corpus)
        open_items = {keys[item]: int(item) for item in unasked}
        batches = Ledger.open(self._folder(desk.folder)).batches
        waiting = ([open_items[key] for key in batch if key in open_items] for batch in batches)
        return next(filter(None, waiting), [])

    def answer(self, queries: Sequence[Query], desk: Desk) -> Sequence[Labels | None]:
        corpus, folder = desk.corpus, self._folder(desk.folder)
        ledger, keys = self._ledger(corpus, folder), pool_keys(corpus)
        asked = {keys[query.item]: query.item for query in queries}
        if new := [key for key in asked if key not in ledger.texts]:
            ledger.batches.append(new)
            ledger.texts |= {key: _text(corpus.items[asked[key]]) for key in new}
        ledger.save()
        if not (missing := {key: item for key, item in asked.items() if key not in ledger.answers}):
            return [None if (said := ledger.answers[key]) == SKIP else said for key in asked]

        first = next(iter(missing))
        number = next(n for n, batch in enumerate(ledger.batches, start=1) if first in batch)
        file = batch_file(folder, number, corpus)
        if not file.exists():  # a file that people may have worked in is never written again
            suggested = (
                desk.suggest(list(missing.values())) if self.suggestions and desk.suggest else []
            )
            items = {key: corpus.items[item] for key, item in missing.items()}
            write_batch(file, items, dict(zip(missing, suggested, strict=False)), corpus)
        raise Waiting(_instructions(file, list(missing), len(asked), corpus))

    def _folder(self, sweep: Path) -> Path:
        return self.folder or sweep / "labels"

    def _ledger(self, corpus: Corpus, folder: Path) -> Ledger:
        """With what the files say now, which overrules what they said before."""
        ledger = Ledger.open(folder)
        items = dict(zip(pool_keys(corpus), corpus.splits["pool"], strict=True))
        ledger.answers |= read_answers(folder, ledger, items, corpus)
        for key in ledger.answers.keys() & items.keys():
            said, places = ledger.answers[key], len(items[key].tokens or "1")
            if said != SKIP and not corpus.task.is_answer(said, places, corpus.labels):
                raise InputError(
                    f"Item {key} was labelled {' '.join(said)}, which does not fit this task "
                    "and its labels. Restore data.labels, or label it anew in a file in "
                    f"{folder}."
                )
        return ledger


def _text(item: Item) -> str:
    return shown_text(item) if item.tokens else item.text


def _instructions(file: Path, missing: Sequence[str], total: int, corpus: Corpus) -> str:
    some = f" (such as {', '.join(missing[:3])})" if len(missing) < total else ""
    if not corpus.task.labels_words:
        which = "one of" if corpus.task.one_label else "none, or all that apply with ; between them"
        how = f"In its column 'label', write {which}: {', '.join(corpus.labels)}."
    else:
        how = (
            f'Set each "label" to [[start, end, name], ...], or to [] for no span; the names are '
            f"{', '.join(corpus.kinds)}.\n"
            "  Or give doccano or Label Studio its file from "
            f"{file.parent / 'import'}, and save the export beside the batch."
        )
    return (
        f"{len(missing)} of {total} items need a label{some}.\n  Open {file}\n  {how}\n"
        f"  Write {SKIP} for an item that cannot be labelled. Then repeat the command."
    )
