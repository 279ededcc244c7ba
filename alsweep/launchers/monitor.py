"""A sweep's progress, read from its journals, so that it is the same for every launcher."""

import logging
import time
from collections.abc import Sequence

from alsweep.planning.plan import PlannedRun
from alsweep.results.records import Episode
from alsweep.utils.progress import duration

log = logging.getLogger(__name__)

SECONDS_BETWEEN_LINES = 5


class Monitor:
    """Calling it prints what is new: every episode of a single run, and a digest of a sweep."""

    def __init__(self, runs: Sequence[PlannedRun]) -> None:
        self.goals = {run.folder: run.episodes for run in runs}
        self.counts = {run: run.episode_count() for run in self.goals}
        self.open = set(self.goals)
        self.start: tuple[float, float] | None = None  # the time, and the share done by then
        self.last_line = 0.0

    def __call__(self) -> None:
        is_single = len(self.goals) == 1
        if not is_single and time.time() - self.last_line < SECONDS_BETWEEN_LINES:
            return
        news = []
        for run in [run for run in self.goals if run in self.open]:
            if run.episode_count() > self.counts[run]:
                fresh = run.episodes()[self.counts[run] :]
                self.counts[run] += len(fresh)
                news += [(run, episode) for episode in fresh]
            summary = run.summary()
            if summary and summary["status"] != "running" and not run.job.exists():
                self.open.remove(run)
        news.sort(key=lambda pair: pair[1]["time"])
        for run, episode in news if is_single else news[-1:]:
            name = "" if is_single else f"{run.id.rpartition('-')[0]} "
            log.info("[%s] %s%s", self._standing(), name, _described(episode))
            self.last_line = time.time()

    def _share_done(self) -> float:
        """Later episodes train on more, and the full-data fit comes last."""
        shares = [
            0.85 * min(1, self.counts[run] / goal) ** 1.4 if run in self.open else 1
            for run, goal in self.goals.items()
        ]
        return sum(shares) / max(1, len(shares))

    def _standing(self) -> str:
        share, total = self._share_done(), len(self.goals)
        parts = [f"{total - len(self.open)}/{total} runs"] if total > 1 else []
        parts.append(f"{share:.0%}")
        # From the first news on: start-up and queueing say nothing of the pace.
        started, share_then = self.start = self.start or (time.time(), share)
        if (gained := share - share_then) > 0.03 and share < 1:
            parts.append(f"about {duration((time.time() - started) / gained * (1 - share))} left")
        return ", ".join(parts)


def _described(episode: Episode) -> str:
    splits = {"dev": episode["dev"], "test": episode["test"]}
    scores = "".join(f", {name} F1 {s['f1']:.3f}" for name, s in splits.items() if s)
    return f"episode {episode['episode']}: {episode['labeled']:,} labelled{scores}"
