"""A sweep's progress, read from its journals, so that it is the same for every launcher."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from tqdm import tqdm

from alsweep.storage.records import Episode
from alsweep.storage.run_folder import RunFolder
from alsweep.study.planning.plan import PlannedRun
from alsweep.utils.progress_bar import progress

log = logging.getLogger(__name__)


@contextmanager
def monitoring(runs: Sequence[PlannedRun]) -> Iterator[Callable[[], None]]:
    """Gives a function that shows what is new: each episode of a single run, or else a bar."""
    if len(runs) == 1:
        yield _Episodes(runs[0].folder).show
        return
    with progress("Sweep", total=len(runs), smoothing=0) as bar:
        yield _Sweep(runs, bar).show


class _Episodes:
    def __init__(self, run: RunFolder) -> None:
        self.run, self.shown = run, run.episode_count()

    def show(self) -> None:
        if self.run.episode_count() > self.shown:
            for episode in self.run.episodes()[self.shown :]:
                log.info(_described(episode))
                self.shown += 1


class _Sweep:
    def __init__(self, runs: Sequence[PlannedRun], bar: tqdm) -> None:
        self.goals, self.bar = {run.folder: run.episodes for run in runs}, bar
        self.counts = {run: run.episode_count() for run in self.goals}  # of those not yet over
        self.launched: set[RunFolder] = set()
        self.news = ""
        bar.n = bar.initial = self._done()

    def show(self) -> None:
        for run, before in list(self.counts.items()):
            if run.job.exists():
                self.launched.add(run)
            elif run in self.launched or run.episode_count() > before:
                del self.counts[run]
                continue
            if run.journal.exists() and (count := run.episode_count()) > before:
                self.counts[run], self.news = count, f". {_described(run.episodes()[-1])}"
        ended = len(self.goals) - len(self.counts)
        self.bar.set_postfix_str(f"{ended}/{len(self.goals)} runs{self.news}", refresh=False)
        self.bar.update(self._done() - self.bar.n)

    def _done(self) -> float:
        """How many runs' worth is done. Later episodes and the full-data fit take longer."""
        shares = (min(1, count / self.goals[run]) for run, count in self.counts.items())
        return len(self.goals) - sum(1 - 0.85 * share**1.4 for share in shares)


def _described(episode: Episode) -> str:
    splits = {"dev": episode["dev"], "test": episode["test"]}
    scores = "".join(f", {name} F1 {s['f1']:.3f}" for name, s in splits.items() if s)
    return f"Episode {episode['episode']}: {episode['labeled']:,} labelled{scores}"
