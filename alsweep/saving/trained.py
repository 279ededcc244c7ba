"""A run's or a project's model, with all that its card says of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from alsweep.core.needs import Need, states
from alsweep.data.file.unlabelled import Reading
from alsweep.encodings.base import as_encoding
from alsweep.loop.session import Session
from alsweep.saving.predictor import Predictor
from alsweep.storage.records import Scores
from alsweep.utils.hardware import limited_threads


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

    @cached_property
    def predictor(self) -> Predictor:
        context = self.session.context
        corpus, components, pool = context.corpus, context.components, context.encoded_corpus.pool
        with limited_threads(self.config["threads"]):  # other counts would round otherwise
            model = self.session.model
            model.predict(probe := context.new_inputs(pool.take([0])))
        encoder = None
        if probe.corpus.is_encoded or not states(components.learner, Need.TEXT, "needs"):
            encoder = as_encoding(components.encoding).encoder(pool, context.hardware)
        reads_topics = components.uses(Need.TOPIC) and bool(corpus.texts.topics)
        hinted = getattr(model, "hint", None) is not None
        return Predictor(corpus.labels, self.reading, encoder, model, reads_topics, hinted)
