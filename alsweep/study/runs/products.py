"""What a run has labelled, and who gave each label."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from alsweep.composing.assembly import import_from, source_of
from alsweep.core.items import ContentIds, Item
from alsweep.loop.journal import labels_in
from alsweep.storage.records import QueryRecord, is_model_labelled
from alsweep.storage.run_folder import RunFolder
from alsweep.utils.errors import InputError


class Products:
    def __init__(self, run: RunFolder) -> None:
        self.run, self.config, self.history = run, run.config(), run.episodes()
        self.answered = [
            query
            for episode in self.history
            for query in episode["queries"]
            if query["answer"] is not None
        ]
        if not self.answered:
            raise InputError(f"{run.id} has no labels yet. Let it finish an episode first.")
        import_from(self.config["import_from"])
        self.corpus = source_of(self.config).load()
        self.task = self.corpus.task

    @property
    def inputs(self) -> list[Path]:
        return [Path(path)] if (path := self.config["data"].get("path")) else []

    def labelled_items(self) -> list[Item]:
        """In the order of asking, with the oracle's labels."""
        return [replace(self._item(query), labels=labels_in(query)) for query in self.answered]

    def exported(self) -> Iterator[dict[str, object]]:
        """If the journal says who gave a label, each record does."""
        is_signed = any("receipts" in query for query in self.answered)
        for item, query in zip(self.labelled_items(), self.answered, strict=True):
            who = {"labelled_by": self.labeller(query), "model_labelled": is_model_labelled(query)}
            yield self.task.record(item) | (who if is_signed else {})

    def labeller(self, query: QueryRecord) -> str:
        oracle = self.config["identity"]["choices"]["oracle"]
        return query["receipts"][-1]["by"] if "receipts" in query else f"oracle={oracle}"

    def _item(self, query: QueryRecord) -> Item:
        """If the corpus reads otherwise now, only an id made from the text proves the text."""
        corpus, name = self.corpus, query["id"]
        if name in corpus.id_of:
            item = corpus.items[corpus.id_of[name]]
            is_proven = name.startswith(ContentIds().next(item.text))
            fits = item.tokens is None or len(item.tokens) == query["length"]
            if corpus.fingerprint == self.config["identity"]["corpus"] or (is_proven and fits):
                return item
        raise InputError(
            f"The corpus changed after the run, and no longer has the item {name} as it was. "
            f"Restore it; the answers themselves are in {self.run.journal}."
        )
