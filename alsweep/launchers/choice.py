"""The launcher that `hydra.launcher` names. `launcher=local` and `slurm` only set that node."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from alsweep.config.building import TARGET, converted
from alsweep.config.fields import Count
from alsweep.launchers.local import Local
from alsweep.launchers.slurm import Slurm, checked
from alsweep.utils.errors import InputError

Launcher: TypeAlias = Local | Slurm


def launcher_of(short: Mapping[str, Any], hydra_launcher: Mapping[str, Any]) -> Launcher:
    """From a config's nodes `launcher` and `hydra.launcher`.

    Hydra's own launchers would compose each config again on the node, and stop at a killed job.
    """
    settings = dict(hydra_launcher)
    kind = str(settings.pop(TARGET, None)).rpartition(".")[2]

    def setting(name: str, expected: Any, default: Any = None) -> Any:
        return converted(short.get(name, default), expected, f"launcher.{name}")

    if kind == "BasicLauncher":
        return Local(setting("workers", Count | None))
    if kind == "LocalLauncher":
        return Local(setting("workers", Count | None), checked(settings))
    if kind == "SlurmLauncher":
        return Slurm(
            checked(settings),
            setting("runs_per_job", Count, 1),
            setting("wait", bool, True),
            setting("cpu_partition", str | None),
        )
    raise InputError(f"Hydra's {kind} is not supported. Use launcher=local or launcher=slurm.")
