"""`alsweep.load_model`."""

from os import PathLike
from pathlib import Path

from alsweep.saving.folder import ModelFolder
from alsweep.saving.predictor import Predictor
from alsweep.saving.trust import Trust
from alsweep.saving.unpacking import unpack
from alsweep.utils.errors import InputError, is_out_of_gpu_memory, one_line
from alsweep.utils.hardware import chosen_device


def load_model(folder: str | PathLike[str], *, trust: bool = False) -> Predictor:
    """What `alsweep save` wrote. Only with `trust` is any code run that the folder names."""
    saved = ModelFolder(Path(folder).expanduser())
    saved.check()
    saved.warn_of_requirements()
    try:
        predictor = unpack(saved.parts, Trust(saved.path, trust), chosen_device("auto"))
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each library has its own for a file that it cannot read
        if is_out_of_gpu_memory(error):
            raise
        raise saved.damaged(one_line(error)) from error
    if not isinstance(predictor, Predictor):
        raise saved.damaged("it holds no model")
    return predictor
