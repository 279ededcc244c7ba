"""`next --watch`: a step whenever answers arrive, with nobody at the terminal."""

import logging
from collections.abc import Iterator
from time import sleep

from alsweep.projects.folder import ProjectFolder
from alsweep.projects.steps import Step, advance, people_of
from alsweep.utils.errors import InputError
from alsweep.utils.storage import lock

log = logging.getLogger(__name__)

SECONDS_BETWEEN_LOOKS = 2.0


def further_steps(folder: ProjectFolder, step: Step) -> Iterator[Step]:
    """Until the project is done. A faulty answer, or a server that is down, is told of once."""
    stamp, trouble = _stamp(folder), None
    while step.status.state == "waiting":
        sleep(SECONDS_BETWEEN_LOOKS)
        try:
            if _stamp(folder) != stamp or _has_news(folder, step):
                step = advance(folder)
                stamp = _stamp(folder)
                yield step
            trouble = None
        except (InputError, OSError) as error:
            if not folder.exists():
                raise InputError(f"{folder.path} is gone. Watch the project where it is.") from None
            if str(error) != trouble:
                log.warning("Warning: %s\nStill watching.", trouble := str(error))


def _stamp(folder: ProjectFolder) -> object:
    """Changes when another command, or an editor, changes the project."""
    return folder.settings.read_bytes(), folder.corpus.stat().st_mtime_ns


def _has_news(folder: ProjectFolder, step: Step) -> bool:
    with lock(folder.lock):
        ledger = people_of(step.context).collect(step.context.corpus, folder.path)
    return (ledger.opinions, ledger.notes) != (step.ledger.opinions, step.ledger.notes)
