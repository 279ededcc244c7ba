"""`alsweep project new` and `next`. A step may be killed at any point, and is then repeated."""

import logging
import shlex
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from time import sleep

from alsweep.channels.exchange import annotators_in
from alsweep.core.wrappers import layers
from alsweep.oracles.base import Waiting
from alsweep.oracles.models.annotator import CachedAnnotator
from alsweep.oracles.models.costs import spending_in_words
from alsweep.project.certificate import write_certificate
from alsweep.project.folder import ProjectFolder
from alsweep.project.project import Project
from alsweep.project.relabelling import ask_late_skips_again
from alsweep.project.status import NO_BATCHES, Status
from alsweep.storage.run_folder import find_runs
from alsweep.utils.errors import InputError
from alsweep.utils.files import read_json, write_atomically, write_json

log = logging.getLogger(__name__)

SECONDS_BETWEEN_LOOKS = 2.0
LOOKS_IN_A_PAUSE = 15  # a step fits models, so a part of a batch waits until people pause


def start(
    folder: ProjectFolder, overrides: Sequence[str], config_dirs: Sequence[Path]
) -> tuple[Project, Status]:
    """A start that was interrupted can be repeated."""
    with starting(folder) as is_begun:
        project = Project(folder) if is_begun else Project.create(folder, overrides, config_dirs)
        project.change(overrides if is_begun else ())
        _ = project.learning  # which fetches the encoder, if it can
    with folder.turn():
        return project, _step(project)


@contextmanager
def starting(folder: ProjectFolder) -> Iterator[bool]:
    """Gives whether an earlier start has got far. A start that is refused leaves nothing behind."""
    _check_vacant(folder)
    is_new_folder = not folder.path.exists()
    with folder.turn():
        _check_vacant(folder)
        is_begun = _has_begun(folder)
        try:
            yield is_begun
        except InputError:
            for ours in () if is_begun else (folder.store, folder.settings, folder.lock):
                ours.unlink(missing_ok=True)
            if is_new_folder and not any(folder.path.iterdir()):
                folder.path.rmdir()
            raise


def advance(
    project: Project,
    overrides: Sequence[str] = (),
    config_dirs: Sequence[Path] = (),
    *,
    new_batch: bool = False,
) -> Status:
    """With `new_batch`, the open batch's unanswered items go out again with the next one."""
    with project.folder.turn():
        project.store.check()
        project.change(overrides, config_dirs)
        return _step(project, new_batch=new_batch)


def further_steps(project: Project) -> Iterator[Status]:
    """Whenever answers arrive, until the project is done. Any trouble is told of once."""
    status, trouble = Status.of(project.store), None
    stepped = last_look = project.state
    quiet_looks = 0
    while status.state == "waiting":
        sleep(SECONDS_BETWEEN_LOOKS)
        if not project.folder.store.exists():
            raise InputError(f"{project.folder.path} is gone. Watch the project where it is.")
        try:
            with project.folder.turn():
                exchange = project.people.exchange(project.store, project.folder.path)
                _announce(exchange.receive(), project)
                exchange.channel.deliver()
            look = project.state
            last_look, quiet_looks = look, quiet_looks + 1 if look == last_look else 0
            is_complete = not project.requests.unanswered(in_batches=True)
            is_due = is_complete or quiet_looks >= LOOKS_IN_A_PAUSE or look[1:] != stepped[1:]
            if look != stepped and is_due:
                status, stepped = advance(project), project.state
                yield status
            trouble = None
        except (InputError, OSError) as error:
            if str(error) != trouble:
                log.warning("Warning: %s\nStill watching.", trouble := str(error))


def write_views(project: Project) -> Status:
    """The status as a page and as JSON, unless they say it already."""
    folder, status = project.folder, Status.of(project.store)
    if read_json(folder.status) != status.as_json() or not folder.page.exists():
        from alsweep.project.page import status_page

        write_atomically(folder.page, status_page(status))
        write_json(folder.status, status.as_json())
    write_certificate(folder, status.goal, project.store.scheme)
    return status


def _step(project: Project, *, new_batch: bool = False) -> Status:
    store, requests, path = project.store, project.requests, project.folder.path
    exchange = project.people.exchange(store, path)
    is_inside = exchange.folder.is_relative_to(path)
    store.set_fact(
        "batch_folder", str(exchange.folder.relative_to(path) if is_inside else exchange.folder)
    )
    _announce(exchange.receive(), project)
    ask_late_skips_again(store)
    if new_batch and project.asks_for_parts:
        raise InputError(f"--new-batch: {NO_BATCHES}")
    if new_batch:
        requests.close_batches()
    if not requests.unanswered(in_batches=True):
        if (store.fact("chosen_at") or [None])[1:] != project.state or not project.has_run_dry:
            with suppress(Waiting):
                project.choose()
        if not project.asks_for_parts:
            requests.make_batch()
    project.assess()
    _tell_of_spending(project)
    exchange.send()
    return write_views(project)


def _announce(names: Sequence[str], project: Project) -> None:
    """A file's name may suggest a second person where there is none."""
    everyone = annotators_in(project.store)
    command = ["alsweep", "project", "annotators", str(project.folder.path)]
    for name in (name for name in names if name != everyone[0]):
        log.info(
            "New annotator: %s. If that is another name for %s, say so: %s",
            *(name, everyone[0], shlex.join([*command, f"{name}={everyone[0]}"])),
        )


def _tell_of_spending(project: Project) -> None:
    for oracle in layers(project.setup.oracle):
        if isinstance(oracle, CachedAnnotator):
            cache, unit = oracle.cache(project.folder.path), project.store.fact("price")["unit"]
            for line in spending_in_words(cache, unit):
                log.info("%s: %s", oracle.model, line)


def _has_begun(folder: ProjectFolder) -> bool:
    """Whether anything has gone out, or has been answered."""
    if not folder.exists():
        return False
    with closing(folder.open_store()) as store:
        is_answered = store.value("SELECT 1 FROM history WHERE channel != 'source'")
        return bool(store.fact("handouts") or is_answered or folder.status.exists())


def _check_vacant(folder: ProjectFolder) -> None:
    if files := [path for path in (folder.path, *folder.path.parents) if path.is_file()]:
        raise InputError(f"{files[0]} is a file. Name a folder for the project.")
    if folder.exists() and folder.status.exists():
        raise InputError(
            f"{folder.path} is a project already. Go on with `alsweep project next`, which also "
            "takes new settings, or name another folder."
        )
    ours = (folder.settings, folder.store, folder.status, folder.page)
    in_the_way = [*filter(Path.exists, ours), *(run.path for run in find_runs(folder.path))]
    if in_the_way and not folder.lock.exists():
        raise InputError(f"{in_the_way[0]} is in the way. Name another folder for the project.")
