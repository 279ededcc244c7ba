"""Taking a project one step on. A step may be killed at any point, and is then repeated."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from alsweep.composing.assembly import Config
from alsweep.core.wrappers import in_role
from alsweep.loop.context import RunContext
from alsweep.oracles.base import AsksPeople
from alsweep.oracles.human import Human
from alsweep.oracles.ledger import Ledger
from alsweep.project.drafting import Draft, drafted
from alsweep.project.folder import ProjectFolder
from alsweep.project.page import status_page
from alsweep.project.revision import revised, warn_of_overruled
from alsweep.project.standing import status_of
from alsweep.project.status import Status
from alsweep.storage.records import Episode
from alsweep.storage.run_folder import RunFolder, find_runs
from alsweep.study.planning.plan import prepare
from alsweep.study.runs.execution import execute, keep_at_hand
from alsweep.study.runs.summary import opening_summary
from alsweep.utils.errors import InputError
from alsweep.utils.files import is_held, lock, write_atomically

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Step:
    status: Status
    context: RunContext
    ledger: Ledger  # as it was taken in


def start(folder: ProjectFolder, overrides: Sequence[str], config_dirs: Sequence[Path]) -> Step:
    """A start that was interrupted can be repeated. One that is refused leaves no folder."""
    _check_vacant(folder)
    draft = None if folder.exists() else drafted(folder, overrides, config_dirs)
    with turn(folder):
        _check_vacant(folder)
        if draft is None or folder.exists():
            draft = drafted(folder, overrides, config_dirs)
        return _carry_out(folder, draft)


def advance(
    folder: ProjectFolder, overrides: Sequence[str] = (), config_dirs: Sequence[Path] = ()
) -> Step:
    with turn(folder):
        return _carry_out(folder, drafted(folder, overrides, config_dirs))


@contextmanager
def turn(folder: ProjectFolder) -> Iterator[None]:
    """One command works on a project at a time."""
    if is_held(folder.lock):
        log.info("Waiting for another command that is at work on this project.")
    with lock(folder.lock):
        yield


def people_of(context: RunContext) -> AsksPeople:
    """Where a model gives all labels, people can still correct them in the review file."""
    return in_role(context.components.oracle, AsksPeople) or Human()


def _carry_out(folder: ProjectFolder, draft: Draft) -> Step:
    run, config, kept = folder.run, draft.run.config, draft.kept
    context = draft.run.on_this_machine()
    people = people_of(context)
    ledger = people.collect(kept.corpus, folder.path)
    earlier = draft.before.existing if draft.before else {}
    warn_of_overruled(dict(kept.existing.items() - earlier.items()), kept.corpus, ledger)
    prepare([draft.run])
    history = revised(_journal(run, config), context, kept.existing, ledger)

    # Nothing was refused. Each file now follows from those before it, or can be made again.
    draft.settings.save(folder.settings)
    if kept is not draft.before:
        kept.save(folder.corpus)
    with run.lock():
        if history != run.episodes():
            run.replace_episodes(history)
        run.write_config(config)
        summary = opening_summary(config, run.summary())
        # Without this, a run that starts with existing labels passes for release 1's, in float32.
        summary["precision"] = context.hardware.precision
        run.write_summary(summary)
    keep_at_hand(config, context.encoded_corpus)
    execute(run)

    status = status_of(folder, context, people)
    write_atomically(folder.page, status_page(status))
    status.save(folder)
    return Step(status, context, ledger)


def _journal(run: RunFolder, config: Config) -> list[Episode]:
    """Without the findings of a stop rule that no longer applies."""
    history = run.episodes()
    if run.has_config() and run.config()["stop"] != config["stop"]:
        for line in history:
            line.pop("stop", None)
    return history


def _check_vacant(folder: ProjectFolder) -> None:
    if folder.exists() and folder.status.exists():
        raise InputError(
            f"{folder.path} is a project already. Go on with `alsweep project next`, which also "
            "takes new settings, or name another folder."
        )
    ours = (folder.settings, folder.corpus, folder.status, folder.page, folder.run.path)
    in_the_way = [*filter(Path.exists, ours), *(run.path for run in find_runs(folder.path))]
    if in_the_way and not folder.lock.exists():
        raise InputError(f"{in_the_way[0]} is in the way. Name another folder for the project.")
