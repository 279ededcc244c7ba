"""How long the race will take, and what there is no time for.

The figures are fixed, and not timed here: a repeated command must choose the same contenders.
"""

import logging
from dataclasses import dataclass, replace
from math import ceil, inf
from typing import NamedTuple

from alsweep.study.advice.contenders import Contender, Field
from alsweep.study.launching.local import Local
from alsweep.study.launching.slurm import Slurm
from alsweep.study.report.settling import FIRST_LOOK
from alsweep.utils.hardware import chosen_device, usable_cores
from alsweep.utils.wording import counted, listed

log = logging.getLogger(__name__)


class Cost(NamedTuple):
    """In CPU seconds on an AMD EPYC (Zen 3), in float32."""

    encoding: float  # a million characters
    run: float  # a run to 400 labelled items


_COSTS = {
    "tfidf": Cost(1, 0.5),
    "hashing": Cost(5, 2),
    "minilm": Cost(90, 2),
    "e5_small": Cost(180, 1.5),
    "e5_small_words": Cost(150, 4),
    "multilingual_minilm": Cost(200, 2),
    "xlm_roberta": Cost(550, 6),
    "mpnet_e5": Cost(900, 3),
    "mpnet_roberta": Cost(1300, 14),
}
_UNTIMED = Cost(700, 6)  # as for an encoder of BERT base's size
_TIMED_LEARNERS = ("logreg", "kernel_ridge", "context_crf", "adaptive_crf")
_STARTING = 30  # seconds, for imports, workers and MLflow


@dataclass(frozen=True)
class Forecast:
    shortest: float  # seconds, if the first seeds settle everything
    two_rounds: float
    longest: float
    untimed: list[str]  # options whose speed is a guess

    @classmethod
    def of(cls, field: Field, cores: int) -> "Forecast":
        contenders = field.contenders
        encodings = {each.choices["encoding"] for each in contenders}
        learners = {each.choices["learner"] for each in contenders}
        texts = field.plain.first_run.context.encoded_corpus.texts
        millions = sum(map(len, texts.strings)) / 1e6
        encoding = millions * sum(_COSTS.get(name, _UNTIMED).encoding for name in encodings)
        per_seed, seeds = sum(map(_run_seconds, contenders)), len(field.plain.plan.runs)
        fewest = min(seeds, FIRST_LOOK) if field.plain.plan.has_auto_seeds else seeds
        shortest, two_rounds, longest = (
            _STARTING + (encoding + count * per_seed) / cores
            for count in (fewest, min(seeds, 2 * fewest), seeds)
        )
        untimed = (encodings - _COSTS.keys()) | learners.difference(_TIMED_LEARNERS)
        return cls(shortest, two_rounds, longest, sorted(untimed))

    def __str__(self) -> str:
        minutes = dict.fromkeys(ceil(seconds / 60) for seconds in (self.shortest, self.longest))
        guess = f" The speed of {listed(self.untimed)} is a guess." if self.untimed else ""
        span = " to ".join(map(str, minutes))
        return f"about {span} min, besides downloads, and less for work that is done.{guess}"


def fitted_to_machine(field: Field, launcher: Local | Slurm, *, may_drop: bool) -> Field:
    """Without the second recipe if `settle.minutes` leaves no time for it. Says what will run."""
    options = field.plan.options
    if isinstance(launcher, Slurm) or chosen_device(options.device) != "cpu":
        log.info("%s On one CPU core it would take %s", _opening(field), Forecast.of(field, 1))
        return field
    cores = min(usable_cores(), launcher.runs_at_a_time(field.plan))
    forecast, second = Forecast.of(field, cores), field.pairs[-1][0].settings["recipe"]
    first = [pair for pair in field.pairs if pair[0].settings["recipe"] != second]
    if may_drop and first and forecast.two_rounds > 60 * (options.settle.minutes or inf):
        log.info(
            "There is no time for recipe=%s on this machine. To try it, add settle.minutes=%d.",
            second,
            ceil(forecast.longest / 60),
        )
        field = replace(field, pairs=first)
    on = counted(cores, "core")
    log.info("%s On %s it takes %s", _opening(field), on, Forecast.of(field, cores))
    return field


def _opening(field: Field) -> str:
    models = dict.fromkeys(at_random.model for at_random, _ in field.pairs)
    return (
        f"Comparing {listed(models)}, with and without active learning, against a plain baseline."
    )


def _run_seconds(contender: Contender) -> float:
    run = contender.first_run
    labels = run.episodes * run.context.components.budget.batch
    return _COSTS.get(contender.choices["encoding"], _UNTIMED).run * labels / 400
