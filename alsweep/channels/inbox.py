"""From returned files to entries in the history.

Files are read again and again, and old copies turn up after newer ones. So the store remembers
what each cell said, and only a change is an answer. No rule here looks at a file's date.
"""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from alsweep.channels.marks import MarksReader, in_words
from alsweep.channels.returned_files import (
    IMPORT,
    REVIEW,
    Returned,
    Unpacker,
    checksum_of,
    files_in,
    is_short_export,
)
from alsweep.channels.returned_records import (
    Matcher,
    answered_records,
    counting_in,
    is_from_a_tool,
    marked_in,
    marks_in,
    saved_at,
)
from alsweep.data.file.offsets import Counting
from alsweep.data.formats.json_records import read_json_records
from alsweep.data.formats.names import tidy
from alsweep.data.formats.record import Record, as_text, quoted
from alsweep.storage.history import PEOPLE, REVIEWER, UNNAMED, Entry
from alsweep.storage.requests import Requests
from alsweep.storage.store import Store
from alsweep.utils.errors import InputError
from alsweep.utils.files import digest
from alsweep.utils.wording import counted

log = logging.getLogger(__name__)

_NO_SKIPS = "Label Studio's CSV and JSON-MIN leave out skipped tasks. If any were, export JSON."
_CHANGES_SHOWN = 10


class Claim(NamedTuple):
    """A cell that says something else than when it was last read."""

    entry: Entry
    record: Record
    is_edit: bool  # whether it said something before
    batch: int | None = None  # that its file's name gives


@dataclass
class Inbox:
    """Reads returned answers into the store. Use a transaction, so that a fault undoes it all."""

    store: Store

    def read_folder(self, folder: Path) -> None:
        """The batches' folder and the review folder in it. A faulty answer is refused."""
        before, read = self.store.fact("files_read", {}), {}
        claims: list[Claim] = []
        for path in (*files_in(folder), *files_in(folder / REVIEW)):
            name, checksum = path.relative_to(folder).as_posix(), checksum_of(path)
            read[name] = before.get(name, [None])
            if read[name][0] != checksum:
                unpacker = Unpacker(folder)
                for table in unpacker.tables(path):
                    claims += self._claims_in(table, folder, unpacker.notes)
                read[name] = [checksum, unpacker.notes]
        self.hear(claims)
        self.store.set_fact("files_read", read)

    def claims(self, records: Sequence[Record], form: Entry, unsent: list[Record]) -> list[Claim]:
        """`form` holds what is true of all. Records of items that never went out go to `unsent`.

        From a server, a faulty answer counts as a skip and goes to review: nobody may be at the
        terminal to mend it.
        """
        store, latest = self.store, self._latest_by_cell(records, form, unsent)
        counting = Counting()
        if store.scheme.task.labels_words:
            pairs = [
                (record, store.text(item)) for (item, _), of in latest.items() for record in of
            ]
            counting = counting_in(pairs, store)
        claims = []
        for (item, by), (record, *twins) in latest.items():
            said = [(marked_in(r), *map(r.fields.get, _ALSO_SAID)) for r in (record, *twins)]
            key, checksum = (form.source, item, by), digest(repr(said))[:16]
            before = store.value(f"SELECT checksum FROM cells WHERE {_CELL}", *key)
            if before == checksum:
                continue
            store.sql("REPLACE INTO cells VALUES (?, ?, ?, ?)", *key, checksum)
            if form.role != "reviewer" and not self._was_sent(item):
                unsent.append(record)
                continue
            entry = self._entry(record, replace(form, item=item, by=by), counting)
            for twin in (t for t in twins if self._entry(t, entry, counting).marks != entry.marks):
                raise twin.error(
                    f"this item has another label at {record.place()}. Keep one, or say who gave "
                    "each in a column 'annotator'."
                )
            claims.append(Claim(entry, record, before is not None))
            if record.fields.get("ground_truth") is True and entry.marks is not None:
                claims.append(Claim(replace(entry, role="reviewer"), record, is_edit=True))
        return claims

    def hear(self, claims: Iterable[Claim]) -> None:
        store, history = self.store, self.store.history
        news = [claim for claim in map(self._attributed, claims) if self._is_news(claim)]
        labels_before = {c.entry.item: history.answers.get(c.entry.item) for c in news}
        first: dict[object, Claim] = {}
        for claim in sorted(news, key=lambda claim: claim.entry.details.get("saved_at", "")):
            entry, rival = claim.entry, first.setdefault(_cell_of(claim.entry), claim)
            if rival is not claim and "saved_at" not in entry.details:
                if rival.entry.marks == entry.marks:
                    continue
                if entry.role == "reviewer":
                    problem = f"{rival.record.place()} decides otherwise"
                    raise claim.record.error(f"{problem}. Keep one of the two decisions.")
                entry = replace(entry, by=_apart(entry))  # nothing says which of the two is newer
            store.record(entry)
        self._show_changes(labels_before)

    def _claims_in(self, table: Returned, folder: Path, notes: list[str]) -> Iterator[Claim]:
        source, contents = table.source.as_posix(), table.contents
        if _is_untouched_import(table, folder):
            notes.append(f"{source} was not read, since it is a file to import, and no export.")
            return
        form = Entry(0, None, table.annotator or UNNAMED, "annotator", "file", source)
        if table.source.parts[0] == REVIEW:
            form = replace(form, by=table.annotator or REVIEWER, role="reviewer")
        records, unsent = answered_records(contents, self._reader), list[Record]()
        claims = self.claims(records, form, unsent)
        if is_short_export(contents):
            notes.append(_NO_SKIPS)
        if unsent:
            is_foreign = 2 * len(unsent) > len(records)  # the rest then only happen to be out
            claims = [] if is_foreign else claims
            what = "it" if is_foreign else "them"
            notes.append(
                f"{source} labels {counted(len(unsent), 'row')} that no batch asked for, the first "
                f"at line {unsent[0].line}, so alsweep has left {what} out. To bring such labels "
                "in, give the file as data.path."
            )
        yield from (claim._replace(batch=table.batch) for claim in claims)

    def _latest_by_cell(
        self, records: Sequence[Record], form: Entry, unknown: list[Record]
    ) -> dict[tuple[int, str], list[Record]]:
        """The latest records by item and annotator: several only if saved at the same time."""
        latest: dict[tuple[int, str], list[Record]] = {}
        taken: dict[str, set[int]] = defaultdict(set)
        for record in sorted(records, key=saved_at):
            by = self.annotator_of(record) or form.by
            if (item := self._matcher.item(record, taken[by])) is None:
                if form.role == "reviewer":
                    raise record.error("no item has this id or this text. Restore one of them.")
                unknown.append(record)
                continue
            taken[by].add(item)
            twins = [r for r in latest.get((item, by), ()) if saved_at(r) == saved_at(record)]
            latest[item, by] = [*twins, record]
        return latest

    def annotator_of(self, record: Record) -> str:
        name = tidy(as_text(record.fields.get("annotator"))).casefold()
        return self._users.get(name, f"user {name}") if name.isdecimal() else name

    def _entry(self, record: Record, form: Entry, counting: Counting) -> Entry:
        details = {"saved_at": time} if (time := saved_at(record)) else {}
        reader = self._reader_of_keys if "annotation_id" in record.fields else self._reader
        if form.role == "reviewer":
            is_disputed = self.store.history.in_dispute(form.item)
            form = replace(form, draw="dispute" if is_disputed else "doubt")
        try:
            marks = marks_in(record, self.store.text(form.item), reader, counting)
        except InputError as error:
            if form.channel == "file":
                raise
            marks, details["problem"] = None, str(error).removeprefix(f"{record.place()}: ")
        return replace(form, marks=marks, details=details)

    def _attributed(self, claim: Claim) -> Claim:
        """The claim, credited to the same annotator as this file's earlier answer for the item."""
        entry, history = claim.entry, self.store.history
        for earlier in history.opinions(entry.item):
            if earlier.source == entry.source and earlier.role == entry.role:
                if earlier.by == _apart(entry):
                    return claim._replace(entry=replace(entry, by=earlier.by))
                if earlier.by == UNNAMED and self.annotator_of(claim.record) not in ("", UNNAMED):
                    self.store.withdraw(earlier)  # the file has gained a column of names
        return claim

    def _is_news(self, claim: Claim) -> bool:
        store, history = self.store, self.store.history
        entry = replace(claim.entry, by=store.aliases.get(claim.entry.by, claim.entry.by))
        said = history.entries.get(entry.item, ())
        own = [e for e in said if e.voice == entry.voice and e.action == "answer"]
        if time := entry.details.get("saved_at"):
            if any(earlier.details.get("saved_at", "") >= time for earlier in own):
                return False
            claim = claim._replace(is_edit=True)
        request, now = Requests(store).of(entry.item), history.opinion(entry)
        if request and own and own[-1].number <= request.since:  # it was asked about again
            is_of_this_round = request.batch and (claim.batch or request.batch) >= request.batch
            if is_of_this_round and entry.role == "annotator":
                return True
        if entry.role == "reviewer" and (claim.is_edit or _is_our_review_file(entry.source)):
            decision = history.answers.get(entry.item)
            is_decided = decision and decision.role == "reviewer" and decision.marks == entry.marks
            return not is_decided or bool(history.in_dispute(entry.item))
        if claim.is_edit:
            return now is None or _stance(now) != _stance(entry)
        return entry.marks not in [earlier.marks for earlier in own]  # or else it is an old copy

    def _was_sent(self, item: int) -> bool:
        said = self.store.history.entries.get(item, ())
        request = Requests(self.store).of(item)
        return bool(request and request.shown_as) or any(entry.role in PEOPLE for entry in said)

    def _show_changes(self, before: dict[int, Entry | None]) -> None:
        answers = self.store.history.answers
        changes = [
            (old, answers[i]) for i, old in before.items() if old and old.marks != answers[i].marks
        ]
        for old, new in changes[:_CHANGES_SHOWN]:
            text = self.store.text(new.item)
            log.info(
                "%s %s changed from %s to %s (%s, in %s).",
                *(self.store.id_of(new.item), quoted(text.text), in_words(old.marks, text)),
                *(in_words(new.marks, text), new.by, new.source),
            )
        if len(changes) > _CHANGES_SHOWN:
            log.info("%s changed.", counted(len(changes) - _CHANGES_SHOWN, "more label"))

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self.store)

    @cached_property
    def _reader(self) -> MarksReader:
        return MarksReader(self.store.scheme)

    @cached_property
    def _reader_of_keys(self) -> MarksReader:
        return MarksReader(self.store.scheme, by_key=True)

    @cached_property
    def _users(self) -> dict[str, str]:
        """The names for Label Studio's numbers."""
        return self.store.fact("label_studio_users", {})


_CELL = "source = ? AND item = ? AND given_by = ?"
_ALSO_SAID = ("annotation_id", "ground_truth", "why")  # with these, the same label is said anew


def notes_on_files(store: Store) -> list[str]:
    """Which of the files that are there now were not read, and why."""
    return list(
        dict.fromkeys(n for _, notes in store.fact("files_read", {}).values() for n in notes)
    )


def _cell_of(entry: Entry) -> object:
    return entry.item, "reviewer" if entry.role == "reviewer" else entry.voice


def _stance(entry: Entry) -> object:
    return entry.marks, entry.details.get("problem")


def _apart(entry: Entry) -> str:
    return f"{entry.by} ({entry.source})"


def _is_our_review_file(source: str) -> bool:
    return source in (f"{REVIEW}/review.csv", f"{REVIEW}/review.jsonl")


def _is_untouched_import(table: Returned, folder: Path) -> bool:
    """Whether this is our own doccano import file, unchanged. Its records are nobody's answers."""
    contents = table.contents
    if "batch" not in contents.columns and ".doccano" not in table.source.name:
        return False
    if any(map(is_from_a_tool, contents.records)):
        return False
    imports = map(read_json_records, (folder / IMPORT).glob("*.doccano.jsonl"))
    written = {digest(record.fields) for each in imports for record in each.records}
    return all(digest(record.fields) in written for record in contents.records)
