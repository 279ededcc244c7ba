"""What a frozen config needs so that its run can be carried out as a Hydra job."""

from collections.abc import Iterable

from alsweep.composing.assembly import Config
from alsweep.composing.composer import Composition
from alsweep.composing.grid import Axes, as_overrides
from alsweep.composing.hydra_settings import split_overrides
from alsweep.config.building import TARGET, locate
from alsweep.storage.run_folder import RunFolder
from alsweep.utils.errors import InputError
from alsweep.utils.wording import without_passwords


def as_hydra_job(composition: Composition, run: RunFolder, multirun: bool) -> Config:
    """The settings that a frozen config otherwise lacks; none unless one of Hydra's asks for it."""
    hydra = composition.config["hydra"]
    asked = (hydra["callbacks"], hydra["verbose"], hydra["job"]["env_set"])
    if not any(asked) and hydra["output_subdir"] in (".hydra", None):
        return {}
    hydra["mode"] = "MULTIRUN" if multirun else "RUN"
    hydra["run"] = {"dir": str(run.path)}
    hydra["sweep"] = {"dir": str(run.sweep), "subdir": run.id}
    hydra["runtime"]["output_dir"] = str(run.path)
    hydra["sweeper"] = {}
    job = {key: composition.resolved(key) for key in ("fresh", "tracking", "launcher", "hydra")}
    for name, node in job["hydra"]["callbacks"].items():
        if TARGET not in node:
            raise InputError(f"hydra.callbacks.{name} needs a `_target_: module.Class`.")
        locate(node[TARGET], f"hydra.callbacks.{name}")
    if uri := job["tracking"]["uri"]:
        job["tracking"]["uri"] = without_passwords(uri)
    return {"output_dir": str(run.sweep.parent), **job}


def for_the_command(configs: Iterable[Config], command: Axes) -> Config | None:
    """The config of the first run that has callbacks, with the overrides as they were given."""
    for config in configs:
        if config.get("hydra", {}).get("callbacks"):
            overrides = split_overrides(as_overrides(command))
            return config | {"hydra": config["hydra"] | {"overrides": overrides}}
    return None
