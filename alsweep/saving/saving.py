"""`alsweep save`: a model is written, read back and tried before it takes its place."""

import logging
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from alsweep.config.trust import Trust, remember
from alsweep.saving import serving
from alsweep.saving.card import card_of
from alsweep.saving.model_folder import ModelFolder
from alsweep.saving.packing import pack
from alsweep.saving.placement import Placement
from alsweep.saving.predictor import Predictor
from alsweep.saving.trained import Trained
from alsweep.saving.unpacking import unpack
from alsweep.utils.arrays import Floats, dense
from alsweep.utils.errors import InputError, one_line
from alsweep.utils.wording import listed

log = logging.getLogger(__name__)

T = TypeVar("T")

TEXTS_TRIED = 16
# A text's vectors are rounded otherwise in another batch. As shares of the largest value:
TOLERANCE = {"float32": 1e-3, "bfloat16": 0.1}

_ENCODING_ADVICE = (
    "A saved model has no pool. Give the class a method without_pool(pool), which returns an "
    "encoding that keeps what it has learnt from the pool in the fields of a dataclass."
)
_MODEL_ADVICE = "Make it a dataclass, with a field for everything that it has learnt."


def save(trained: Trained, folder: ModelFolder, *, overwrite: bool) -> None:
    card, hardware = card_of(trained), trained.session.context.hardware
    placement = Placement(hardware.device, hardware.precision)
    with folder.draft(overwrite=overwrite) as draft:
        draft.path.mkdir()
        serving.describe(draft.path)
        pack(trained.predictor, draft.parts)
        trust = Trust(folder.path, is_given=True)
        _check_copy(trained, lambda: unpack(draft.parts, trust, placement))
        draft.card.write_text(card, encoding="utf-8")
        draft.seal()
    remember(folder.path, trust.used_for)
    if trust.used_for:
        code = listed(dict.fromkeys(trust.used_for))
        log.info("This model runs code of %s, so others load it with --trust or trust=True.", code)


def _check_copy(trained: Trained, read: Callable[[], Predictor]) -> None:
    """What a user's class keeps outside its arguments is lost, and only trying shows that."""
    context, model = trained.session.context, trained.predictor.model
    pool = context.corpus.ids("pool")
    ran = context.inputs(pool[:: max(1, len(pool) // TEXTS_TRIED)][:TEXTS_TRIED])
    name, tolerance = type(model).__name__, TOLERANCE[context.hardware.precision]
    copy = _tried(read, name, _MODEL_ADVICE)
    inputs = copy.inputs(ran.texts)

    def has_same_rows() -> bool:
        return _are_close(dense(inputs.rows), dense(ran.rows), tolerance)

    def has_same_answers() -> bool:
        own, copied = (np.asarray(each.marginals(inputs)) for each in (model, copy.model))
        same_labels = np.array_equal(model.predict(inputs), copy.model.predict(inputs))
        return same_labels and _are_close(copied, own, tolerance)

    if copy.encoder:
        _tried(has_same_rows, type(context.components.encoding).__name__, _ENCODING_ADVICE)
    _tried(has_same_answers, name, _MODEL_ADVICE)


def _tried(work: Callable[[], T], name: str, advice: str) -> T:
    try:
        result = work()
    except (OSError, MemoryError):
        raise
    except Exception as error:
        problem = f"read back, it fails ({one_line(error)})"
        raise InputError(f"Cannot save {name}: {problem}. {advice}") from error
    if result is False:
        raise InputError(f"Cannot save {name}: read back, it gives other numbers. {advice}")
    return result


def _are_close(copied: Floats, own: Floats, tolerance: float) -> bool:
    return copied.shape == own.shape and np.allclose(copied, own, 0, tolerance * abs(own).max())
