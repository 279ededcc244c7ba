"""How a project stands: what the terminal, the JSON and the page each show."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from pydantic import TypeAdapter, ValidationError

from alsweep.oracles.human.agreement import Agreement
from alsweep.project.assessment.findings import Assessment
from alsweep.project.folder import ProjectFolder
from alsweep.storage.records import Unit
from alsweep.utils.errors import InputError
from alsweep.utils.files import read_json, write_json


@dataclass(frozen=True)
class ToReview:
    text: str
    label: str  # as a person would write it
    suggestion: str  # empty if there is none
    why: str


@dataclass(frozen=True, kw_only=True)
class Status:
    folder: str  # the project's, in full
    task: str
    state: Literal["waiting", "done"]
    message: str  # what to do next, or why the project is done
    pool: int  # items in all
    labelled: int  # audit items and the next two included
    existing: int  # came with their labels, at no cost
    model_labelled: int
    skipped: int
    spent: float
    total: float | None  # budget.total
    unit: Unit  # of these two
    price: float | None
    price_unit: str | None
    assessment: Assessment
    agreement: Agreement | None
    review: Sequence[ToReview]
    review_file: str  # from the project's folder, unless it lies outside

    @classmethod
    def open(cls, folder: ProjectFolder) -> "Status":
        """As the last command left it, but for where the project is."""
        try:
            stored = read_json(folder.status)
            status = _STATUS.validate_python(stored and stored | {"assessment": stored})
        except ValidationError:
            raise InputError(
                f"{folder.status} is missing or damaged. `alsweep project next` writes it."
            ) from None
        here = str(folder.path)
        return replace(status, folder=here, message=status.message.replace(status.folder, here))

    def save(self, folder: ProjectFolder) -> None:
        write_json(folder.status, self.as_json())

    def as_json(self) -> dict[str, Any]:
        """With the assessment's findings at the top. Its suspects are among those to review."""
        plain = _STATUS.dump_python(self, mode="json", exclude={"assessment": {"suspects"}})
        findings = plain.pop("assessment")
        return plain | findings


_STATUS = TypeAdapter(Status)
