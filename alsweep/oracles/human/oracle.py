"""The oracle that waits for people."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Annotated

from alsweep.config.settings import NotInId, Share
from alsweep.core.corpus import Corpus
from alsweep.core.desk import Desk
from alsweep.core.items import Labels
from alsweep.core.preflight import Checked, Preflight
from alsweep.core.query import Query
from alsweep.oracles.base import AsksPeople, Unreachable, Waiting
from alsweep.oracles.human.channels import Channel, Files, items_of
from alsweep.oracles.human.inbox import Inbox
from alsweep.oracles.human.messages import change_lines, what_to_do
from alsweep.oracles.human.outbox import REVIEW, shown_text
from alsweep.oracles.human.review import ReviewFile, review_of
from alsweep.oracles.ledger import KEPT, Ledger, Suspicion, pool_keys
from alsweep.oracles.opinions import SKIP, Doubt, Review
from alsweep.utils.arrays import Ints
from alsweep.utils.errors import InputError
from alsweep.utils.files import lock

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Human(AsksPeople, Checked):
    suggestions: Annotated[bool, NotInId()] = False
    folder: Annotated[Path | None, NotInId()] = None
    overlap: Annotated[Share, NotInId()] = 0.0

    def channel(self, corpus: Corpus, folder: Path) -> Channel:
        return Files(corpus, folder)

    def check(self, preflight: Preflight) -> None:
        """A faulty answer is refused at once, before any model is loaded."""
        if preflight.sizes != (1.0,):
            raise InputError("People are shown whole items. Use budget=items or budget=tokens.")
        self.preview(preflight.corpus, preflight.folder)

    def ledger(self, folder: Path) -> Ledger:
        return Ledger.open(self._labels(folder))

    def preview(self, corpus: Corpus, folder: Path) -> Ledger:
        ledger = self.ledger(folder)
        _read_files(Inbox(ledger, corpus), self._labels(folder))
        return ledger

    def collect(self, corpus: Corpus, folder: Path) -> Ledger:
        return self._exchange(corpus, folder, self.channel(corpus, self._labels(folder)))

    def review(self, corpus: Corpus, folder: Path, suspects: Sequence[Doubt]) -> Review:
        keys = pool_keys(corpus)
        with self._updating(corpus, folder) as ledger:
            ledger.suspects = {
                keys[s.item]: Suspicion(s.label, s.why, s.suggestion) for s in suspects
            }
        return review_of(ledger, corpus, self._labels(folder))

    def pending(self, unasked: Ints, desk: Desk) -> list[int]:
        keys = pool_keys(desk.corpus)
        open_items = {keys[item]: int(item) for item in unasked}
        batches = self.ledger(desk.folder).batches
        waiting = ([open_items[key] for key in batch if key in open_items] for batch in batches)
        return next(filter(None, waiting), [])

    def answer(self, queries: Sequence[Query], desk: Desk) -> Sequence[Labels | None]:
        corpus, labels = desk.corpus, self._labels(desk.folder)
        asked = {pool_keys(corpus)[query.item]: query.item for query in queries}
        with self._updating(corpus, desk.folder) as ledger:
            self._enter_batch(ledger, asked, desk)  # from now on, each `collect` tries to send it
        if asked.keys() - ledger.answers.keys():
            channel = self.channel(corpus, labels)
            try:
                ledger = self._exchange(corpus, desk.folder, channel)
            except Unreachable as error:
                raise Waiting(str(error)) from error
            if asked.keys() - ledger.answers.keys():
                review = review_of(ledger, corpus, labels)
                raise Waiting(what_to_do(list(asked), ledger, channel, review))
        for key, item in asked.items():
            for judgement in ledger.judgements(key):
                desk.sign(item, judgement)
        return [None if (said := ledger.answers[key]) == SKIP else said for key in asked]

    def _labels(self, sweep: Path) -> Path:
        return self.folder or sweep / "labels"

    def _exchange(self, corpus: Corpus, sweep: Path, channel: Channel) -> Ledger:
        with self._updating(corpus, sweep, channel) as ledger:
            return ledger

    @contextmanager
    def _updating(
        self, corpus: Corpus, sweep: Path, channel: Channel | None = None
    ) -> Iterator[Ledger]:
        """The ledger with all that has arrived. It is saved before anything goes out."""
        labels = self._labels(sweep)
        with lock(labels / KEPT / ".lock"):
            inbox = Inbox(ledger := Ledger.open(labels), corpus)
            shown, review_file = len(ledger.changes), ReviewFile.as_it_is(labels, corpus)
            if channel:
                channel.receive(inbox)
            _read_files(inbox, labels)
            yield ledger
            review = review_of(ledger, corpus, labels)
            if review_file.is_edited_in_vain(review, corpus):
                ledger.notes.append(f"{review.file} was saved with no decision under 'label'.")
            ledger.save()
            for line in change_lines(ledger.changes[shown:], corpus):
                log.info(line)
            review_file.update(review, corpus)
            if channel:
                channel.deliver(ledger)

    def _enter_batch(self, ledger: Ledger, asked: dict[str, int], desk: Desk) -> None:
        sent = set(chain(*ledger.batches))
        if not (new := [key for key in asked if key not in sent]):
            return
        ledger.batches.append(new)
        ledger.texts |= {key: shown_text(i) for key, i in items_of(new, desk.corpus).items()}
        unanswered = [key for key in new if key not in ledger.answers]
        # Rounded over all batches so far, so that a small share holds for small batches too.
        count = round(self.overlap * (len(sent) + len(new))) - round(self.overlap * len(sent))
        drawn = sorted(unanswered, key=lambda key: desk.rng(asked[key], "overlap").random())
        ledger.for_two += drawn[:count]
        # People tend to accept a suggestion, which on an audit item would flatter the estimate.
        helped = [key for key in unanswered if not desk.is_audit(asked[key])]
        if self.suggestions and desk.suggest and helped:
            suggested = zip(helped, desk.suggest([asked[key] for key in helped]), strict=True)
            ledger.suggestions |= {key: labels for key, labels in suggested if labels is not None}


def _read_files(inbox: Inbox, labels: Path) -> None:
    ledger, corpus = inbox.ledger, inbox.corpus
    ledger.notes.clear()
    inbox.read_folder(labels)
    inbox.read_folder(labels / REVIEW, is_final=True)
    for key, item in items_of(list(ledger.answers), corpus).items():
        said, places = ledger.answers[key], len(item.tokens or "1")
        if said != SKIP and not corpus.task.is_answer(said, places, corpus.labels):
            raise InputError(
                f"Item {key} was labelled {' '.join(said)}, which does not fit this task and its "
                f"labels. Restore data.labels, or label it anew in a file in {labels / REVIEW}."
            )
