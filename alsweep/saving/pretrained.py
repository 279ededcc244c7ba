"""Hugging Face's objects, each in a folder of that library's own layout."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from alsweep.config.trust import Trust
from alsweep.encodings.checkpoints import Checkpoint

_KINDS = {  # by a base class, the most particular first
    "alsweep.Checkpoint": "checkpoint",
    "sentence_transformers.SentenceTransformer": "sentence_transformer",
    "transformers.PreTrainedModel": "transformer",
    "transformers.PreTrainedTokenizerBase": "tokenizer",
}
_DATA_SUFFIXES = (".json", ".safetensors", ".txt", ".model", ".md", ".jinja", ".codes", ".spm")
# Settings by which the libraries import or fetch code, or read weights from another place.
_CODE_KEYS = (
    *("auto_map", "custom_", "trust_remote_code", "_implementation", "quantization_config"),
    *("transformers_weights", "weight_map", "model_name_or_path", "tokenizer_name_or_path"),
)
_CLASS_KEYS = {"type": "sentence_transformers.", "activation_function": "torch.nn."}


def kind_of(value: object) -> str | None:
    bases = {f"{base.__module__.partition('.')[0]}.{base.__name__}" for base in type(value).__mro__}
    return next((kind for base, kind in _KINDS.items() if base in bases), None)


def write(value: Any, folder: Path) -> None:
    from transformers import AutoModel, AutoTokenizer

    if isinstance(value, Checkpoint):
        for loader in (AutoTokenizer, AutoModel):
            write(value.load(loader.from_pretrained), folder)
    elif kind_of(value) == "sentence_transformer":
        value.save(str(folder), create_model_card=False)
    else:
        value.save_pretrained(folder)


def read(kind: str, folder: Path, trust: Trust, device: str) -> Any:
    trust.require(list(_code_named_in(folder)))
    checkpoint = Checkpoint.of(str(folder.absolute()))
    if kind == "checkpoint":
        return checkpoint
    if kind == "sentence_transformer":
        from sentence_transformers import SentenceTransformer

        return checkpoint.load(SentenceTransformer, device=device)
    import transformers

    if kind == "tokenizer":
        return checkpoint.load(transformers.AutoTokenizer.from_pretrained)
    if kind != "transformer":
        raise KeyError(kind)
    (name,) = json.loads((folder / "config.json").read_bytes())["architectures"]
    if not issubclass(architecture := getattr(transformers, name), transformers.PreTrainedModel):
        raise TypeError(f"{name} is no model")
    return checkpoint.load(architecture.from_pretrained).to(device)


def _code_named_in(folder: Path) -> Iterator[str]:
    for file in sorted(filter(Path.is_file, folder.rglob("[!.]*"))):
        if file.suffix not in _DATA_SUFFIXES:
            yield file.name
        elif file.name.endswith(("config.json", "modules.json", "index.json")):
            settings = _settings(json.loads(file.read_bytes()))
            yield from (f"{key} in {file.name}" for key, value in settings if _is_code(key, value))


def _settings(value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        yield from value.items()
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _settings(part)


def _is_code(key: str, value: Any) -> bool:
    if key in _CLASS_KEYS:
        return "." in str(value) and not str(value).startswith(_CLASS_KEYS[key])
    if key == "path":  # of a sentence encoder's module
        return Path(value).is_absolute() or ".." in Path(value).parts
    return bool(value) and any(sign in key for sign in _CODE_KEYS)
