"""Carrying out a plan with its launcher."""

import logging
from typing import TYPE_CHECKING

from alsweep.core.wrappers import in_role
from alsweep.launchers.slurm import Slurm
from alsweep.loop.journal import answers_in
from alsweep.oracles.human import Human
from alsweep.storage.run_folder import RunFolder
from alsweep.study.launching.on_cluster import run_on_cluster
from alsweep.study.launching.on_cores import run_on_cores
from alsweep.study.planning.plan import Plan, PlannedRun
from alsweep.study.runs.hydra_jobs import command_hooks
from alsweep.utils.wording import counted, listed

if TYPE_CHECKING:
    from alsweep.study.launching.rounds import Referee


log = logging.getLogger(__name__)


def launch(plan: Plan, referee: "Referee | None" = None) -> tuple[Plan, dict[RunFolder, str]]:
    """Carry out the plan. Returns the runs that seed=auto needed, or all, and failures' causes."""
    for run in plan.runs:
        point_out_corrections(run)
    with command_hooks(plan.hydra_config):
        if not plan.has_auto_seeds:
            return plan, launch_once(plan)
        from alsweep.study.launching.rounds import launch_in_rounds

        return launch_in_rounds(plan, launch_once, referee)


def launch_once(plan: Plan) -> dict[RunFolder, str]:
    """Carry out the unfinished runs. Returns the causes of failure that their folders may lack."""
    if isinstance(launcher := plan.options.chosen_launcher, Slurm):
        run_on_cluster(plan, launcher)
        return {}
    return run_on_cores(plan, launcher)


def point_out_corrections(run: PlannedRun) -> None:
    """Warn if people have changed labels that the run's journal has recorded already.

    Reading their files here also refuses a faulty answer before any model is loaded.
    """
    context = run.context
    if not (people := in_role(context.components.oracle, Human)):
        return
    corpus, latest = context.corpus, people.latest_labels(context.corpus, context.folder)
    outdated = [
        corpus.items[answer.query.item].id
        for answer in answers_in([] if run.fresh else run.folder.episodes(), corpus)
        if latest.get(answer.query.item, answer.labels) != answer.labels
    ]
    if outdated:
        log.warning(
            "Warning: this run still learns from the old label of %s (%s). "
            "Add fresh=true once to take the new ones in; nobody is asked again.",
            counted(len(outdated), "item"),
            listed(outdated),
        )
