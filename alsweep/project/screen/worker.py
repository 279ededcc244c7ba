"""The screen's second process. It does all that takes long, so that the server never has to."""

import gc
import logging
import math
import signal
import sys
import threading
import time
import zipfile
from collections.abc import Sequence
from contextlib import closing, suppress
from multiprocessing.managers import BaseManager, RemoteError
from pathlib import Path
from typing import Any

from alsweep.data.writing import write_records
from alsweep.launchers.local import PROCESSES, end_with_parent
from alsweep.oracles.base import Waiting
from alsweep.project.exporting import ProjectLabels, labelled_rows
from alsweep.project.folder import ProjectFolder
from alsweep.project.learning import Learning
from alsweep.project.project import Project
from alsweep.project.screen.search import Hits, Likeness, by_words
from alsweep.project.settings import Settings
from alsweep.project.steps import write_views
from alsweep.saving import saving
from alsweep.saving.model_folder import ModelFolder
from alsweep.utils.errors import InputError, Unreachable, one_line

log = logging.getLogger(__name__)

SWITCH_INTERVAL = 0.0005  # seconds; each SQL statement may wait this long for a busy thread
_PAUSE = 0.1  # between rounds, in which `project next` can take its turn
_QUIET = 1.0  # without an answer, after which the model is assessed
_RETRY = 30.0
_MOST_BATCHES = 16  # in the queue


class Learner:
    """Lives in the worker. One thread follows the answers, and others serve the server's calls."""

    def __init__(self, folder: ProjectFolder, trust: bool) -> None:
        self._folder, self._trust = folder, trust
        self._project = Project(folder, trust=trust)  # the following thread's
        self._fitting = threading.Lock()  # learners need not be thread-safe
        self._searching, self._search_store = threading.Lock(), folder.open_store()
        self._encoding: Learning | None = None
        self._likeness: Likeness | None = None
        self._trouble: str | None = None
        self._batches, self._assess_after, self._assessed_with = 1, 0.0, 0
        self._quiet_from = 0.0
        threading.Thread(target=self._follow, daemon=True).start()

    def activity(self) -> dict[str, Any]:
        if self._trouble:
            return {"stage": "trouble", "message": self._trouble}
        if learning := self._encoding:
            with suppress(InputError, OSError):
                return {"stage": "encoding", **_progress(learning)}
        return {"stage": "ready" if self._likeness else "starting"}

    def search(self, by: str, what: Any) -> Hits:
        with self._searching:
            if by == "words":
                return by_words(self._search_store, what)
            likeness = self._when_encoded("Search by likeness")
            if not likeness.learning.context.components.reads_encoding:
                raise InputError("This project's learner uses no vectors. Search by words.")
            return getattr(likeness, f"to_{by}")(what)

    def export(self, what: str, file: Path) -> None:
        """The "labelled" rows, "all" rows, or the "model" as a zip file."""
        with closing(Project(self._folder, trust=self._trust)) as project:
            if what == "labelled":
                write_records(labelled_rows(project.store), file)
                return
            self._when_encoded("The model")
            with self._fitting:
                if what == "all":
                    write_records(ProjectLabels(project).all_rows(), file)
                    return
                model = ModelFolder(file.with_suffix(""))
                saving.save(ProjectLabels(project).trained(), model, overwrite=False)
        with zipfile.ZipFile(file, "w") as archive:
            for part in sorted(model.path.rglob("*")):
                archive.write(part, part.relative_to(file.parent))

    def change(self, overrides: Sequence[str]) -> None:
        with closing(Project(self._folder, trust=self._trust)) as project, self._folder.turn():
            project.change(overrides, encode=False)

    def set_goal(self, error: float | None) -> None:
        """The whole corpus with this limit, or else just a model, which has no settings."""
        if error:
            self.change(["goal=dataset", f"goal.error={error}"])
        else:
            keys = Settings.open(self._folder.settings).lines
            self.change(["goal=model", *(f"~{key}" for key in keys if key.startswith("goal."))])

    def _when_encoded(self, what: str) -> Likeness:
        if self._likeness is None:
            raise InputError(f"{what} is ready once the texts are encoded. Try again then.")
        return self._likeness

    def _follow(self) -> None:
        while True:
            try:
                self._round()
                self._trouble = None
                time.sleep(_PAUSE)
            except Exception as error:
                if not isinstance(error, InputError | Waiting | OSError):
                    log.exception("The model has failed.")
                self._trouble = str(error) if isinstance(error, Waiting) else one_line(error)
                self._wait_for_a_mend()

    def _wait_for_a_mend(self) -> None:
        until = time.monotonic() + _RETRY
        with suppress(InputError, OSError):
            settings = self._project.state[1:]
            while time.monotonic() < until and settings == self._project.state[1:]:
                time.sleep(10 * _PAUSE)
        time.sleep(_PAUSE)

    def _round(self) -> None:
        project, store = self._project, self._project.store
        if not self._likeness or self._likeness.learning is not project.checked():
            self._encode()
        is_dry = not project.requests.waiting() and not store.fact("ending")
        is_stale = (store.fact("chosen_at") or [None])[1:] != project.state
        if is_dry or (is_stale and not self._must_keep_choice):
            self._choose()
            self._quiet_from = time.monotonic() + _QUIET
        # Choosing comes first, so the estimate waits for a pause or for 5% more answers.
        now, count = time.monotonic(), len(store.history.answers)
        is_wanted = now > self._quiet_from or count > 1.05 * self._assessed_with
        if is_wanted and now > self._assess_after and not project.is_assessed:
            with self._fitting:
                project.assess()
            write_views(project)
            self._assess_after, self._assessed_with = now + 5 * (time.monotonic() - now), count

    @property
    def _must_keep_choice(self) -> bool:
        project = self._project
        return bool(project.store.fact("handing_out")["in_batches"] and project.requests.waiting())

    def _encode(self) -> None:
        learning = self._project.checked()
        try:
            if not _progress(learning)["is_ready"]:
                self._encoding, self._likeness, self._trouble = learning, None, None
            self._likeness = Likeness(self._project.learning, self._search_store)
        finally:
            self._encoding = None

    def _choose(self) -> None:
        """Enough to last until the next choice, even if an assessment comes between."""
        project, store = self._project, self._project.store
        spent = store.history.spent
        with self._fitting, project.folder.turn():
            project.choose(only_people=True, batches=self._batches, on_screen=True)
        needed = math.ceil(3 * (store.history.spent - spent) / store.fact("budget")["batch"])
        most = 1 if store.fact("handing_out")["in_batches"] else _MOST_BATCHES
        self._batches = min(max(needed, 1), most)


def _progress(learning: Learning) -> dict[str, Any]:
    context = learning.context
    if not context.components.reads_encoding:
        return {"done": 0, "total": 0, "is_ready": True}
    return context.encoded_corpus.progress(context.components.encoding, context.hardware)._asdict()


class _Manager(BaseManager):
    Learner: Any


_Manager.register("Learner", Learner)


def _set_up_process() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server to act on
    sys.setswitchinterval(SWITCH_INTERVAL)
    gc.set_threshold(50_000)
    end_with_parent()


class Worker:
    """The server's side. It starts the process, and starts it again if it dies."""

    def __init__(self, folder: ProjectFolder, *, trust: bool) -> None:
        self.activity: dict[str, Any] = {"stage": "starting"}
        self._arguments = folder, trust
        self._learner: Any = None
        self._is_up, self._is_closed = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._supervise, daemon=True)
        self._thread.start()

    def call(self, method: str, *arguments: object) -> Any:
        """One of `Learner`'s."""
        with suppress(EOFError, ConnectionError, FileNotFoundError, RemoteError):
            if self._is_up.wait(_RETRY):
                return getattr(self._learner, method)(*arguments)
        raise Unreachable("The model's process is starting again. Try once more in a moment.")

    def close(self) -> None:
        self._is_closed.set()
        self._thread.join()

    def _supervise(self) -> None:
        pause = 1.0
        while not self._is_closed.is_set():
            manager = _Manager(ctx=PROCESSES)
            try:
                manager.start(_set_up_process)
                self._learner = manager.Learner(*self._arguments)
                self._is_up.set()
                while not self._is_closed.wait(0.25):
                    self._report(self._learner.activity())
            except (EOFError, OSError, InputError, RemoteError):
                self._is_up.clear()
                if not self._is_closed.wait(0.5):  # on Ctrl-C, it may end a moment before we do
                    cause = "Its process has ended, as happens when memory runs out."
                    self._report({"stage": "trouble", "message": f"{cause} It starts again."})
                self._is_closed.wait(pause := min(2 * pause, 10 * _RETRY))
            finally:
                if hasattr(manager, "shutdown"):  # which it has once it is started
                    manager.shutdown()

    def _report(self, activity: dict[str, Any]) -> None:
        if activity["stage"] == "trouble" and activity != self.activity:
            log.warning("Warning: the model cannot learn. %s", activity["message"])
        self.activity = activity
