"""How long it would take a CPU to train a sweep's transformers, by counting their arithmetic."""

import math
from dataclasses import dataclass
from functools import cache

from alsweep.core.wrappers import in_role, layers
from alsweep.encodings.checkpoints import Checkpoint
from alsweep.learners.tuning import Tuning
from alsweep.loop.context import RunContext
from alsweep.strategies.anchor import Anchor
from alsweep.strategies.random import Random
from alsweep.strategies.subpool import Subpool
from alsweep.strategies.uncertainty import Bald
from alsweep.study.planning.options import SweepOptions
from alsweep.study.planning.plan import Plan, PlannedRun
from alsweep.study.runs.full_data import full_data_key
from alsweep.utils.hardware import chosen_device
from alsweep.utils.progress import duration

HOUR = 3600
OPERATIONS_PER_SECOND = 50e9  # what one core with AVX2 reaches with MiniLM
PIECES_PER_WORD, SPECIAL_PIECES = 1.2, 2
TO_READ, TO_TRAIN = 2, 6  # operations for each weight and piece


def hours_on_cpu(plan: Plan, at_a_time: int) -> str | None:
    """A warning, if what is left to do would take an hour or more."""
    runs = [run for run in plan.to_do if isinstance(run.context.components.learner, Tuning)]
    if not runs or not _is_on_cpu(plan.options):
        return None
    of_runs = list(map(episodes_seconds, runs))
    shared = {full_data_key(run.config): run for run in runs if run.config["full_data"]}
    of_full_data = [
        _Work.of(run.context).fit(run.context.corpus.sizes["pool"]) for run in shared.values()
    ]
    on_one_core = max(sum(of_runs + of_full_data) / at_a_time, *of_runs, *of_full_data)
    if (seconds := on_one_core / plan.options.threads) < HOUR:
        return None
    return (
        f"Warning: on a CPU this sweep would take roughly {duration(seconds)}, since it trains a "
        "transformer in every episode. Use a GPU, or try recipe=quick first. It also helps to ask "
        "for fewer and larger batches, and to set full_data=false and strategy.subpool=1000."
    )


def episodes_seconds(run: PlannedRun) -> float:
    """Of those that are left, on one core."""
    context, work = run.context, _Work.of(run.context)
    budget, pool = context.components.budget, context.corpus.ids("pool")
    batch = budget.batch / context.allowance.costs(pool).mean()
    seconds = 0.0
    for episode in range(0 if run.fresh else run.folder.episode_count(), run.episodes):
        labelled = min(budget.initial + episode * batch, len(pool))
        asking = work.reading(_read_to_ask(context, len(pool) - labelled)) if episode else 0
        seconds += asking + work.fit(labelled)
    return seconds


@dataclass(frozen=True)
class _Work:
    """In seconds."""

    learner: Tuning
    weights: int
    pieces: float  # of the mean item
    held_out: int

    @classmethod
    def of(cls, context: RunContext) -> "_Work":
        learner, corpus = context.components.learner, context.corpus
        assert isinstance(learner, Tuning)
        pieces = PIECES_PER_WORD * corpus.texts.lengths.mean() + SPECIAL_PIECES
        weights = _weights_of(learner.checkpoint(context.hardware))
        return cls(learner, weights, pieces, corpus.sizes["dev"] + corpus.sizes["test"])

    def reading(self, items: float) -> float:
        return TO_READ * self.weights * self.pieces * items / OPERATIONS_PER_SECOND

    def fit(self, items: float) -> float:
        """With its scoring."""
        learner, windows = self.learner, math.ceil(self.pieces / self.learner.window)
        trained_on = learner.steps(items * windows) * learner.batch_size * learner.texts_per_example
        return self.reading(TO_TRAIN / TO_READ * trained_on / windows + self.held_out)


@cache
def _weights_of(checkpoint: Checkpoint) -> int:
    """In its layers, if they are shaped like BERT's."""
    from transformers import AutoConfig

    config = checkpoint.load(AutoConfig.from_pretrained)
    return 12 * config.num_hidden_layers * config.hidden_size**2


def _read_to_ask(context: RunContext, unasked: float) -> float:
    strategy = context.components.strategy
    if in_role(strategy, Random):
        return 0
    parts = [layer.size for layer in layers(strategy) if isinstance(layer, Subpool | Anchor)]
    bald = in_role(strategy, Bald)
    return min([unasked, *parts]) * (bald.passes if bald else 1)


def _is_on_cpu(options: SweepOptions) -> bool:
    if options.device != "auto":
        return options.device == "cpu"
    asks_for_cards = any(options.hydra_launcher.get(key) for key in ("gpus_per_node", "gres"))
    return not asks_for_cards and chosen_device("auto") == "cpu"
