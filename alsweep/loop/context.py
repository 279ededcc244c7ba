"""A run's components, joined to their corpus, with all that follows from the two."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import get_args

import numpy as np

from alsweep.config.identity import content_key
from alsweep.core.corpus import Corpus
from alsweep.core.desk import Desk
from alsweep.core.inputs import Encoded, Examples, Inputs
from alsweep.core.items import Labels
from alsweep.core.model import LabelFrequencies, Model, Training
from alsweep.core.needs import Need
from alsweep.core.pool import Pool, PoolFeatures
from alsweep.core.preflight import Preflight
from alsweep.core.query import Allowance, Answer, PartPrices, known_labels
from alsweep.core.scoring import Scorer
from alsweep.core.tasks import UNKNOWN
from alsweep.core.texts import Texts
from alsweep.core.wrappers import in_role
from alsweep.encodings.base import commits_of, encoded
from alsweep.encodings.encoded_corpus import EncodedCorpus
from alsweep.loop.components import Components
from alsweep.oracles.abstaining import Reserve
from alsweep.storage.migrations.former_words import key_of_words
from alsweep.storage.records import SCORED_SPLITS, Scores
from alsweep.strategies.answering import NeutralityModel
from alsweep.strategies.audit import Audit
from alsweep.strategies.base import sizes_of
from alsweep.utils.arrays import Floats, Ints, Mask, Matrix, read_only
from alsweep.utils.hardware import Hardware, Precision
from alsweep.utils.streams import stream
from alsweep.warm_starts.cluster_map import ClusterMap, cluster_map


@dataclass(frozen=True, eq=False)
class RunContext:
    """Nothing costly happens until it is asked for."""

    components: Components
    encoded_corpus: EncodedCorpus
    folder: Path  # the sweep's
    hardware: Hardware = field(default_factory=Hardware)

    @property
    def corpus(self) -> Corpus:
        return self.encoded_corpus.corpus

    @cached_property
    def encoded(self) -> Encoded:
        shared = partial(self.encoded_corpus.encoded, self.components.encoding, self.hardware)
        if self.components.needs(Need.TEXT):  # lazily, since even a cache key may need a download
            return Encoded(self.encoded_corpus.texts, lambda: shared().matrix)
        return shared()

    @cached_property
    def scorer(self) -> Scorer:
        return self.corpus.task.scorer(self.corpus.labels)

    @cached_property
    def allowance(self) -> Allowance:
        """What each episode after the first may spend."""
        budget, votes = self.components.budget, self.components.votes
        lengths = self.corpus.texts.lengths
        tariff = {size: read_only(costs * votes) for size, costs in budget.tariff(lengths).items()}
        parts = PartPrices(lengths, votes, budget.reading * votes)
        return Allowance(budget.batch, tariff, parts if self.components.asks_for_parts else None)

    @cached_property
    def first_allowance(self) -> Allowance:
        """The first batch has whole items. It counts them or their words, and not their cost."""
        budget = self.components.budget
        if budget.initial_words:
            words = int(min(budget.initial_words, budget.left(0) / self.components.votes))
            return Allowance(words, {1.0: self.corpus.texts.lengths.astype(float)})
        cheapest = self.allowance.costs(self.corpus.ids("pool")).min()
        count = int(min(budget.initial, budget.left(0) / cheapest))
        return Allowance(count, {1.0: np.ones(len(self.corpus.items))})

    @property
    def first_items(self) -> float:
        """How many to expect in the first batch."""
        first = self.first_allowance
        return float(first.total / first.costs(self.corpus.ids("pool")).mean())

    def can_ask(self, ids: Ints, left: float = math.inf) -> bool:
        """Whether an episode could pay for one of these items, with that much left in all."""
        return bool(self.allowance.at_most(left).affordable(ids, self.sizes).any())

    @property
    def sizes(self) -> tuple[float, ...]:
        """The shares of an item that the strategy can ask to have shown."""
        return sizes_of(self.components.strategy, self.allowance)

    @property
    def preflight(self) -> Preflight:
        budget = self.components.budget
        return Preflight(
            corpus=self.corpus,
            seed=self.components.seed,
            folder=self.folder,
            first_allowance=self.first_allowance,
            allowance=self.allowance,
            sizes=self.sizes,
            has_limit=budget.total is not None or budget.episodes is not None,
            price_unit=self.components.price.unit,
        )

    @cached_property
    def desk(self) -> Desk:
        desk = Desk(self.corpus, self.components.seed, self.folder, self.encoded_corpus.prefixes)
        return replace(
            desk, is_audit=lambda item: bool(self.is_audit[item]), hardware=self.hardware
        )

    @cached_property
    def is_audit(self) -> Mask:
        """For each item of the corpus, whether only a random draw can ask for it."""
        names = [item.id for item in self.corpus.items]
        if audit := in_role(self.components.strategy, Audit):
            return audit.sets_aside(names, self.components.seed)
        return np.zeros(len(names), bool)

    @cached_property
    def held_out(self) -> dict[str, Examples | None]:
        return {
            split: self.gold(split) if self.corpus.sizes[split] else None for split in SCORED_SPLITS
        }

    def inputs(self, ids: Iterable[int]) -> Inputs:
        numbers = np.array(ids if isinstance(ids, np.ndarray) else list(ids), np.int64)
        return Inputs(self.encoded, read_only(numbers))

    def new_inputs(self, texts: Texts) -> Inputs:
        """Texts from outside the corpus, encoded as the corpus's are."""
        encoding, pool = self.components.encoding, self.encoded_corpus.pool
        rows = partial(encoded, encoding, texts, pool, self.hardware)
        return Inputs(Encoded(texts, rows), np.arange(len(texts)))

    def gold(self, split: str) -> Examples:
        labels = self.corpus.label_ids(item.labels for item in self.corpus.splits[split])
        return Examples(self.inputs(self.corpus.ids(split)), labels)

    def examples(self, answers: Iterable[Answer]) -> Examples:
        """Sorted, so that a fit depends on the set of answers and not on their order."""
        answers = list(answers)
        labels = known_labels(answers, self.corpus.texts.lengths)
        ids = sorted(labels)
        by_model = frozenset(a.query.item for a in answers if a.is_model_labelled) & {*ids}
        return Examples(self.inputs(ids), self.corpus.label_ids(map(labels.get, ids)), by_model)

    def fit(self, examples: Examples) -> Model:
        if len(np.setdiff1d(examples.labels, UNKNOWN)) < 2:
            return LabelFrequencies.of(examples, len(self.corpus.labels))
        rng = stream(self.components.seed, "training")
        training = Training(
            dev=self.held_out["dev"],
            scorer=self.scorer,
            rng=rng,
            hardware=self.hardware,
            pool=self._whole_pool,
            label_names=self.corpus.plain_labels,
            name_vectors=lambda: self._label_names.rows,
        )
        return self.components.learner.fit(examples, training)

    def predictions(self, model: Model) -> dict[str, Ints]:
        """The model's label ids for dev and test."""
        return {split: model.predict(gold.inputs) for split, gold in self.held_out.items() if gold}

    def scores_of(self, predictions: Mapping[str, Ints]) -> dict[str, Scores | None]:
        return {
            split: self.scorer.scores(gold, predictions[split]) if gold else None
            for split, gold in self.held_out.items()
        }

    def scores(self, model: Model) -> dict[str, Scores | None]:
        return self.scores_of(self.predictions(model))

    def predicted_labels(self, model: Model, inputs: Inputs) -> list[Labels]:
        return self.corpus.task.answers(model.predict(inputs), inputs.bounds, self.corpus.labels)

    def unasked(self, answers: Iterable[Answer]) -> Inputs:
        """The items with a word still to be judged. An abstention closes its whole sentence."""
        lengths, judged = self.corpus.texts.lengths, Counter[int]()
        for answer in answers:
            item, labels = answer.query.item, answer.labels
            judged[item] += len(labels) if labels and answer.query.is_part else lengths[item]
        closed = [item for item, words in judged.items() if words >= lengths[item]]
        return self.inputs(np.delete(self.corpus.ids("pool"), closed))

    def pool(self, answers: Sequence[Answer], model: Model, episode: int) -> Pool:
        return Pool(
            inputs=self.unasked(answers),
            model=model,
            labelled=self.examples(answers),
            answers=tuple(answers),
            dev=self.held_out["dev"],
            scorer=self.scorer,
            seed=self.components.seed,
            episode=episode,
            features=PoolFeatures(
                points=lambda ids: self.cluster_map.points[ids],
                clusters=lambda ids: self.cluster_map.cluster(ids),
                prefixes=self.encoded_corpus.prefixes,
                neutrality=lambda ids, size: self._neutrality[size][ids],
                id_of=self.corpus.id_of,
                fit=self.fit,
            ),
        )

    def as_encoded(self) -> "RunContext":
        """This context, in whichever precision the cache has its vectors.

        The node that encoded them may have chosen another precision than this one would.
        """
        components, own = self.components, self.hardware
        if components.reads_encoding and components.uses(Need.PRECISION):
            for hardware in (own, *(replace(own, precision=p) for p in get_args(Precision))):
                if self.encoded_corpus.has(components.encoding, hardware):
                    return replace(self, hardware=hardware)
        return self

    def prepare(self) -> None:
        """Do the costly work that runs share, so that each finds it done."""
        if not self.components.needs(Need.TEXT):
            _ = self.encoded.matrix
        if self.components.needs(Need.CLUSTERS):
            _ = self.cluster_map

    @cached_property
    def cluster_map(self) -> ClusterMap:
        own = self.components.clustering.representation()

        def vectors() -> Matrix:
            if own:
                return self.encoded_corpus.pool_as_documents(own, self.hardware)
            return self._whole_pool.vectors

        encoding = own or self.components.encoding
        key = [content_key(encoding), bool(own), key_of_words(self.encoded_corpus.pool)]
        if self.hardware.precision != "float32" and not own:
            key.append(self.hardware.precision)
        names = [item.id for item in self.corpus.splits["pool"]]
        method, commits = self.components.clustering, commits_of([encoding], self.hardware)
        return cluster_map(method, vectors, key, commits, names, self.folder / "shared")

    @cached_property
    def _whole_pool(self) -> Inputs:
        return self.inputs(self.corpus.ids("pool"))

    @cached_property
    def _label_names(self) -> Inputs:
        return self.new_inputs(Texts(self.corpus.plain_labels))

    @cached_property
    def _neutrality(self) -> dict[float, Floats]:
        """By prefix size, each pool item's chance that the oracle will answer.

        It is learnt from the oracle's answers on a part of the reserve, and is all that strategies
        know of the oracle.
        """
        ids, sizes = Reserve.of(self.corpus).neutrality, self.allowance.sizes
        queries = [self.allowance.query(item, size) for size in sizes for item in ids]
        labels = self.components.oracle.answer(queries, self.desk) if queries else []
        answers = [Answer(query, said, 0) for query, said in zip(queries, labels, strict=True)]
        model = NeutralityModel(self.encoded_corpus.prefixes, answers)
        return {size: model.chances(self.corpus.ids("pool"), size) for size in sizes}
