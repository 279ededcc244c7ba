"""The file of items that someone should look at again."""

import hashlib
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from alsweep.core.corpus import Corpus
from alsweep.oracles.human.outbox import REVIEW, as_marked, file_to_fill, form_to_fill, in_words
from alsweep.oracles.ledger import KEPT, Ledger, pool_ids, pool_keys
from alsweep.oracles.opinions import SKIP, Doubt, Opinion, Review, in_dispute
from alsweep.utils.files import write_atomically


def review_of(ledger: Ledger, corpus: Corpus, folder: Path) -> Review:
    """Disagreements first. A suspect drops out once it is reviewed, or its label has changed."""
    ids, doubts = pool_ids(corpus), {}
    for key, history in ledger.opinions.items():
        if key in ids and (opinions := in_dispute(history)):
            said = ledger.answers[key]
            why = " | ".join(_stance(opinion, ids[key], corpus) for opinion in opinions)
            doubts[key] = Doubt(ids[key], None if said == SKIP else said, why)
    for key, suspicion in ledger.suspects.items():
        is_reviewed = any(opinion.is_final for opinion in ledger.opinions.get(key, ()))
        has_changed = ledger.answers.get(key, suspicion.label) != suspicion.label
        if key in ids and not (is_reviewed or has_changed):
            doubts.setdefault(key, Doubt(ids[key], **vars(suspicion)))
    return Review(review_file(folder, corpus), list(doubts.values()))


def review_file(folder: Path, corpus: Corpus) -> Path:
    return file_to_fill(folder / REVIEW, "review", corpus)


def _stance(opinion: Opinion, item: int, corpus: Corpus) -> str:
    words = opinion.problem or in_words(corpus.items[item], opinion.said, corpus)
    return f"{opinion.annotator}: {words}"


@dataclass(frozen=True)
class ReviewFile:
    """It is the one file that is written again, so what people do in it needs care."""

    file: Path
    kept: Path
    checksum: str  # from before its answers were read

    @classmethod
    def as_it_is(cls, folder: Path, corpus: Corpus) -> "ReviewFile":
        file = review_file(folder, corpus)
        return cls(file, folder / KEPT, _checksum(_content(file)))

    def is_edited_in_vain(self, review: Review, corpus: Corpus) -> bool:
        """Whether someone has saved it, and yet all its doubts remain."""
        ours = _content(self._written).decode()
        is_edited = self.checksum not in ("", ours)
        return is_edited and _checksum(_form(review, corpus).encode()) == ours

    @property
    def _written(self) -> Path:
        return self.kept / "review.checksum"

    def update(self, review: Review, corpus: Corpus) -> None:
        content, ours = _form(review, corpus).encode(), _content(self._written).decode()
        if self.checksum != _checksum(_content(self.file)):
            return  # it was saved just now, and has to be read first
        if _checksum(content) == ours and self.checksum:
            return
        if self.checksum not in ("", ours):  # with whatever notes were made in it
            names = (self.kept / f"reviewed-{n:03d}{self.file.suffix}" for n in count(1))
            self.file.rename(next(name for name in names if not name.exists()))
        if content:
            write_atomically(self.file, content)
            write_atomically(self._written, _checksum(content))
        else:
            self.file.unlink(missing_ok=True)


def _form(review: Review, corpus: Corpus) -> str:
    if not review.doubts:
        return ""
    doubts = {pool_keys(corpus)[doubt.item]: doubt for doubt in review.doubts}
    items = {key: corpus.items[doubt.item] for key, doubt in doubts.items()}
    columns: dict[str, dict[str, object]] = {"current": {}, "suggestion": {}, "why": {}}
    for key, doubt in doubts.items():
        columns["why"][key] = doubt.why
        for column, labels in (("current", doubt.label), ("suggestion", doubt.suggestion)):
            if labels is not None:
                columns[column][key] = as_marked(items[key], labels, corpus)
    return form_to_fill(items, columns, corpus)


def _content(file: Path) -> bytes:
    return file.read_bytes() if file.exists() else b""


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest() if content else ""
