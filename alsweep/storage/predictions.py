"""Each episode's dev and test predictions, and the gold labels to score them against.

An array is stored as the text of `base64(zlib(its .npy file))`, in the smallest type that fits.
"""

import io
import json
import os
import zlib
from base64 import b64decode, b64encode
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from alsweep.storage.records import Episode
from alsweep.storage.run_folder import RunFolder
from alsweep.utils.arrays import Ints
from alsweep.utils.files import read_json, shared_json


@dataclass(frozen=True, eq=False)
class HeldOut:
    """A split that is scored."""

    ids: Sequence[str]
    labels: Ints
    bounds: Ints


def store_held_out(run: RunFolder, corpus: str, splits: Mapping[str, HeldOut]) -> None:
    """Store dev's and test's gold labels, once for all runs on the corpus with this fingerprint."""
    shared_json(
        _held_out_file(run.sweep, corpus),
        lambda: {
            name: {
                "ids": split.ids,
                "labels": _packed(split.labels),
                "bounds": _packed(split.bounds),
            }
            for name, split in splits.items()
        },
    )


def read_held_out(sweep: Path, corpus: str, split: str) -> HeldOut | None:
    if not (stored := (read_json(_held_out_file(sweep, corpus)) or {}).get(split)):
        return None
    return HeldOut(stored["ids"], _unpacked(stored["labels"]), _unpacked(stored["bounds"]))


def store_predictions(run: RunFolder, episode: Episode, predicted: Mapping[str, Ints]) -> None:
    """Call it before the journal's line is written. The time tells it from an interrupted try."""
    line = {"episode": episode["episode"], "time": episode["time"]}
    text = json.dumps(line | {split: _packed(ids) for split, ids in predicted.items()})
    with _predictions_file(run).open("a+b" if episode["episode"] else "w+b") as file:
        file.seek(max(0, file.tell() - 1))
        opening = "" if file.read() in (b"", b"\n") else "\n"  # ends a line that a kill tore
        file.write(f"{opening}{text}\n".encode())
        file.flush()
        os.fsync(file.fileno())


def read_predictions(run: RunFolder, episodes: Sequence[Episode], split: str) -> list[Ints] | None:
    """Each episode's predicted label ids, or None if any episode's are missing."""
    stored = {}
    with suppress(FileNotFoundError):
        for text in _predictions_file(run).read_bytes().splitlines():
            with suppress(ValueError, KeyError):
                line = json.loads(text)
                stored[line["episode"], line["time"]] = line[split]
    try:
        return [_unpacked(stored[episode["episode"], episode["time"]]) for episode in episodes]
    except (KeyError, ValueError, zlib.error):
        return None


def _predictions_file(run: RunFolder) -> Path:
    return run.path / "predictions.jsonl"


def _held_out_file(sweep: Path, corpus: str) -> Path:
    return sweep / "shared" / f"held-out-{corpus[:12]}.json"


def _packed(ids: Ints) -> str:
    file = io.BytesIO()
    smallest = np.result_type(*(np.min_scalar_type(int(end(ids))) for end in (np.min, np.max)))
    np.save(file, np.asarray(ids).astype(smallest))
    return b64encode(zlib.compress(file.getvalue())).decode()


def _unpacked(text: str) -> Ints:
    return np.load(io.BytesIO(zlib.decompress(b64decode(text)))).astype(np.int64)
