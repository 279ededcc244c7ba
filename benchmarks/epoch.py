"""An epoch with its dev scoring on AURC, as today's code or release 1 runs it."""

from typing import Any

import numpy as np

from benchmarks.measuring import Work


def planned(overrides: str) -> Any:
    from alsweep.composing.catalogue import Catalogue
    from alsweep.composing.grid import parse_overrides
    from alsweep.study.planning.planner import Planner

    return Planner().plan(parse_overrides(overrides.split(), Catalogue()), multirun=False).runs[0]


def pool_and_dev(context: Any, stride: int) -> list[Any]:
    golds = map(context.gold, ("pool", "dev"))
    return [gold.subset(np.arange(0, len(gold), stride)) for gold in golds]


def epoch(overrides: str, stride: int, precision: str | None) -> Work:
    """On every `stride`th sentence. Release 1 is given no precision."""
    from alsweep import Training

    run = planned(overrides)
    if precision:
        from alsweep.utils.hardware import Hardware

        context, learner = run.context, run.context.components.learner
        hardware = Hardware("cpu", precision)
    else:
        context, learner, hardware = run.study, run.study.setup.learner, "cpu"
    train, dev = pool_and_dev(context, stride)
    training = Training(dev, context.scorer, np.random.default_rng(0), hardware)
    trainer = learner.trainer(train.inputs.dim, training)

    def work(examples: Any = train) -> None:
        learner.run_epoch(trainer, examples, training)
        context.scorer.scores(dev, trainer.snapshot().predict(dev.inputs))

    work(train.subset(np.arange(64)))  # compiles
    return work
