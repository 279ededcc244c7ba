"""What a run leaves to take away: its labelled set, and its last model's labels for new text."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from alsweep.data.corpus import Corpus, Item
from alsweep.encodings.base import encoded
from alsweep.encodings.inputs import Encoded, Inputs
from alsweep.errors import InputError
from alsweep.hardware import limited_threads
from alsweep.journal import answers_in
from alsweep.results.folder import RunFolder
from alsweep.runs.execution import study_of


class Products:
    def __init__(self, run: RunFolder) -> None:
        self.config = run.config()
        self.study = study_of(run, self.config | {"device": "auto"})
        self.answers = answers_in(run.episodes(), self.study.corpus)
        if not any(answer.labels for answer in self.answers):
            raise InputError(f"{run.id} has no labels yet. Let it finish an episode first.")

    def labelled_items(self) -> list[Item]:
        """In the order of asking, with the oracle's labels."""
        items = self.study.corpus.items
        return [replace(items[a.query.item], labels=a.labels) for a in self.answers if a.labels]

    def predicted(self, items: Sequence[Item]) -> list[Item]:
        """No weights are stored: the fit follows from the seed and the answers, and is redone."""
        study = self.study
        texts = Corpus(study.corpus.task, {"pool": items}).texts
        matrix = encoded(study.setup.encoding, texts, study.shelf.pool, study.device)
        examples = study.examples(self.answers)
        with limited_threads(self.config["threads"]):
            inputs = Inputs(Encoded(texts, matrix), np.arange(len(items)))
            labels = study.predicted_labels(study.fit(examples), inputs)
        return [replace(item, labels=said) for item, said in zip(items, labels, strict=True)]
