"""Which MLflow runs are a folder's own.

Many folders may hold runs with one id. So an MLflow run is tagged with the id, the time at which
the attempt began, and the folder's path, which tells a folder from its copies. It gets all three
when it is created, so that no kill can leave a run that nobody claims.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from alsweep.storage.records import Episode, Summary
from alsweep.storage.run_folder import RunFolder
from alsweep.utils.errors import InputError

RUN_ID, _CREATED, _FOLDER = "alsweep.run_id", "alsweep.created", "alsweep.folder"
_SYNCED, _REPLACED = "alsweep.synced", "alsweep.replaced_by"
WITH_DELETED = 3  # MLflow's ViewType.ALL


@dataclass(frozen=True)
class Attempt:
    """What a run's folder holds now."""

    run: RunFolder
    created: int
    history: Sequence[Episode]
    home: Path | None  # the folder of an SQLite file, which is moved and copied with the runs in it

    @property
    def owner_tags(self) -> dict[str, str]:
        path = self.run.path.resolve()
        if self.home and path.is_relative_to(self.home):
            path = path.relative_to(self.home)
        return {RUN_ID: self.run.id, _CREATED: str(self.created), _FOLDER: path.as_posix()}

    @property
    def progress_tags(self) -> dict[str, str]:
        return {_SYNCED: _mark(self.history)}

    def claim(self, client: Any, experiment: str) -> Any | None:
        """The MLflow run that shows this attempt, if any; the folder's outdated ones are deleted.

        A user may have deleted it, and it may belong to the folder that this one is a copy of.
        """
        found = client.search_runs([experiment], f"tags.`{RUN_ID}` = '{self.run.id}'", WITH_DELETED)
        ours = [shown for shown in found if shows_an_attempt_of(shown, self.run)]
        fitting = [shown for shown in ours if self._fits(shown)]
        kept = max(fitting, key=self.may_change, default=None)
        for shown in filter(self.may_change, ours):
            # One that was replaced and is not deleted: a user restored it, or we were killed.
            successor = shown.data.tags.get(_REPLACED)
            is_cut_short = successor == str(self.created) and not kept
            if shown is not kept and (not successor or is_cut_short):
                client.set_tag(shown.info.run_id, _REPLACED, self.created)
                client.delete_run(shown.info.run_id)
        return kept

    def may_change(self, shown: Any) -> bool:
        return shown.info.lifecycle_stage == "active" and not self._is_anothers(shown)

    def _fits(self, shown: Any) -> bool:
        tags = shown.data.tags
        if tags[_CREATED] != str(self.created) or _REPLACED in tags:
            return False
        mark = tags.get(_SYNCED, _mark([]))
        if self._is_anothers(shown):  # a copy shares the run for as long as they agree
            return bool(mark == _mark(self.history))
        is_start_of_journal = mark == _mark(self.history[: episodes_in(shown)])
        return bool(is_start_of_journal or shown.info.lifecycle_stage == "deleted")

    def _is_anothers(self, shown: Any) -> bool:
        """Whether the MLflow run belongs to a folder that still exists, of which this is a copy."""
        here = self.run.path.resolve()
        address = (self.home or here.parents[1]) / shown.data.tags.get(_FOLDER, here)
        try:
            return address.resolve() != here and shows_an_attempt_of(shown, RunFolder(address))
        except (OSError, InputError):  # it is there, but we cannot read it
            return True


def state_of(run: RunFolder, summary: Summary) -> str:
    """Its status, or "died" if no process is at work on a run that claims to be running."""
    return "died" if summary["status"] == "running" and not run.is_locked() else summary["status"]


def lost_runs(runs: Iterable[RunFolder]) -> set[RunFolder]:
    return {run for run in runs if (s := run.summary()) and state_of(run, s) in ("failed", "died")}


def shows_an_attempt_of(shown: Any, run: RunFolder) -> bool:
    return shown.data.tags.get(_CREATED) in map(str, run.attempts())


def episodes_in(shown: Any) -> int:
    return int(shown.data.tags.get(_SYNCED, _mark([])).partition("@")[0])


def _mark(history: Sequence[Episode]) -> str:
    return f"{len(history)}@{history[-1]['time'] if history else 0}"
