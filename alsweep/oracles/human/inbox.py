"""From the records that come back, by any channel, to opinions in the ledger."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from alsweep.core.corpus import Corpus
from alsweep.data.file.annotations import marked_spans
from alsweep.data.file.offsets import Annotated, Counting, counting_of, is_doccano
from alsweep.data.formats.names import tidy
from alsweep.data.formats.record import Record, as_text
from alsweep.oracles.human.answers import is_answered, marked_in, said_in
from alsweep.oracles.human.exports import is_short_export, rows_of
from alsweep.oracles.human.matching import Matcher, id_in
from alsweep.oracles.human.returns import returned_files
from alsweep.oracles.ledger import Ledger, pool_ids
from alsweep.oracles.opinions import SKIP, Opinion
from alsweep.utils.errors import InputError

_NO_SKIPS = "Label Studio's CSV and JSON-MIN leave out skipped tasks. If any were, export JSON."
_EARLIEST = datetime.min.replace(tzinfo=UTC)


@dataclass(frozen=True)
class Inbox:
    ledger: Ledger
    corpus: Corpus

    def read_folder(self, folder: Path, *, is_final: bool = False) -> None:
        """A faulty answer is refused with its line, since whoever runs the command can mend it."""
        for contents in returned_files(folder, self.ledger.notes):
            source = contents.path.relative_to(folder)
            # Saving the review file again confirms it, even if an annotator has since objected.
            saved = datetime.fromtimestamp((folder / source.parts[0]).stat().st_mtime, UTC)
            form = Opinion(SKIP, source.as_posix(), time=saved if is_final else None)
            self.take(rows_of(contents, self.corpus), replace(form, is_final=is_final))
            if is_short_export(contents) and _NO_SKIPS not in self.ledger.notes:
                self.ledger.notes.append(_NO_SKIPS)

    def take(self, records: Sequence[Record], form: Opinion, *, is_strict: bool = True) -> None:
        """`form` holds what is true of all these opinions."""
        answered = [record for record in records if is_answered(record, self.corpus)]
        counting, ids = self._counting(answered), pool_ids(self.corpus)
        heard: dict[str, dict[str, tuple[Opinion, Record]]] = defaultdict(dict)  # by name and key
        for record in sorted(answered, key=lambda record: _time(record) or _EARLIEST):
            opinion = replace(form, by=self._name(record), time=_time(record) or form.time)
            own = heard[opinion.by]
            if (key := self._matcher.key(record, own)) not in ids:
                continue  # it has left the corpus
            try:
                said = said_in(record, self.corpus.items[ids[key]], self.corpus, counting)
                opinion = replace(opinion, said=said)
            except InputError as error:
                if is_strict:
                    raise
                opinion = replace(opinion, problem=str(error).removeprefix(f"{record.place()}: "))
            if key in own and own[key][0].time == opinion.time and own[key][0] != opinion:
                raise record.error(
                    f"this item has another label at {own[key][1].place()}. Keep one, or say "
                    "who gave each in a column 'annotator'."
                )
            own[key] = opinion, record
        self._hear([(key, *pair) for own in heard.values() for key, pair in own.items()])

    def _hear(self, entries: Sequence[tuple[str, Opinion, Record]]) -> None:
        for key, opinion, _ in sorted(entries, key=lambda entry: entry[1].time or _EARLIEST):
            self.ledger.hear(key, opinion)
        for key, opinion, record in entries:
            if record.fields.get("ground_truth") is True and opinion.said != SKIP:
                self.ledger.hear(key, replace(opinion, is_final=True))

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self.ledger.texts, self.corpus)

    def _name(self, record: Record) -> str:
        name = tidy(as_text(record.fields.get("annotator"))).casefold()
        return self.ledger.users.get(name, f"user {name}") if name.isdecimal() else name

    def _counting(self, records: Sequence[Record]) -> Counting:
        """A file of ours that was filled in counts characters. An export may count otherwise."""
        corpus, ids = self.corpus, list(map(id_in, records))
        has_our_ids = all(map(self._matcher.knows, ids)) and not any(map(is_doccano, records))
        has_our_name = all(record.path.name.startswith(("batch-", "review.")) for record in records)
        if not corpus.task.labels_words or (has_our_ids and (has_our_name or not corpus.offsets)):
            return Counting()
        annotated = (
            Annotated(
                record,
                as_text(record.fields.get("text")) or self.ledger.texts.get(key, ""),
                marked_spans(record, marked_in(record)),
            )
            for record, key in zip(records, ids, strict=True)
        )
        return counting_of(annotated, corpus.offsets)


def _time(record: Record) -> datetime | None:
    """When Label Studio last saved the annotation."""
    try:
        time = datetime.fromisoformat(as_text(record.fields.get("updated_at")))
    except ValueError:
        return None
    return time.replace(tzinfo=time.tzinfo or UTC) if "annotation_id" in record.fields else None
