"""From the settings of Hydra's submitit launcher to a submitit executor."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from alsweep.config.building import converted
from alsweep.config.settings import Count, Whole

# The settings that submitit takes as they are; the others get the prefix slurm_.
_GENERIC = {
    "name": str,
    "timeout_min": Count,
    "cpus_per_task": Count | None,
    "gpus_per_node": Whole | None,
    "tasks_per_node": Count,
    "mem_gb": Count | None,
    "nodes": Count,
    "stderr_to_stdout": bool,
}
_SLURM_ONLY = {
    "array_parallelism": Count,
    "max_num_timeout": Whole,
    "signal_delay_s": Count,
    "setup": list[str] | None,
}


def executor_for(folder: Path, cluster: str, settings: Mapping[str, Any]) -> Any:
    import submitit

    given = {name: value for name, value in settings.items() if value is not None}
    requeues = given.pop("max_num_timeout", 0)
    if not given.get("gpus_per_node"):
        given.pop("gpus_per_node", None)
    executor = submitit.AutoExecutor(folder / "jobs", cluster, slurm_max_num_timeout=requeues)
    executor.update_parameters(
        **{(k if k in _GENERIC else f"slurm_{k}"): v for k, v in given.items()}
    )
    return executor


def checked(settings: Mapping[str, Any]) -> dict[str, Any]:
    types = _GENERIC | _SLURM_ONLY
    return {
        name: converted(value, types.get(name, Any), f"The launcher's {name}")
        for name, value in settings.items()
    }
