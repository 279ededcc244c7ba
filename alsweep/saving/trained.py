"""A run's or a project's model, with all that its card says of it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from alsweep.core.model import Model
from alsweep.core.needs import Need, states
from alsweep.data.file.unlabelled import Reading
from alsweep.encodings.base import as_encoding
from alsweep.loop.session import Session
from alsweep.saving.predictor import Predictor
from alsweep.storage.records import Scores
from alsweep.utils.arrays import Ints
from alsweep.utils.hardware import limited_threads
from alsweep.utils.wording import points


@dataclass(frozen=True, kw_only=True)
class Trained:
    name: str
    session: Session
    config: Mapping[str, Any]  # frozen, with its identity
    reading: Reading
    labellers: Mapping[tuple[str, bool], int]  # items by who labelled them, and whether a model
    existing: int = 0  # labels that came with their texts
    remarks: Sequence[str] = ()  # on how good it is
    # By split, what it scored when it was first fitted. None: the held-out sets cannot score it.
    scores_then: Mapping[str, Scores | None] | None
    predicted_then: Mapping[str, Ints] = field(default_factory=dict)  # where that was stored
    kept: Model | None = None  # the very model that was scored, so that it is not fitted again

    @cached_property
    def predictor(self) -> Predictor:
        context = self.session.context
        corpus, components, pool = context.corpus, context.components, context.encoded_corpus.pool
        with limited_threads(self.config["threads"]):  # other counts would round otherwise
            model = self.kept or self.session.model
            model.predict(probe := context.new_inputs(pool.take([0])))
        encoder = None
        if probe.corpus.is_encoded or not states(components.learner, Need.TEXT, "needs"):
            encoder = as_encoding(components.encoding).encoder(pool, context.hardware)
        reads_topics = components.uses(Need.TOPIC) and bool(corpus.texts.topics)
        hinted = getattr(model, "hint", None) is not None
        return Predictor(corpus.labels, self.reading, encoder, model, reads_topics, hinted)

    @cached_property
    def scores(self) -> dict[str, Scores]:
        """The model's present scores on each held-out split."""
        found = self.session.context.scores_of(self._predicted) if self._predicted else {}
        return {split: scores for split, scores in found.items() if scores}

    @cached_property
    def departure(self) -> str | None:
        """A sentence, if this is not the model that the run scored."""
        for split in ("test", "dev"):
            if not (then := (self.scores_then or {}).get(split)):
                continue
            now, predicted = self.scores[split], self._predicted[split]
            is_same = np.array_equal(predicted, self.predicted_then.get(split, predicted))
            if not (is_same and math.isclose(now["f1"], then["f1"])):
                what = (
                    "These are the run's weights, but they round otherwise here"
                    if self.kept
                    else "Fitted again here, this is not the model that the run scored"
                )
                return (
                    f"{what}: some {split} items get other labels, and the F1 is "
                    f"{points(now['f1'])} where the run had {points(then['f1'])}."
                )
        return None

    @cached_property
    def _predicted(self) -> dict[str, Ints]:
        if self.scores_then is None:
            return {}
        with limited_threads(self.config["threads"]):
            return self.session.context.predictions(self.predictor.model)
