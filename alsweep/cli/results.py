"""`alsweep status` and `alsweep report`."""

from argparse import Namespace

from alsweep.cli.output import print_states
from alsweep.cli.places import Place
from alsweep.storage.run_folder import find_runs
from alsweep.study.runs.state import states_of


def status(arguments: Namespace) -> int:
    states = states_of(find_runs(Place.of(arguments.where).sweep()))
    print_states(dict(sorted(states.items(), key=lambda pair: pair[1].name != "finished")))
    return int(any(state.is_bad for state in states.values()))


def report(arguments: Namespace) -> int:
    sweep = Place.of(arguments.where).sweep()
    from alsweep.study.report.report_folder import write_report
    from alsweep.study.report.report_options import ReportOptions, budgets, picks

    options = ReportOptions(
        arguments.baseline,
        arguments.split,
        arguments.metric,
        arguments.axis,
        picks(arguments.variant),
        budgets(arguments.at),
    )
    print(*write_report(sweep, options), sep="\n")
    return 0
