"""The weights of runs' last models, for the learners that other hardware would train otherwise.

They are in the sweep's folder `weights`, each under the name TIME-BYTES-RUN. TIME is that of the
episode, so one listing shows which are the oldest and what all of them take.
"""

import logging
import re
import shutil
from pathlib import Path

from alsweep.config.trust import Trust, Untrusted
from alsweep.config.versions import is_ours
from alsweep.core.model import Model
from alsweep.core.needs import uses_gpu
from alsweep.saving.packing import pack
from alsweep.saving.placement import Placement
from alsweep.saving.unpacking import unpack
from alsweep.storage.records import Episode
from alsweep.storage.run_folder import RunFolder
from alsweep.utils.errors import is_out_of_gpu_memory, one_line
from alsweep.utils.files import scratch_name

log = logging.getLogger(__name__)

_NAME = re.compile(r"(?P<time>\d+)-(?P<bytes>\d+)-(?P<run>.+)")


def is_worth_keeping(learner: object) -> bool:
    """True of our PyTorch learners: on other hardware, rounding errors make a refit differ."""
    return is_ours(type(learner)) and uses_gpu(learner)


def keep_weights(run: RunFolder, episode: Episode, model: Model, gigabytes: float) -> None:
    """Store them, and delete the sweep's oldest until all fit. A failure does not fail the run."""
    folder = run.sweep / "weights"
    scratch = scratch_name(folder / "new")
    try:
        pack(model, scratch)
        size = sum(file.stat().st_size for file in scratch.rglob("*") if file.is_file())
        own = scratch.rename(folder / f"{episode['time']}-{size}-{run.id}")
    except Exception as error:
        log.warning("The model's weights were not kept: %s", one_line(error))
        shutil.rmtree(scratch, ignore_errors=True)
        return
    for name in sorted(_names(folder), key=lambda name: -int(name["time"])):
        if name[0] != own.name:
            size += int(name["bytes"]) * (name["run"] != run.id)
            if name["run"] == run.id or size > gigabytes * 1e9:
                shutil.rmtree(folder / name[0], ignore_errors=True)


def weights_of(run: RunFolder, episode: Episode) -> Path | None:
    """The folder with this episode's weights, if they are stored."""
    folder, wanted = run.sweep / "weights", (str(episode["time"]), run.id)
    found = (name[0] for name in _names(folder) if name.group("time", "run") == wanted)
    return next((folder / name for name in found), None)


def kept_model(weights: Path, trust: Trust, placement: Placement) -> Model | None:
    """The model with these weights, or None if they are damaged."""
    try:
        return unpack(weights, trust, placement)
    except Exception as error:  # each library has its own for a file that it cannot read
        if isinstance(error, Untrusted | MemoryError) or is_out_of_gpu_memory(error):
            raise
        log.warning("Warning: %s is damaged (%s). Fitting again.", weights, one_line(error))
        return None


def _names(folder: Path) -> list[re.Match[str]]:
    return list(filter(None, (_NAME.fullmatch(path.name) for path in folder.glob("*"))))
