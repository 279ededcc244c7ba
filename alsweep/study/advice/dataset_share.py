"""What `goal=dataset` would leave to people, by simulating it on the sample."""

from statistics import fmean

from alsweep.composing.grid import Axes
from alsweep.storage.factors import group_of
from alsweep.study.advice.candidates import Candidate
from alsweep.study.advice.request import METHOD, AdviceRequest
from alsweep.study.advice.sample import Sample
from alsweep.study.planning.plan import Plan

SEEDS, BATCHES = (0, 1), 16
_OF_THE_RACE = (*METHOD, "seed", "settle", "stop", "budget", "name")


def dataset_plan(request: AdviceRequest, sample: Sample, chosen: Candidate) -> Plan:
    """The runs that simulate `goal=dataset` with the chosen method, as a sweep of their own."""
    settings = request.given | sample.settings
    axes: Axes = {
        key: values for key, values in settings.items() if group_of(key) not in _OF_THE_RACE
    }
    batch = max(1, sample.corpus.sizes["pool"] // BATCHES)
    own = {"name": f"{chosen.plan.options.name}-dataset", "goal": "dataset", "full_data": False}
    own |= {"budget.initial": batch, "budget.batch": batch, **chosen.settings}
    axes |= {key: [value] for key, value in own.items()} | {"seed": list(SEEDS)}
    return request.planner.plan(axes, multirun=True)


def dataset_advice(plan: Plan) -> list[str]:
    """One paragraph, or none if a run has not met the goal."""
    summaries = [run.folder.summary() for run in plan.runs]
    goals = [summary["goal"] for summary in summaries if summary and "goal" in summary]
    if len(goals) < len(summaries) or not all(goal["met"] for goal in goals):
        return []
    rows = goals[0]["by_people"] + goals[0]["by_model"]
    share = fmean(goal["by_people"] for goal in goals) / rows
    outlook = "A larger corpus usually needs a smaller share."
    if share >= 0.9:
        outlook = "So the model hardly helps, unless the corpus is far larger or the limit looser."
    return [
        f"To label every row with at most {100 * goals[0]['error']:g}% wrong (goal=dataset), "
        f"people would label about {share:.0%} of a corpus like the sample's pool of {rows:,}, and "
        f"the model the rest. {outlook}"
    ]
