"""`oracle=human` and `oracle=label_studio`: people, whose answers take time."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, ClassVar

from alsweep.config.fields import NotInId, Share
from alsweep.core.corpus import Corpus
from alsweep.core.desk import Desk
from alsweep.core.items import Labels
from alsweep.core.needs import Need
from alsweep.core.preflight import Checked, Preflight
from alsweep.core.query import Judgement, Query
from alsweep.core.scheme import Scheme, names_in
from alsweep.oracles.base import KeepsBatches, Waiting
from alsweep.storage.migrations.projects import take_in_ledger
from alsweep.storage.requests import Request, Requests
from alsweep.storage.store import Store, Text, texts_of
from alsweep.utils.arrays import Ints
from alsweep.utils.errors import InputError, Unreachable
from alsweep.utils.files import lock
from alsweep.utils.wording import counted, listed

if TYPE_CHECKING:
    from alsweep.channels.batch_files import Channel
    from alsweep.channels.exchange import Exchange


@dataclass(frozen=True)
class Human(KeepsBatches, Checked):
    """People who fill in batch files.

    A project hands the items out itself. An ordinary run keeps a store of its own, which belongs
    to no one run and knows items by their text. So it outlives `fresh=true` and other settings.
    """

    provides: ClassVar[tuple[Need, ...]] = (Need.PARTIAL,)  # in a project, on the screen

    suggestions: Annotated[bool, NotInId()] = False
    folder: Annotated[Path | None, NotInId()] = None
    overlap: Annotated[Share, NotInId()] = 0.0

    def channel(self, store: Store, folder: Path) -> "Channel":
        from alsweep.channels.batch_files import BatchFiles

        return BatchFiles(store, folder, self.suggestions)

    def batch_folder(self, sweep: Path) -> Path:
        return self.folder or sweep / "labels"

    def exchange(self, store: Store, sweep: Path) -> "Exchange":
        from alsweep.channels.exchange import Exchange

        folder = self.batch_folder(sweep)
        return Exchange(store, folder, self.channel(store, folder))

    def check(self, preflight: Preflight) -> None:
        if preflight.sizes != (1.0,):
            raise InputError("People are shown whole items. Use budget=items or budget=tokens.")

    def pending(self, unasked: Ints, desk: Desk) -> list[int]:
        if desk.deferred is not None:
            return []
        texts = _pool_texts(desk.corpus)
        open_items = {texts[item].digest: int(item) for item in unasked}
        batches: dict[int, list[int]] = {}
        sent = "SELECT batch, digest FROM requests JOIN items USING (item) WHERE batch NOT NULL"
        with self._store(desk.corpus, desk.folder) as store:
            for batch, digest in store.sql(f"{sent} ORDER BY rank"):
                if digest in open_items:
                    batches.setdefault(batch, []).append(open_items[digest])
        return batches[min(batches)] if batches else []

    def answer(self, queries: Sequence[Query], desk: Desk) -> Sequence[Labels | None]:
        if desk.deferred is not None:
            desk.deferred.update(query.item for query in queries)
            return [None] * len(queries)
        with self._store(desk.corpus, desk.folder) as store:
            asked = self._enter_batch(store, queries, desk)
            if asked.keys() - store.history.answers.keys():
                self._wait_for(list(asked), store, desk.folder)
            for item, own in asked.items():
                chosen = store.history.answers[item]
                for opinion in sorted(store.history.opinions(item), key=lambda o: o is chosen):
                    desk.sign(own, Judgement(opinion.by))
            return [_labels(store, item, desk.corpus) for item in asked]

    def latest_labels(self, corpus: Corpus, sweep: Path) -> dict[int, Labels | None]:
        """By corpus-wide id, with what the files say now. No server is asked."""
        with self._store(corpus, sweep) as store:
            Human(folder=self.folder).exchange(store, sweep).read_files()
            own = {text.digest: item for item, text in enumerate(_pool_texts(corpus))}
            digests = dict(store.sql("SELECT item, digest FROM items"))
            known = (item for item in store.history.answers if digests[item] in own)
            return {own[digests[item]]: _labels(store, item, corpus) for item in known}

    @contextmanager
    def _store(self, corpus: Corpus, sweep: Path) -> Iterator[Store]:
        kept = self.batch_folder(sweep) / "kept"
        with lock(kept / ".lock"):
            if not (file := kept / "answers.db").exists():
                with Store.creating(file) as new:
                    new.set_scheme(Scheme.of(corpus))
                    take_in_ledger(new, kept.parent, corpus)
            with closing(Store(file)) as store:
                if store.scheme.task != corpus.task:
                    raise InputError(
                        f"The labels in {kept.parent} are for {store.scheme.task.purpose}. Choose "
                        "another name or oracle.folder."
                    )
                with store.transaction():
                    scheme = store.scheme.with_labels(corpus.kinds)
                    store.set_scheme(scheme.described(plain_name=corpus.label_names))
                    store.set_fact("offsets", corpus.offsets)
                    store.set_fact("has_topics", bool(corpus.texts.topics))
                yield store

    def _enter_batch(self, store: Store, queries: Sequence[Query], desk: Desk) -> dict[int, int]:
        """Gives the corpus-wide id for each item's number in the store."""
        requests, texts = Requests(store), _pool_texts(desk.corpus)
        with store.transaction():
            asked = {store.add_as_row(texts[query.item]): query.item for query in queries}
            new = {item: own for item, own in asked.items() if not requests.of(item)}
            suggested: Sequence[Labels | None] = [None] * len(new)
            if self.suggestions and desk.suggest and new:
                suggested = desk.suggest(list(new.values()))
            for (item, own), labels in zip(new.items(), suggested, strict=True):
                marks = None if labels is None else texts[own].marks(labels, store.scheme)
                draw = "random" if desk.is_audit(own) else "strategy"
                requests.add([Request(item, draw, hint={"label": marks})], self.overlap)  # type: ignore[arg-type]
            requests.make_batch()
        return asked

    def _wait_for(self, items: Sequence[int], store: Store, sweep: Path) -> None:
        from alsweep.channels.exchange import what_to_do
        from alsweep.channels.review import doubts_in, review_file

        exchange = self.exchange(store, sweep)
        try:
            exchange.receive()
            exchange.send()
        except Unreachable as error:
            raise Waiting(str(error)) from error
        if set(items) - store.history.answers.keys():
            lines = what_to_do(store, exchange.folder)
            if ids := [store.id_of(doubt.item) for doubt in doubts_in(store)]:
                lines.append(
                    f"Answers conflict on {counted(len(ids), 'item')} ({listed(ids, 5)}). "
                    f"Settle that at any time in {review_file(store, exchange.folder)}"
                )
            raise Waiting("\n  ".join(lines))


@lru_cache(maxsize=1)
def _pool_texts(corpus: Corpus) -> list[Text]:
    return [replace(text, split="pool") for text in texts_of(corpus.splits["pool"])]


def _labels(store: Store, item: int, corpus: Corpus) -> Labels | None:
    if (marks := store.history.answers[item].marks) is None:
        return None
    if unknown := sorted(set(names_in(marks)) - set(corpus.kinds)):
        raise InputError(
            f"Item {store.id_of(item)} was labelled {unknown[0]}, which is no longer a label. "
            "Restore data.labels, or label the item anew in its file."
        )
    text = store.text(item)
    return store.scheme.labels_from(marks, text.text, text.words)
