"""The ways of labelling that are compared, each planned as an ordinary variant of one sweep."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from alsweep.composing.grid import Axes, Point, as_overrides
from alsweep.storage.factors import group_of, method_key
from alsweep.study.advice.request import METHOD, SAMPLING, AdviceRequest
from alsweep.study.advice.sample import Sample
from alsweep.study.planning.plan import Plan, PlannedRun
from alsweep.utils.wording import without_passwords

_AT_RANDOM = dict.fromkeys(SAMPLING, "random")
_SETTLE = {"settle.max_seeds": [20], "settle.minutes": [12]}


@dataclass(frozen=True, eq=False)
class Candidate:
    """One way of labelling: a model, and how it samples."""

    settings: Point  # all that sets it apart
    plan: Plan

    @property
    def first_run(self) -> PlannedRun:
        return self.plan.runs[0]

    @property
    def key(self) -> str:
        return method_key(self.first_run.config["identity"])

    @property
    def choices(self) -> dict[str, str]:
        return self.first_run.config["identity"]["choices"]

    @property
    def overrides(self) -> list[str]:
        return as_overrides({key: [value] for key, value in self.settings.items()})

    @property
    def name(self) -> str:
        return shlex.join(self.overrides)

    @property
    def model(self) -> str:
        """Its name, without how it samples."""
        return replace(self, settings=_without_sampling(self.settings)).name


@dataclass(frozen=True)
class Candidates:
    plain: Candidate  # the baseline, which needs no pretrained model
    pairs: Sequence[tuple[Candidate, Candidate]]  # one model, at random and with a strategy

    @property
    def all(self) -> list[Candidate]:
        """Each once, the simplest first."""
        distinct: dict[str, Candidate] = {}
        for candidate in (self.plain, *(each for pair in self.pairs for each in pair)):
            distinct.setdefault(candidate.key, candidate)
        return list(distinct.values())

    @property
    def plan(self) -> Plan:
        runs = [run for candidate in self.all for run in candidate.plan.runs]
        return replace(self.plain.plan, runs=runs)


def candidates_for(request: AdviceRequest, sample: Sample) -> Candidates:
    given = request.given
    shared = {
        key: values for key, values in given.items() if group_of(key) not in (*METHOD, "goal")
    }
    defaults: Axes = {"name": [f"advice-{request.stem}"], "seed": ["auto"], "full_data": [False]}
    if "seed" not in given or given["seed"] == ["auto"]:
        defaults |= _SETTLE
    shared = defaults | shared | sample.settings
    command = _command(request)

    def planned(settings: Point) -> Candidate:
        axes = shared | {key: [value] for key, value in settings.items()}
        plan = request.planner.plan(axes, multirun=True)
        for run in plan.runs:
            run.config["command"] = command
        return Candidate(settings, plan)

    # Like logreg on tfidf, the tagger needs no download and reads any language.
    tagger = {"learner": "context_crf", "encoding": "hashing"}
    plain = planned({"recipe": "paper"} | (tagger if sample.corpus.task.labels_words else {}))
    pairs: dict[str, tuple[Candidate, Candidate]] = {}
    for settings in _methods(request, sample):
        active = planned(settings)
        if active.key not in pairs:  # overrides can make two recipes the same
            pairs[active.key] = planned(_without_sampling(settings) | _AT_RANDOM), active
    return Candidates(plain, list(pairs.values()))


def _methods(request: AdviceRequest, sample: Sample) -> Iterator[Point]:
    asked = {key: values for key, values in request.given.items() if group_of(key) in METHOD}
    recipes = {"recipe": asked.get("recipe") or sample.recipes()}
    for composition in request.planner.compositions(sample.settings | recipes | asked):
        point = composition.point
        settings = {key: point[key] for key in recipes | asked if key not in composition.unused}
        if "strategy" not in asked and composition.choices["strategy"] == "random":
            settings["strategy"] = "herding"
        yield settings


def _without_sampling(settings: Point) -> Point:
    return {key: value for key, value in settings.items() if group_of(key) not in SAMPLING}


def _command(request: AdviceRequest) -> str:
    words = ["alsweep", "advise", str(request.file), *map(without_passwords, request.overrides)]
    return shlex.join([*words, *(f"--config-dir={folder}" for folder in request.config_dirs)])
