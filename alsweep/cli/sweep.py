"""`alsweep OVERRIDES [-m]`, with those of Hydra's flags that only show something."""

import logging
from argparse import Namespace
from typing import Any

import yaml

from alsweep.cli.arguments import parser_of
from alsweep.cli.output import print_states, shown
from alsweep.cli.spending import print_spent
from alsweep.composing.catalogue import Catalogue
from alsweep.composing.composer import Composition
from alsweep.composing.config_files import as_input_errors, config_files
from alsweep.composing.grid import Axes, parse_overrides
from alsweep.data.inspection import summary_lines
from alsweep.launchers.slurm import Slurm
from alsweep.storage.run_folder import RunFolder
from alsweep.study.launching.launch import launch
from alsweep.study.planning.plan import Plan
from alsweep.study.planning.planner import Planner
from alsweep.study.planning.sweep_options import SweepOptions
from alsweep.study.runs.state import State, states_of
from alsweep.utils.errors import InputError
from alsweep.utils.wording import counted, without_passwords

log = logging.getLogger(__name__)


def request(arguments: Namespace) -> tuple[Planner, Axes]:
    catalogue = Catalogue(arguments.config_dir)
    return Planner(catalogue, arguments.config_name), parse_overrides(
        arguments.overrides, catalogue
    )


def run(arguments: Namespace) -> int:
    if arguments.info or arguments.hydra_help or arguments.shell_completion:
        return hand_to_hydra(arguments)
    planner, command = request(arguments)
    if arguments.cfg:
        return show_config(planner.compositions(command)[0], arguments)
    plan = planner.plan(command, multirun=arguments.multirun)
    launcher = plan.options.chosen_launcher
    _introduce(plan)
    plan, failures = launch(plan)

    states = states_after(plan, failures)
    print()
    print_states(states)
    print_spent(plan)
    _conclude(plan, [state.name for state in states.values()])
    is_detached = isinstance(launcher, Slurm) and not launcher.wait  # a site's cap may leave some
    is_short = not is_detached and any(state.name == "not started" for state in states.values())
    return int(is_short or any(state.is_bad for state in states.values()))


def states_after(plan: Plan, failures: dict[RunFolder, str]) -> dict[RunFolder, State]:
    failed = {run: State("failed", cause, run.log) for run, cause in failures.items()}
    return states_of(plan.folders) | failed


def _introduce(plan: Plan) -> None:
    for corpus in dict.fromkeys(run.context.corpus for run in plan.runs):
        log.info("\n".join(summary_lines(corpus)))
    choices = [run.config["identity"]["choices"] for run in plan.runs]
    if any("goal" in each for each in choices):
        choices = [each | {"goal": each.get("goal", "model")} for each in choices]
    log.info(" ".join(f"{g}={','.join(dict.fromkeys(c[g] for c in choices))}" for g in choices[0]))
    count, done = len(plan.runs), len(plan.runs) - len(plan.to_do)
    skipped = f", {done} finished already" if done else ""
    runs = "At most " * plan.has_auto_seeds + counted(count, "run")
    log.info("%s in %s%s.", runs, shown(plan.options.folder), skipped)


def _conclude(plan: Plan, states: list[str]) -> None:
    if {"queued", "running"} & set(states):
        print(f"\nTo follow them: alsweep status {shown(plan.options.folder)}")
    if {"failed", "died", "not started"} & set(states):
        print("\nRepeat the command to carry on with the runs that did not finish.")
    if "waiting" in states:
        print("  Then repeat the command.")
    if "finished" not in states:
        return
    if len(states) > 1 or "goal" in plan.runs[0].config["identity"]["choices"]:
        from alsweep.study.report.report_options import ReportOptions
        from alsweep.study.report.verdict import verdict_lines

        print("", *verdict_lines(plan.folders, ReportOptions()), sep="\n")
    print_views(plan.options)


def print_views(options: SweepOptions) -> None:
    folder = shown(options.folder)
    print(f"\nReport: alsweep report {folder}")
    if options.tracking_enabled:
        uri = (
            f" tracking.uri={without_passwords(options.tracking_uri)}"
            if options.tracking_uri
            else ""
        )
        print(f"MLflow: alsweep ui {folder}{uri}")


def show_config(composition: Composition, arguments: Namespace) -> int:
    config = composition.job_config()
    config.pop("corpus_budget", None)
    # The rest of this node may refer to the run's folder, which is not known yet.
    known = {key: composition.resolved("hydra", key) for key in ("job", "launcher", "run")}
    hydra = {"hydra": composition.config["hydra"] | known}
    part: Any = {"job": config, "hydra": hydra, "all": hydra | config}[arguments.cfg]
    for name in arguments.package.split(".") if arguments.package else ():
        if not isinstance(part, dict) or name not in part:
            raise InputError(f"--package: the config has no {arguments.package}.")
        part = part[name]
    print(yaml.safe_dump(part, sort_keys=False, allow_unicode=True), end="")
    return 0


def hand_to_hydra(arguments: Namespace) -> int:
    """Let Hydra show its help, info or completion. `hydra.main` fails under Python 3.14."""
    name = arguments.config_name
    hydra = config_files(Catalogue(arguments.config_dir), name).hydra
    with as_input_errors():
        if arguments.shell_completion:
            hydra.shell_completion(name, arguments.overrides)
        elif arguments.info:
            hydra.show_info(arguments.info, name, arguments.overrides)
        else:
            hydra.hydra_help(name, parser_of("run"), arguments)
    return 0
