"""What people have been asked, and what they said.

It belongs to no run, and names items by their text. So it outlives `fresh=true`, other settings
and a changed corpus, and it keeps the answers of a file that is later deleted or overwritten.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeAlias

from alsweep.core.corpus import Corpus
from alsweep.core.items import ContentIds, Labels
from alsweep.results.records import FORMAT
from alsweep.utils.errors import InputError
from alsweep.utils.storage import read_json, write_json

SKIP: Literal["skip"] = "skip"

Said: TypeAlias = Labels | Literal["skip"]


def pool_keys(corpus: Corpus) -> list[str]:
    """The key of each pool item, by corpus-wide id."""
    ids = ContentIds()
    return [ids.next(item.text) for item in corpus.splits["pool"]]


@dataclass
class Ledger:
    file: Path
    batches: list[list[str]] = field(default_factory=list)
    texts: dict[str, str] = field(default_factory=dict)
    answers: dict[str, Said] = field(default_factory=dict)

    @classmethod
    def open(cls, folder: Path) -> "Ledger":
        file = folder / "kept" / "ledger.json"
        if not file.exists():
            return cls(file)
        if (stored := read_json(file)) is None:
            raise InputError(
                f"{file} is damaged. Restore it from a backup; it holds people's labels."
            )
        answers = {
            key: SKIP if said == SKIP else tuple(said) for key, said in stored["answers"].items()
        }
        return cls(file, stored["batches"], stored["texts"], answers)

    def save(self) -> None:
        content = {"batches": self.batches, "texts": self.texts, "answers": self.answers}
        write_json(self.file, {"format": FORMAT, **content})
