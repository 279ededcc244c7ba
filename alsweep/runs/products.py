"""What a run leaves to take away: its labelled set, and its last model's labels for new text."""

from collections.abc import Sequence
from dataclasses import replace

from alsweep.core.corpus import Corpus
from alsweep.core.items import Item
from alsweep.loop.journal import answers_in
from alsweep.results.folder import RunFolder
from alsweep.runs.execution import context_of
from alsweep.utils.errors import InputError
from alsweep.utils.hardware import limited_threads


class Products:
    def __init__(self, run: RunFolder) -> None:
        self.config = run.config()
        self.context = context_of(run, self.config | {"device": "auto"})
        self.task = self.context.corpus.task
        self.answers = answers_in(run.episodes(), self.context.corpus)
        if not self.labelled_items():
            raise InputError(f"{run.id} has no labels yet. Let it finish an episode first.")

    def labelled_items(self) -> list[Item]:
        """In the order of asking, with the oracle's labels."""
        items = self.context.corpus.items
        answered = (answer for answer in self.answers if answer.labels is not None)
        return [replace(items[answer.query.item], labels=answer.labels) for answer in answered]

    def predicted(self, items: Sequence[Item]) -> list[Item]:
        """No weights are stored: the fit follows from the seed and the answers, and is redone."""
        context = self.context
        inputs = context.new_inputs(Corpus(self.task, {"pool": items}).texts)
        examples = context.examples(self.answers)
        with limited_threads(self.config["threads"]):
            labels = context.predicted_labels(context.fit(examples), inputs)
        return [replace(item, labels=said) for item, said in zip(items, labels, strict=True)]
