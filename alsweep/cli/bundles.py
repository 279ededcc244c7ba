"""`alsweep bundle` and `alsweep repeat`."""

import logging
from argparse import Namespace
from pathlib import Path

from alsweep.cli.output import print_states, shown
from alsweep.cli.places import Place
from alsweep.cli.sweep import print_views, states_after
from alsweep.composing.catalogue import Catalogue
from alsweep.composing.grid import parse_overrides
from alsweep.config.trust import Trust
from alsweep.study.bundle.archive import write_bundle
from alsweep.study.bundle.manifest import Manifest
from alsweep.study.bundle.repetition import Repetition
from alsweep.study.launching.launch import launch
from alsweep.study.planning.planner import Planner
from alsweep.utils.errors import InputError
from alsweep.utils.wording import counted, listed

log = logging.getLogger(__name__)


def bundle(arguments: Namespace) -> int:
    sweep, output = Place.of(arguments.where).sweep(), arguments.output
    if output.suffix != ".zip" or output.is_dir():
        raise InputError(f"A bundle is a zip file. Name one, as in -o {sweep.resolve().name}.zip")
    made = write_bundle(sweep, output, with_corpus=arguments.with_corpus, trust=arguments.trust)
    for warning in made.warnings():
        log.warning("Warning: %s", warning)
    inputs = made.manifest.inputs
    packed = [*map(made.own.place_of, [*made.own.presets, *made.own.modules])]
    packed += [each.place for each in inputs if each.is_packed]
    size = max(0.1, output.stat().st_size / 1e6)
    print(f"Wrote {shown(output)} ({size:,.1f} MB), with {counted(len(made.runs), 'run')}.")
    if packed:
        print(f"Your files in it: {listed(packed, 20)}.")
    if left_out := [each.place for each in inputs if not each.is_packed]:
        advice = " Add --with-corpus if you may share it." * (not arguments.with_corpus)
        print(f"Left out, for others to bring: {listed(left_out, 20)}.{advice}")
    elif arguments.with_corpus and not any(each.is_corpus for each in inputs):
        print("The corpus is no file of yours, so others get it as you did.")
    print(f"To repeat it, unpack it and give this command inside: {made.manifest.command}")
    return 0


def repeat(arguments: Namespace) -> int:
    manifest = Manifest.here()
    with Trust(Path.cwd(), arguments.trust, arguments.overrides).guarding():
        planner = Planner(Catalogue(arguments.config_dir))
        command = parse_overrides(arguments.overrides, planner.catalogue)
        repetition = Repetition(manifest, planner, command)
        plan, checks = repetition.plan, list(repetition.checks())
    print(*checks, sep="\n", flush=True)
    if arguments.check:
        return 0
    repetition.begin()
    log.info("%s in %s.", counted(len(plan.runs), "run"), shown(plan.options.folder))
    states = states_after(*launch(plan))
    if any(state.name != "finished" for state in states.values()):
        print_states(states)
        print("\nRepeat the command to carry on, and to compare the runs once all have finished.")
        return 1
    departures = repetition.departures()
    for id, how in departures.items():
        print(f"{id} {how}.")
    same = len(plan.runs) - len(departures)
    print(f"The same labels and scores as the author's: {same:,} of {counted(len(states), 'run')}.")
    print_views(plan.options)
    return int(bool(departures))
