"""What a run leaves to take away: its labelled set, and its last model's labels for new text."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from alsweep.core.corpus import Corpus
from alsweep.core.items import ContentIds, Item
from alsweep.core.needs import Need
from alsweep.loop.journal import answers_in, labels_in
from alsweep.results.folder import RunFolder
from alsweep.results.records import QueryRecord
from alsweep.runs.config import import_from, source_of
from alsweep.runs.execution import context_of
from alsweep.utils.errors import InputError
from alsweep.utils.hardware import limited_threads

log = logging.getLogger(__name__)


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

    def labelled_items(self) -> list[Item]:
        """In the order of asking, with the oracle's labels."""
        return [replace(self._item(query), labels=labels_in(query)) for query in self.answered]

    def predicted(self, items: Sequence[Item]) -> list[Item]:
        """No weights are stored: the fit follows from the seed and the answers, and is redone."""
        context = context_of(self.run, self.config | {"device": "auto"})
        inputs = context.new_inputs(Corpus(self.task, {"pool": items}).texts)
        trained_with_topics = context.components.uses(Need.TOPIC) and context.corpus.texts.topics
        if trained_with_topics and not all(item.topic for item in items):
            log.warning(
                "Warning: this model read each text with its topic, and does worse without. "
                "Give the topics in a column named topic."
            )
        examples = context.examples(answers_in(self.history, context.corpus))
        with limited_threads(self.config["threads"]):
            labels = context.predicted_labels(context.fit(examples), inputs)
        return [replace(item, labels=said) for item, said in zip(items, labels, strict=True)]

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
