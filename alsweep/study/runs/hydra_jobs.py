"""A run as a Hydra job: the settings for that, and the callbacks around runs and commands.

A frozen config has a `hydra` node only if one of Hydra's settings concerns its run.
"""

import logging
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, cast

from hydra.conf import HydraConf
from hydra.core.utils import JobReturn, JobRuntime, JobStatus, run_job
from hydra.errors import InstantiationException
from hydra.types import HydraContext
from hydra.utils import instantiate
from omegaconf import DictConfig, OmegaConf

from alsweep.composing.composer import Composition
from alsweep.composing.frozen import Config
from alsweep.composing.grid import Axes, as_overrides
from alsweep.composing.hydra_settings import split_overrides
from alsweep.config.building import TARGET, locate
from alsweep.config.trust import import_from
from alsweep.storage.run_folder import RunFolder
from alsweep.study.runs.logs import ROOT, logging_to
from alsweep.study.runs.state import states_of
from alsweep.utils.errors import InputError, one_line
from alsweep.utils.wording import without_passwords


def as_hydra_job(composition: Composition, run: RunFolder, multirun: bool) -> Config:
    """What to add to a frozen config to run it as a Hydra job. Empty if no setting needs that."""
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


def log_levels(config: Config) -> dict[str, int]:
    """As in Hydra, a job's log has every logger, and `hydra.verbose` asks for more of some."""
    if "hydra" not in config:
        return {}
    verbose = config["hydra"]["verbose"]
    names = [ROOT] if verbose is True else [verbose] if isinstance(verbose, str) else verbose
    return {ROOT: logging.INFO} | dict.fromkeys(names or (), logging.DEBUG)


def in_hydra_job(run: RunFolder, config: Config, carry_out: Callable[[], None]) -> None:
    if "hydra" not in config:
        carry_out()
        return

    def task(_: DictConfig) -> dict[str, Any]:
        carry_out()
        return _outcome(run)

    import_from(config["import_from"])
    JobRuntime().set("name", config["hydra"]["job"]["name"])
    whole = _as_hydra_has_it(config)
    context = HydraContext(cast(Any, None), cast(Any, _Callbacks(whole)))  # a job composes nothing
    returned = run_job(task, whole, "hydra.run.dir", None, context, configure_logging=False)
    if returned.status is JobStatus.FAILED:
        raise returned._return_value  # the property would print to the terminal


@contextmanager
def command_hooks(config: Config | None) -> Iterator[None]:
    if config is None:
        yield
        return
    whole, name = _as_hydra_has_it(config), config["hydra"]["job"]["config_name"]
    is_sweep = config["hydra"]["mode"] == "MULTIRUN"
    with _on_the_terminal(config):
        callbacks = _Callbacks(whole)
        Path(whole.hydra.sweep.dir).mkdir(parents=True, exist_ok=True)
        (callbacks.on_multirun_start if is_sweep else callbacks.on_run_start)(
            config=whole, config_name=name
        )
    yield
    with _on_the_terminal(config):
        if is_sweep:
            callbacks.on_multirun_end(config=whole, config_name=name)
        else:
            callbacks.on_run_end(config=whole, config_name=name, job_return=_job_return(whole))


def _on_the_terminal(config: Config) -> AbstractContextManager[None]:
    return logging_to(logging.StreamHandler(), log_levels(config))


def _as_hydra_has_it(config: Config) -> DictConfig:
    whole = OmegaConf.create({**config, "hydra": HydraConf})
    whole.merge_with({"hydra": config["hydra"]})
    OmegaConf.set_struct(whole, True)
    return whole


class _Callbacks:
    """Any hook, such as `on_job_end`, is called on each. Those that end go in reverse order."""

    def __init__(self, whole: DictConfig) -> None:
        try:
            self._each = list(map(instantiate, whole.hydra.callbacks.values()))
        except InstantiationException as error:
            cause = one_line(error.__cause__ or error)
            raise InputError(f"Cannot make one of hydra.callbacks: {cause}") from error

    def __getattr__(self, hook: str) -> Callable[..., None]:
        return partial(self._call, hook)

    def _call(self, hook: str, **arguments: Any) -> None:
        for callback in self._each[:: -1 if hook.endswith("_end") else 1]:
            try:
                getattr(callback, hook)(**arguments)
            except Exception as error:
                name = type(callback).__name__
                warnings.warn(f"Callback {name}.{hook} raised {one_line(error)}", stacklevel=1)


def _outcome(run: RunFolder) -> dict[str, Any]:
    """What a job returns."""
    summary, episodes = run.summary(), run.episodes()
    last: Any = episodes[-1] if episodes else {}
    figures = {key: last.get(key) for key in ("labeled", "dev", "test")}
    return {"run": run.id, "status": summary and summary["status"], **figures}


def _job_return(whole: DictConfig) -> JobReturn:
    """Hydra's result of a single run, read from its folder: another process carried it out."""
    hydra = whole.hydra
    run = RunFolder(Path(hydra.run.dir))
    state = states_of([run])[run]
    returned = JobReturn(
        overrides=list(hydra.overrides.task),
        cfg=OmegaConf.masked_copy(whole, [str(key) for key in whole if key != "hydra"]),
        hydra_cfg=OmegaConf.masked_copy(whole, "hydra"),
        working_dir=hydra.runtime.cwd,
        task_name=hydra.job.name,
    )
    if state.is_bad:
        returned.status, returned.return_value = JobStatus.FAILED, RuntimeError(state.cause)
    elif state.name in ("finished", "waiting"):
        returned.status, returned.return_value = JobStatus.COMPLETED, _outcome(run)
    return returned
