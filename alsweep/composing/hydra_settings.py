"""The `hydra` node. Each of its settings is honoured or refused; docs/usage.md says which."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from hydra import __version__
from omegaconf import MISSING

from alsweep.composing.frozen import Config
from alsweep.composing.interpolation import ABSENT, value_at
from alsweep.config.building import converted
from alsweep.utils.errors import InputError

GRID = "hydra.sweeper.params"
TABLES = (GRID, "hydra.callbacks", "hydra.job.env_set", "hydra.launcher.additional_parameters")

_HONOURED = ("mode", "verbose", "callbacks", "output_subdir", "job", "launcher", "sweeper")
_SWEEP_FOLDER = "${output_dir}/${name}"
_FOLDERS = "results go to <output_dir>/<name>. Set those"
_LOGGING = "each run logs to its run.log. For more in it, set hydra.verbose"
_HELP = "alsweep has its own --help"
_FILLED_IN = "it is filled in for each run. Read it with ${hydra:...}"
_SWEEPERS = (
    "the whole grid is planned and checked before any run starts, so no sweeper plug-in can "
    "steer it. List the values to try, with -m or in hydra.sweeper.params"
)
_UNUSED = {
    "run.dir": _FOLDERS,
    "sweep.dir": _FOLDERS,
    "sweep.subdir": "a run's folder is named by its id, so that a repeated command finds it",
    "job.chdir": "relative paths would change their meaning. A callback finds the run's folder "
    "in hydra.runtime.output_dir",
    "job_logging": _LOGGING,
    "hydra_logging": _LOGGING,
    "help": _HELP,
    "hydra_help": _HELP,
    "searchpath": "name folders of configs with --config-dir",
    "sweeper": _SWEEPERS,
    "sweeper.max_batch_size": "limit the runs at a time with launcher.workers, or on SLURM with "
    "launcher.array_parallelism",
    "launcher.submitit_folder": "SLURM's files go to <output_dir>/<name>/jobs",
    "job.id": _FILLED_IN,
    "job.num": _FILLED_IN,
    "job.config_name": "name the main config with --config-name",
    "job.override_dirname": _FILLED_IN,
    "overrides": _FILLED_IN,
    "runtime": _FILLED_IN,
}
# Hydra overwrites these as it composes, so only a file itself shows whether it sets one.
_OVERWRITTEN = ("searchpath", "overrides", "runtime", "job.config_name", "job.override_dirname")
# Beside Hydra's defaults, these values also say what happens anyway.
_TRUE_ANYWAY: dict[str, Any] = {
    "run.dir": _SWEEP_FOLDER,
    "sweep.dir": _SWEEP_FOLDER,
    "job.chdir": False,
    "launcher.submitit_folder": "${hydra.sweep.dir}/.submitit/%j",
}
_TYPES = {
    "mode": Literal["RUN", "MULTIRUN"] | None,
    "job.name": str,
    "launcher": dict[str, Any],
    "sweeper.params": dict[str, Any] | None,
    "callbacks": dict[str, dict[str, Any]],
    "output_subdir": str | None,
    "job.env_set": dict[str, str],
    "job.env_copy": list[str],
    "job.config.override_dirname.kv_sep": str,
    "job.config.override_dirname.item_sep": str,
    "job.config.override_dirname.exclude_keys": list[str],
}


def refuse_if_unused(key: str) -> None:
    for name in _UNUSED:
        if f"{key}.".startswith(f"hydra.{name}."):
            raise _refusal(name)


def _refusal(name: str) -> InputError:
    return InputError(f"hydra.{name} is not used: {_UNUSED[name]}.")


def check_file(content: Any) -> None:
    """Refuse what Hydra would overwrite in silence, or fail on with a traceback."""
    for name in _OVERWRITTEN:
        if value_at(content, "hydra", *name.split(".")) is not ABSENT:
            raise _refusal(name)
    _check_variables(value_at(content, "hydra", "job", "env_copy"))


def _check_variables(names: Any) -> None:
    for name in names if isinstance(names, list) else ():
        if str(name) not in os.environ:
            raise InputError(f"hydra.job.env_copy: the variable {name} is not set.")


def without_filled_in(hydra: Config) -> Config:
    """The node as the files have it, without what Hydra adds as it composes."""
    job = hydra["job"]
    # Every launcher passes the whole environment on, so no secret needs to be stored.
    env_set = {name: value for name, value in job["env_set"].items() if name not in job["env_copy"]}
    job = job | {"env_set": env_set, "config_name": None, "override_dirname": None}
    return hydra | {"job": job, "runtime": {}, "overrides": {}}


def honoured(hydra: Any, defaults: Config) -> Config:
    """The part of the node that has an effect. A change to any other part is refused."""
    if hydra is None:
        raise InputError("hydra cannot be deleted. Leave it as it is, or change its settings.")
    for name in _UNUSED:
        path = ["sweeper", "_target_"] if name == "sweeper" else name.split(".")
        value, default = value_at(hydra, *path), value_at(defaults, *path)
        if value not in (default, _TRUE_ANYWAY.get(name, default)):
            raise _refusal(name)
    for name, expected in _TYPES.items():
        if (value := value_at(hydra, *name.split("."))) is ABSENT:
            raise InputError(f"hydra.{name} cannot be deleted. Set it instead.")
        if value != value_at(defaults, *name.split(".")):
            converted(value, expected, f"hydra.{name}")
    if not re.fullmatch(r"\.[\w-]+", hydra["output_subdir"] or ".hydra"):
        raise InputError("hydra.output_subdir should be null or a hidden folder, such as .hydra.")
    _check_variables(hydra["job"]["env_copy"])
    if (verbose := hydra.get("verbose", False)) is not False:
        verbose = converted(verbose, bool | str | list[str], "hydra.verbose")
    hydra["verbose"] = verbose
    hydra["launcher"].pop("submitit_folder", None)
    hydra["sweeper"] = {"params": hydra["sweeper"].get("params")}
    return {key: hydra[key] for key in _HONOURED}


def filled_in(
    hydra: Config, config_name: str, choices: dict[str, Any], overrides: Sequence[str], number: int
) -> Config:
    """With what Hydra adds when it launches a job, but for the job's folder."""
    by_kind = split_overrides(overrides)
    task = by_kind["task"]
    style = hydra["job"]["config"]["override_dirname"]
    shown = sorted(text for text in task if text.partition("=")[0] not in style["exclude_keys"])
    job = {
        "id": str(number),
        "num": number,
        "chdir": False,
        "config_name": config_name,
        "override_dirname": style["item_sep"].join(shown).replace("=", style["kv_sep"]),
    }
    return hydra | {
        "run": {"dir": _SWEEP_FOLDER},
        "sweep": {"dir": _SWEEP_FOLDER, "subdir": MISSING},
        "job": hydra["job"] | job,
        "overrides": by_kind,
        "runtime": {
            "version": __version__,
            "version_base": "1.3",
            "cwd": str(Path.cwd()),
            "output_dir": MISSING,
            "choices": choices,
        },
    }


def split_overrides(overrides: Sequence[str]) -> dict[str, list[str]]:
    own = [text for text in overrides if text.lstrip("~").startswith(("hydra.", "hydra/"))]
    return {"hydra": own, "task": [text for text in overrides if text not in own]}
