"""The race on the dev set: who leads, who is still in it, and who is chosen."""

import logging
from dataclasses import dataclass, replace
from functools import cached_property

from alsweep.storage.factors import method_key
from alsweep.study.advice.candidates import Candidate, Candidates
from alsweep.study.planning.plan import Plan
from alsweep.study.report.comparisons import Comparison, compare
from alsweep.study.report.curves import View
from alsweep.study.report.estimates import ONE_POINT
from alsweep.study.report.findings import Findings, examine
from alsweep.study.report.report_options import ReportOptions
from alsweep.study.report.variants import Variant, read_results
from alsweep.utils.wording import listed

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Race:
    candidates: Candidates
    plan: Plan  # the runs so far

    @cached_property
    def dev(self) -> Findings:
        (findings,) = examine(read_results(self.plan.folders)[0], ReportOptions(split="dev"))
        assert findings is not None
        return findings

    @cached_property
    def test(self) -> View:
        return View("test", self.dev.view.metric, self.dev.view.axis)

    @property
    def margin(self) -> float:
        return self.plan.options.settle.margin * ONE_POINT

    @cached_property
    def chosen(self) -> Candidate:
        """The simplest candidate whose mean score is within the margin of the best."""
        scores = {each.variant: each.score.mean for each in self.dev.standings}
        enough = max(scores.values()) - self.margin
        return next(c for c in self.candidates.all if scores[self.variant(c)] >= enough)

    @property
    def total(self) -> float:
        """What a run of the chosen candidate spent."""
        return self.variant(self.chosen).first_run.episodes[-1]["cost"]

    @cached_property
    def pair(self) -> tuple[Candidate, Candidate]:
        """The chosen model, at random and with its best strategy; else the best other model."""
        ranked = [each.variant for each in self.dev.standings]

        def rank(pair: tuple[Candidate, Candidate]) -> tuple[bool, int]:
            return self.chosen.key not in (c.key for c in pair), ranked.index(self.variant(pair[1]))

        return min(self.candidates.pairs, key=rank)

    @property
    def rivals(self) -> list[Candidate]:
        """The candidates with another recipe's model that are not clearly behind the chosen one."""
        return [
            each
            for each in self.candidates.all
            if each is not self.candidates.plain and each.model != self.chosen.model
            if (found := self.compared(each, self.chosen, self.dev.view))
            and found.verdict != "worse"
        ]

    @cached_property
    def against_leader(self) -> list[Comparison]:
        leader, *others = (each.variant for each in self.dev.standings)
        return replace(self.dev, baselines=dict.fromkeys(others, leader)).comparisons

    def variant(self, candidate: Candidate) -> Variant:
        return next(
            variant
            for variant in self.dev.results.variants
            if method_key(variant.first_run.config["identity"]) == candidate.key
        )

    def compared(self, one: Candidate, other: Candidate, view: View) -> Comparison | None:
        """Their paired comparison, or None if overrides have made them the same."""
        pair = {self.variant(one): self.variant(other)} if one.key != other.key else {}
        return next(iter(compare(pair, view, self.dev.settling)), None)


def unsettled(candidates: Candidates, so_far: Plan) -> list[Comparison]:
    """Close rivals of the leader get more seeds, and so does the question of random sampling."""
    race = Race(candidates, so_far)
    if losers := [each.variant.name for each in race.against_leader if each.verdict == "worse"]:
        log.info("Clearly behind on dev: %s.", listed(losers, limit=len(losers)))
    at_random, active = race.pair
    comparisons = [*race.against_leader, race.compared(active, at_random, race.dev.view)]
    by_sides = {frozenset((c.variant, c.baseline)): c for c in comparisons if c}
    return [each for each in by_sides.values() if each.outcome == "open"]


def with_full_data(candidate: Candidate) -> Plan:
    """Its first run, now with a fit on the whole pool too. That is too slow to do for all."""
    run = candidate.first_run
    run = replace(run, config=run.config | {"full_data": True}, fresh=False)
    return Plan(replace(candidate.plan.options, fresh=False), [run])
