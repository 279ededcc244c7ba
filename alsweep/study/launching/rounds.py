"""`seed=auto`: rounds of seeds, until each comparison is settled or a limit is reached."""

import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeAlias

from alsweep.launchers.choice import Launcher
from alsweep.launchers.slurm import Slurm
from alsweep.storage.factors import differing_keys, group_of, method_key
from alsweep.storage.run_folder import RunFolder
from alsweep.study.planning.plan import Plan, PlannedRun
from alsweep.study.report.comparisons import Comparison
from alsweep.study.report.estimates import ONE_POINT
from alsweep.study.report.findings import Findings
from alsweep.study.report.report_options import ReportOptions
from alsweep.study.report.settling import Settling, looks
from alsweep.study.report.verdict import judge
from alsweep.study.runs.state import is_done
from alsweep.utils.errors import InputError
from alsweep.utils.wording import counted

log = logging.getLogger(__name__)

# From the runs so far to the comparisons that need more seeds.
Referee: TypeAlias = Callable[[Plan], list[Comparison]]


def launch_in_rounds(
    plan: Plan, launch: Callable[[Plan], dict[RunFolder, str]], referee: Referee | None = None
) -> tuple[Plan, dict[RunFolder, str]]:
    """The runs that were needed, and the cause for each that failed.

    Each round is judged on the rounds so far alone, so a repeated command takes the same course.
    """
    settle, started = plan.options.settle, time.monotonic()
    wanted = {_method(run) for run in plan.runs}
    _check(len(wanted), plan.options.chosen_launcher)
    needed: list[PlannedRun] = []
    carried_out, limit = 0, f"settle.max_seeds={settle.max_seeds}"
    unsettled: list[Comparison] = []
    for seeds in looks(settle.max_seeds):
        due = (run for run in plan.runs if run.config["seed"] < seeds and _method(run) in wanted)
        this_round = replace(plan, runs=[run for run in due if run not in needed])
        minutes = (time.monotonic() - started) / 60
        expected = minutes * (1 + len(this_round.to_do) / carried_out) if carried_out else 0
        if settle.minutes is not None and expected > settle.minutes:
            limit = f"settle.minutes={settle.minutes:g}, which the next round would pass"
            break
        log.info("Up to %d seeds: %s.", seeds, counted(len(this_round.runs), "more run"))
        carried_out += len(this_round.to_do)
        failures = launch(this_round)
        needed += this_round.runs
        if failures or not all(is_done(run.folder, run.config) for run in needed):
            return replace(plan, runs=needed), failures
        Settling(settle.margin * ONE_POINT, settle.baseline).store(plan.options.folder)
        if not (unsettled := (referee or _unsettled)(replace(plan, runs=needed))):
            log.info("Every comparison is settled.")
            break
        sides = (side for each in unsettled for side in (each.variant, each.baseline))
        wanted = {method_key(side.first_run.config["identity"]) for side in sides}
    if unsettled:
        pairs = dict.fromkeys(f"{c.variant.name} against {c.baseline.name}" for c in unsettled)
        log.warning("Stopped at %s. Left open: %s.", limit, "; ".join(pairs))
    return replace(plan, runs=needed), {}


def _method(run: PlannedRun) -> str:
    return method_key(run.config["identity"])


def _check(variants: int, launcher: Launcher) -> None:
    if variants < 2:
        raise InputError(
            "seed=auto adds seeds until comparisons settle, and one variant gives none. "
            "Name two, as in strategy=random,margin."
        )
    if isinstance(launcher, Slurm) and not launcher.wait:
        raise InputError("seed=auto decides between rounds, so it needs launcher.wait=true.")


def _unsettled(plan: Plan) -> list[Comparison]:
    """The report's comparisons that need more seeds."""
    settle = plan.options.settle
    findings = judge(plan.folders, ReportOptions(settle.baseline)).findings
    if findings and not any(each.baselines for each in findings):
        baseline = _first_variant(findings, plan.folders[0])
        Settling(settle.margin * ONE_POINT, baseline).store(plan.options.folder)
        findings = judge(plan.folders, ReportOptions()).findings
    if not (comparisons := [each for found in findings for each in found.comparisons]):
        raise InputError("seed=auto has nothing to settle: no corpus has two variants with scores.")
    return [each for each in comparisons if each.outcome == "open"]


def _first_variant(findings: Sequence[Findings], first: RunFolder) -> str:
    """The first variant as a `--baseline`, for a sweep in which none is the usual baseline."""
    variants = [variant for each in findings for variant in each.results.variants]
    own = next((v for v in variants if v.first_run.folder == first), variants[0]).factors
    keys = {key for other in variants for key in differing_keys(own, other.factors)}
    return ",".join(
        f"{key}={own[key]}" for key in sorted(keys & own.keys()) if group_of(key) != "data"
    )
