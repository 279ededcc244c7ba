"""What people have been asked, and what they said.

It belongs to no run, and names items by their text. So it outlives `fresh=true`, other settings
and a changed corpus, and it keeps the answers of a file that is later deleted or overwritten.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from alsweep.core.corpus import Corpus
from alsweep.core.items import ContentIds, Labels
from alsweep.core.judgements import Judgement
from alsweep.oracles.opinions import Change, Opinion, Said, current, prevailing
from alsweep.storage.records import FORMAT
from alsweep.utils.errors import InputError
from alsweep.utils.files import json_form, read_json, write_json

KEPT = "kept"  # the folder, beside the batches, that is alsweep's own


@lru_cache(maxsize=1)
def pool_keys(corpus: Corpus) -> Sequence[str]:
    """The key of each pool item, by corpus-wide id."""
    ids = ContentIds()
    return tuple(ids.next(item.text) for item in corpus.splits["pool"])


@lru_cache(maxsize=1)
def pool_ids(corpus: Corpus) -> Mapping[str, int]:
    """The reverse of `pool_keys`."""
    return {key: item for item, key in enumerate(pool_keys(corpus))}


@dataclass(frozen=True)
class Suspicion:
    label: Labels | None
    why: str
    suggestion: Labels | None = None


@dataclass
class Ledger:
    file: Path
    batches: list[list[str]] = field(default_factory=list)
    texts: dict[str, str] = field(default_factory=dict)  # as they were shown
    answers: dict[str, Said] = field(default_factory=dict)  # the prevailing opinions
    opinions: dict[str, list[Opinion]] = field(default_factory=dict)  # as they came; none is lost
    changes: list[Change] = field(default_factory=list)  # of answers
    for_two: list[str] = field(default_factory=list)  # items that a second person is asked about
    suggestions: dict[str, Labels] = field(default_factory=dict)  # that went out with items
    suspects: dict[str, Suspicion] = field(default_factory=dict)  # the likeliest mistake first
    users: dict[str, str] = field(default_factory=dict)  # the names for Label Studio's numbers
    read_up_to: dict[str, datetime] = field(default_factory=dict)  # on the server, by its clock
    notes: list[str] = field(default_factory=list)  # on the last reading, such as unread files

    @classmethod
    def open(cls, folder: Path) -> "Ledger":
        file = folder / KEPT / "ledger.json"
        if not file.exists():
            return cls(file)
        try:
            ledger = json_form(Ledger).validate_python({**read_json(file), "file": file})
        except (TypeError, ValueError):
            raise InputError(
                f"{file} is damaged. Restore it from a backup; it holds people's labels."
            ) from None
        for key in ledger.answers.keys() - ledger.opinions.keys():  # from release 1
            ledger.opinions[key] = [Opinion(ledger.answers[key])]
        return ledger

    def save(self) -> None:
        content = json_form(Ledger).dump_python(self, mode="json", exclude={"file"})
        if (content := {"format": FORMAT, **content}) != read_json(self.file):
            write_json(self.file, content)

    def hear(self, key: str, opinion: Opinion) -> None:
        history = self.opinions.setdefault(key, [])
        if opinion.is_news(history):
            history.append(opinion)
            old, new = self.answers.get(key), prevailing(history).said
            self.answers[key] = new
            if old is not None and old != new:
                self.changes.append(Change(key, old, new, opinion.annotator, opinion.source))

    def judgements(self, key: str) -> tuple[Judgement, ...]:
        """One for each person who has answered, the last for the one whose label holds."""
        chosen = prevailing(self.opinions[key])
        others = [opinion for opinion in current(self.opinions[key]) if opinion is not chosen]
        return tuple(Judgement(opinion.annotator) for opinion in (*others, chosen))

    def answers_wanted(self, key: str) -> int:
        """How many more people should label the item."""
        history = self.opinions.get(key, [])
        if any(opinion.is_final for opinion in history):
            return 0
        return max(0, 1 + (key in self.for_two) - len(current(history)))
