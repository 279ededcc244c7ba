"""An encoding in shards that needs no model. It stalls or fails on cues, which are files."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from alsweep.encodings.base import Encoding
from alsweep.encodings.shards import Shards

TEXTS = tuple(f"{number:04} {'x' * 395}" for number in range(600))  # six shards


@dataclass(frozen=True)
class Slow(Encoding):
    uses = ("precision",)

    def encoder(self, pool, hardware):
        raise AssertionError("it is never saved")

    def key(self, hardware):
        return hardware.precision

    def rows(self, texts, pool, hardware):
        return self.shards(texts, hardware)[0].rows()

    def shards(self, texts, hardware):
        return [Shards(hardware.precision, texts, _encode, "Encoding")]


def finished_shards():
    """For each, the number of its job in the array, and how many texts it has."""
    lines = Path("shards").read_text().splitlines() if Path("shards").exists() else []
    return [(job, int(size)) for job, size in map(str.split, lines)]


def _encode(texts):
    """The second column shows which texts were encoded together."""
    job = str(os.environ.get("SLURM_ARRAY_TASK_ID"))
    if Path("raise").exists():
        raise ValueError(f"planted in {len(texts)} text")
    if job in dict(finished_shards()) and Path(f"hold-{job}").exists():
        Path(f"held-{job}").write_text(str(os.getpid()))
        while Path(f"hold-{job}").exists():
            time.sleep(0.05)
    with Path("shards").open("a") as file:
        print(job, len(texts), file=file)
    numbers = np.float32([text[:4] for text in texts.strings])
    return np.stack([numbers, numbers - numbers.mean()], axis=1)
