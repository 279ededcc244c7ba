"""`alsweep plan`. It writes nothing."""

from argparse import Namespace
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from alsweep.cli.output import print_table, shown
from alsweep.cli.spending import print_estimate
from alsweep.cli.sweep import request
from alsweep.learners.tuning import Tuning
from alsweep.storage.records import Identity
from alsweep.storage.run_folder import RunFolder, find_runs
from alsweep.study.planning.plan import PlannedRun
from alsweep.study.runs.state import states_of
from alsweep.utils.progress_bar import duration
from alsweep.utils.wording import counted

_SLOW_ON_A_CPU = (
    "This learner trains a transformer in every episode, which can take hours without a GPU. "
    "Time one seed first, or try recipe=quick."
)


def plan(arguments: Namespace) -> int:
    planner, command = request(arguments)
    planned = planner.plan(command, multirun=True)
    at_a_time = planned.options.chosen_launcher.at_a_time(planned.options.threads)
    states, to_do = states_of(planned.folders), set(planned.to_do)
    rows, seconds = [], _Timings(find_runs(planned.options.folder))
    estimates: list[float | None] = []
    for run in planned.runs:
        done = 0 if planned.options.fresh else run.folder.episode_count()
        state = states[run.folder]
        action = "done" if run not in to_do else state.name if state.is_active else "to run"
        estimate = seconds.left(run, done) if run in to_do else None
        estimates += [estimate] * (run in to_do)
        time = "" if estimate is None else duration(estimate)
        rows.append([run.folder.id, action, f"{done}/{run.episodes}", time])
    print_table(["run", "state", "episodes", "time"], rows)

    count = len(planned.runs)
    print(f"{counted(count, 'run')} in {shown(planned.options.folder)}: ", end="")
    print(f"{count - len(to_do):,} done, {len(to_do):,} to run.")
    if planned.has_auto_seeds:
        print("These are the most that seed=auto may need.")
    if known := [estimate for estimate in estimates if estimate is not None]:
        total = fmean(known) * len(estimates)
        wall = max(total / min(at_a_time, len(estimates)), *known)
        print(
            f"Estimated time: about {duration(wall)}, {min(at_a_time, len(estimates))} at a time, "
            "without encoding, full-data fits or waiting in a queue."
        )
    elif to_do:
        print("No estimate of the time yet: it needs a finished run with this corpus and learner.")
        if any(isinstance(run.context.components.learner, Tuning) for run in to_do):
            print(_SLOW_ON_A_CPU)
    print_estimate(planned)
    return 0


class _Timings:
    """The seconds that each episode took in finished runs, by how alike those runs are."""

    def __init__(self, runs: Sequence[RunFolder]) -> None:
        self.seconds: dict[object, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
        for run in runs:
            if (summary := run.summary()) and summary["status"] == "finished":
                kinds = _kinds(run.identity())
                for episode in run.episodes():
                    for kind in kinds:
                        self.seconds[kind][episode["episode"]].append(
                            sum(episode["seconds"].values())
                        )

    def left(self, run: PlannedRun, done: int) -> float | None:
        for kind in _kinds(run.config["identity"]):
            if known := self.seconds.get(kind):
                return sum(fmean(known[min(e, max(known))]) for e in range(done, run.episodes))
        return None


def _kinds(identity: Identity) -> list[tuple[str, ...]]:
    choices = identity["choices"]
    closest = (identity["corpus"], choices["learner"], choices["encoding"], choices["strategy"])
    return [closest, closest[:3], closest[:2]]
