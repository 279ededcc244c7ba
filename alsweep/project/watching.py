"""`next --watch`: a step whenever answers arrive, with nobody at the terminal."""

import logging
from collections.abc import Iterator
from time import sleep

from alsweep.oracles.ledger import Ledger
from alsweep.project.folder import ProjectFolder
from alsweep.project.steps import Step, advance, people_of
from alsweep.utils.errors import InputError
from alsweep.utils.files import lock

log = logging.getLogger(__name__)

SECONDS_BETWEEN_LOOKS = 2.0
LOOKS_IN_A_PAUSE = 15  # a step fits many models, so a part of a batch waits until people pause


def further_steps(folder: ProjectFolder, step: Step) -> Iterator[Step]:
    """Until the project is done. A faulty answer, or a server that is down, is told of once."""
    stamp, trouble, last_look, quiet_looks = _stamp(folder), None, _heard(step.ledger), 0
    while step.status.state == "waiting":
        sleep(SECONDS_BETWEEN_LOOKS)
        try:
            if not (is_due := _stamp(folder) != stamp):
                heard = _heard(ledger := _collect(folder, step))
                last_look, quiet_looks = heard, quiet_looks + 1 if heard == last_look else 0
                has_paused = quiet_looks >= LOOKS_IN_A_PAUSE
                is_due = heard != _heard(step.ledger) and (has_paused or _is_complete(ledger))
            if is_due:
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


def _collect(folder: ProjectFolder, step: Step) -> Ledger:
    with lock(folder.lock):
        return people_of(step.context).collect(step.context.corpus, folder.path)


def _heard(ledger: Ledger) -> object:
    return ledger.opinions, ledger.notes


def _is_complete(ledger: Ledger) -> bool:
    return all(key in ledger.answers for batch in ledger.batches[-1:] for key in batch)
