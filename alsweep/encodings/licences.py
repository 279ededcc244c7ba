"""The terms under which pretrained weights were published."""

from contextlib import suppress
from pathlib import Path

from alsweep.encodings.base import Pretrained
from alsweep.encodings.checkpoints import Checkpoint
from alsweep.encodings.joined import Joined
from alsweep.encodings.static import StaticVectors
from alsweep.utils.hardware import Hardware


def licences_of(part: Pretrained, hardware: Hardware) -> dict[str, str | None]:
    """By the weights' name. None where no licence can be found."""
    if isinstance(part, Joined):
        parts = (licences_of(each, hardware) for each in part.parts if isinstance(each, Pretrained))
        return {name: licence for of_part in parts for name, licence in of_part.items()}
    if isinstance(part, StaticVectors):
        return {part.path.name if part.path else part.url: None}
    return {
        model.key if model.commit else Path(model.name).name: _stated_in_card(model)
        for model in part.checkpoints(hardware)
    }


def _stated_in_card(model: Checkpoint) -> str | None:
    from huggingface_hub import hf_hub_download, metadata_load
    from yaml import YAMLError

    with suppress(OSError, ValueError, YAMLError):
        card = Path(model.name, "README.md")
        if model.commit:
            card = Path(hf_hub_download(model.name, card.name, revision=model.commit))
        stated = metadata_load(card) or {}
        return stated.get("license_name") or stated.get("license")
    return None
