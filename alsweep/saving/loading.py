"""`alsweep.load_model`."""

from os import PathLike
from pathlib import Path

from alsweep.config.trust import Trust, Untrusted
from alsweep.saving.model_folder import ModelFolder
from alsweep.saving.placement import Placement
from alsweep.saving.predictor import Predictor
from alsweep.saving.unpacking import unpack
from alsweep.utils.errors import InputError, is_out_of_gpu_memory, one_line


def load_model(
    folder: str | PathLike[str],
    *,
    device: str = "auto",
    precision: str = "auto",
    trust: bool = False,
) -> Predictor:
    """What `alsweep save` wrote. `trust` allows any code that the folder names, from now on.

    `device` is "cpu", "cuda" or "cuda:N", and `precision` is "float32" or "bfloat16". By default
    it takes a GPU if there is one, and bfloat16 only if it was saved so and that is fast here.
    """
    placement = Placement(device, precision)
    if device != "auto":
        _ = placement.chosen_device  # a card that is not there is refused for any model
    saved = ModelFolder(Path(folder).expanduser())
    saved.check()
    saved.warn_of_requirements()
    with Trust(saved.path, trust).guarding() as guard:
        try:
            predictor = unpack(saved.parts, guard, placement)
        except (InputError, Untrusted, MemoryError):
            raise
        except Exception as error:  # each library has its own for a file that it cannot read
            if is_out_of_gpu_memory(error):
                raise
            raise saved.damaged(one_line(error)) from error
    if not isinstance(predictor, Predictor):
        raise saved.damaged("it holds no model")
    return predictor
