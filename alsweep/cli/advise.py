"""`alsweep advise FILE [OVERRIDES]`."""

import logging
import textwrap
from argparse import Namespace
from functools import partial

from alsweep.cli.output import print_states
from alsweep.cli.sweep import print_views, states_after
from alsweep.data.inspection import summary_lines
from alsweep.study.advice import recommendation
from alsweep.study.advice.candidates import Candidates, candidates_for
from alsweep.study.advice.dataset_share import dataset_advice, dataset_plan
from alsweep.study.advice.handover import project_command
from alsweep.study.advice.race import Race, unsettled, with_full_data
from alsweep.study.advice.request import AdviceRequest
from alsweep.study.advice.sample import Sample
from alsweep.study.launching.launch import launch, launch_once
from alsweep.utils.terminal import printable
from alsweep.utils.wording import listed

log = logging.getLogger(__name__)

WIDTH = 100


def advise(arguments: Namespace) -> int:
    request = AdviceRequest(arguments.file, arguments.overrides, arguments.config_dir)
    sample = Sample.of(request)
    log.info("\n".join(summary_lines(sample.corpus)))
    candidates = candidates_for(request, sample)
    if not sample.is_too_small:
        dataset_plan(request, sample, candidates.plain)  # to refuse a bad goal before the race
    if sample.is_too_small:
        chosen, total = candidates.pairs[0][1], None
        _print(recommendation.without_a_race(sample, chosen))
    elif race := _race(request, candidates):
        chosen, total = race.chosen, race.total
        total = None if request.given.get("goal") == ["dataset"] else total
        launch_once(whole := dataset_plan(request, sample, chosen))
        _print([*recommendation.advice(race), *dataset_advice(whole)])
        print_views(race.plan.options)
    else:
        return 1
    _print([recommendation.how_to_begin(sample, total)])
    print(project_command(request, chosen, total))
    return 0


def _race(request: AdviceRequest, candidates: Candidates) -> Race | None:
    """Run the comparison. If some runs do not finish, it lists them and returns None."""
    models = listed(dict.fromkeys(at_random.model for at_random, _ in candidates.pairs))
    log.info("Comparing %s, with and without active learning, against a plain baseline.", models)
    plan, failures = launch(candidates.plan, partial(unsettled, candidates))
    states = states_after(plan, failures)
    if unfinished := {run: state for run, state in states.items() if state.name != "finished"}:
        print_states(unfinished)
        print("\nThere is no advice until these runs have finished. Repeat the command for it.")
        return None
    if "full_data" not in request.given:
        launch_once(with_full_data(Race(candidates, plan).chosen))
    return Race(candidates, plan)


def _print(paragraphs: list[str]) -> None:
    for paragraph in paragraphs:
        lines = textwrap.wrap(
            printable(paragraph), WIDTH, break_long_words=False, break_on_hyphens=False
        )
        print("", *lines, sep="\n")
