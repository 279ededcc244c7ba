"""annotators.json: what each model annotator of a run said, beside the gold labels."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, TypedDict

from alsweep.storage.run_folder import RunFolder
from alsweep.utils.files import read_json, write_json


class Mark(TypedDict):
    id: str
    gold: Sequence[str]
    said: Sequence[str] | None  # None: it abstained


class Marks(TypedDict):
    by: str
    split: Literal["pool", "test"]  # pool: the items that the run asked about
    items: list[Mark]


def store_marks(run: RunFolder, marks: Sequence[Marks]) -> None:
    if marks:
        write_json(_file(run), marks)


def read_marks(run: RunFolder) -> list[Marks]:
    return read_json(_file(run)) or []


def _file(run: RunFolder) -> Path:
    return run.path / "annotators.json"
