"""Carrying out a plan with its launcher."""

from typing import TYPE_CHECKING

from alsweep.launchers.slurm import Slurm
from alsweep.storage.run_folder import RunFolder
from alsweep.study.launching.on_cluster import run_on_cluster
from alsweep.study.launching.on_cores import run_on_cores
from alsweep.study.planning.corrections import point_out_corrections
from alsweep.study.planning.plan import Plan
from alsweep.study.runs.hydra_hooks import command_hooks

if TYPE_CHECKING:
    from alsweep.study.launching.rounds import Referee


def launch(plan: Plan, referee: "Referee | None" = None) -> tuple[Plan, dict[RunFolder, str]]:
    """The runs that count, which seed=auto chooses, and the cause for each that failed."""
    for run in plan.runs:
        point_out_corrections(run)
    with command_hooks(plan.hydra_config):
        if not plan.has_auto_seeds:
            return plan, launch_once(plan)
        from alsweep.study.launching.rounds import launch_in_rounds

        return launch_in_rounds(plan, launch_once, referee)


def launch_once(plan: Plan) -> dict[RunFolder, str]:
    """All that is left to do. Gives the causes of failure that the runs' folders may lack."""
    if isinstance(launcher := plan.options.chosen_launcher, Slurm):
        run_on_cluster(plan, launcher)
        return {}
    return run_on_cores(plan, launcher)
