"""The launcher that `hydra.launcher` names. `launcher=local` and `slurm` only set that node."""

from typing import TYPE_CHECKING

from alsweep.config.building import TARGET, converted
from alsweep.config.settings import Count
from alsweep.storage.run_folder import RunFolder
from alsweep.study.launching.executor import checked
from alsweep.study.launching.local import Local
from alsweep.study.launching.slurm import Slurm
from alsweep.study.launching.submitit_local import SubmititLocal
from alsweep.study.planning.corrections import point_out_corrections
from alsweep.study.planning.options import SweepOptions
from alsweep.study.planning.plan import Plan
from alsweep.study.runs.hydra_hooks import command_hooks
from alsweep.utils.errors import InputError

if TYPE_CHECKING:
    from alsweep.study.launching.rounds import Referee


def launch(
    plan: Plan, launcher: Local | Slurm, referee: "Referee | None" = None
) -> tuple[Plan, dict[RunFolder, str]]:
    """The runs that count, which seed=auto chooses, and the cause for each that failed."""
    for run in plan.runs:
        point_out_corrections(run)
    with command_hooks(plan.hydra_config):
        if not plan.has_auto_seeds:
            return plan, launcher.launch(plan)
        from alsweep.study.launching.rounds import launch_in_rounds

        return launch_in_rounds(plan, launcher, referee)


def launcher_of(options: SweepOptions) -> Local | Slurm:
    """Hydra's own launchers compose each config again on the node, and stop at a killed job."""
    settings, short = dict(options.hydra_launcher), options.launcher
    kind = str(settings.pop(TARGET, None)).rpartition(".")[2]
    workers = converted(short.get("workers"), Count | None, "launcher.workers")
    if kind == "BasicLauncher":
        return Local(workers)
    if kind == "LocalLauncher":
        return SubmititLocal(workers, checked(settings))
    if kind == "SlurmLauncher":
        return Slurm(
            checked(settings),
            converted(short.get("runs_per_job", 1), Count, "launcher.runs_per_job"),
            converted(short.get("wait", True), bool, "launcher.wait"),
        )
    raise InputError(f"Hydra's {kind} is not supported. Use launcher=local or launcher=slurm.")
