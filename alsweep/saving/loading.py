"""`alsweep.load_model`."""

from os import PathLike
from pathlib import Path

from alsweep.config.trust import Trust, Untrusted
from alsweep.saving.folder import ModelFolder
from alsweep.saving.predictor import Predictor
from alsweep.saving.unpacking import unpack
from alsweep.utils.errors import InputError, is_out_of_gpu_memory, one_line
from alsweep.utils.hardware import chosen_device


def load_model(folder: str | PathLike[str], *, trust: bool = False) -> Predictor:
    """What `alsweep save` wrote. `trust` allows any code that the folder names, from now on."""
    saved = ModelFolder(Path(folder).expanduser())
    saved.check()
    saved.warn_of_requirements()
    with Trust(saved.path, trust).guarding() as guard:
        try:
            predictor = unpack(saved.parts, guard, chosen_device("auto"))
        except (InputError, Untrusted, MemoryError):
            raise
        except Exception as error:  # each library has its own for a file that it cannot read
            if is_out_of_gpu_memory(error):
                raise
            raise saved.damaged(one_line(error)) from error
    if not isinstance(predictor, Predictor):
        raise saved.damaged("it holds no model")
    return predictor
