"""Taking the user's rows into the store, and following them when their files change."""

import logging
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

from alsweep.composing.frozen import Config, source_of
from alsweep.config.building import TARGET, build, converted, locate
from alsweep.core.corpus import Corpus, check_size
from alsweep.core.items import ContentIds, Item
from alsweep.core.needs import Need, states
from alsweep.core.parts import Part
from alsweep.core.scheme import Marks, Scheme, renamed
from alsweep.core.spans import Span, span_kinds
from alsweep.data.file import File, Row
from alsweep.data.file.labels import labels_declared, likeness
from alsweep.data.formats.record import as_text
from alsweep.data.inspection import flaws_of
from alsweep.project.relabelling import add_labels
from alsweep.project.settings import Setup
from alsweep.storage.database import as_json
from alsweep.storage.history import EXISTING, Entry
from alsweep.storage.requests import Requests
from alsweep.storage.store import Store, Text
from alsweep.utils.cache import content_digest
from alsweep.utils.errors import InputError
from alsweep.utils.wording import counted

log = logging.getLogger(__name__)

_OF_THE_PROJECT = ("labels", "label_names", "offsets")  # the other settings say how to read a file
_SHARES = ("dev", "test")
_ALIKE = 0.5  # a text that has less in common with the row's last one is no edit of it


class _StoredRow(NamedTuple):
    row: int
    id: str
    own_id: str | None
    digest: bytes | None
    item: int | None
    label: str | None  # as the file gave it, in JSON


@dataclass(frozen=True)
class Intake:
    """Use it inside a transaction."""

    store: Store
    setup: Setup

    def start(self) -> None:
        self._take_in(self._paths, self.setup.data, is_first=True)
        self._follow_label_settings()

    def update(self) -> None:
        """Take in the settings' labels, the files that they name, and edits to any earlier file."""
        scheme, given = self.store.scheme, self.setup.data_keys(only_given=True)
        if self.setup.data.get("task") not in (None, scheme.task):
            raise InputError(f"This project is for {scheme.task.purpose}. Start a new one.")
        if (reading := given - set(_OF_THE_PROJECT)) and "path" not in given:
            raise InputError(
                f"data.{min(reading)} says how to read a file. Give it together with data.path."
            )
        self._follow_label_settings()
        if "path" in given:
            self._take_in(self._paths, self.setup.data)
        known = {
            self._resolved(path): r for path, r in self.store.sql("SELECT path, reading FROM files")
        }
        nodes = {path: {**self.store.parsed(r), TARGET: _FILE} for path, r in known.items()}
        for path, node in (dict.fromkeys(self._paths, self.setup.data) | nodes).items():
            if path.exists() and content_digest(path) != self._file(path)[1]:
                self._take_in_edits(path, node, must_overlap=path in known)

    def _take_in_edits(self, path: Path, node: Config, *, must_overlap: bool) -> None:
        """Nobody has asked for these, so a file that went bad must not hold the project up."""
        try:
            files, rows = self._read([path], node)
            if must_overlap and not any(self._is_known(row) for row in rows if row.item):
                raise InputError("It has none of the project's texts. To add it, give data.path.")
        except InputError as error:
            log.warning("Warning: %s has changed, and was left out. %s", path, error)
        else:
            self._add(files, [path], rows, rows.about, node)

    def _is_known(self, row: Row) -> bool:
        """Whether the store has the row's text, or its id with a similar text."""
        store, text = self.store, self._text(row)
        item = row.id and store.item_with_id(row.id)
        return bool(store.item_of(text) or (item and _are_alike(store.text(item), text)))

    def _take_in(self, paths: Sequence[Path], node: Config, *, is_first: bool = False) -> None:
        if paths:
            files, rows = self._read(paths, node, is_first=is_first)
            about = rows.about
        else:
            with self.setup.trust.guarding():
                files, about = None, source_of({"data": node}).load()
        if is_first:
            self.store.set_scheme(_in_order(Scheme.of(about), node.get("labels")))
            self.store.set_fact("notes", about.notes)
        elif about.task != self.store.scheme.task:
            raise InputError("This corpus has another task than the project.")
        if files:
            self._add(files, paths, rows, about, node)
        else:
            self._add_corpus(about)

    def _read(self, paths: Sequence[Path], node: Config, *, is_first: bool = False) -> Any:
        node, chosen = node | {"path": paths[0]}, self.setup.data_keys()
        if not is_first:
            scheme, chosen = self.store.scheme, self.setup.data_keys(only_given=True)
            names = {likeness(name): name for name in (*scheme.name_of_former, *scheme.names)}
            labels = [
                *names.values(),
                *[scheme.outside] * bool(scheme.outside and not scheme.is_bio),
            ]
            node |= {"task": scheme.task, "labels": labels, "label_names": None}
            node["plain_tags"] = scheme.task.labels_words and not scheme.is_bio
        if not (is_first and self._is_simulated):
            node |= {split: 0 for split in _SHARES if split not in chosen}
        with self.setup.trust.guarding():
            files: File = build(node, "data")
        rows = files.rows(paths, remembered=() if is_first else node.keys() - chosen)
        check_size(self._rows_beside(paths) + len(rows), "the project's files together")
        return files, rows

    def _rows_beside(self, paths: Sequence[Path]) -> int:
        """Those of file 0 are not counted, since they may have come from these files."""
        same = {0, *(self._file(path)[0] for path in paths)}
        counts = self.store.sql("SELECT file, count(*) FROM rows GROUP BY file")
        return sum(count for file, count in counts if file not in same)

    def _add(
        self, files: File, paths: Sequence[Path], rows: Iterable[Row], about: Corpus, node: Config
    ) -> None:
        tally = Counter[str]()
        labelled: list[tuple[int, int, Row]] = []
        for path in paths:
            number = self._register(path, node)
            of_path = _Filtered(rows, path)
            labelled += _Merge(self, number, tally).rows(of_path)
        self._hold_out(files, labelled)
        for row_number, item, row in labelled:
            tally["existing label"] += self._take_label(row_number, item, row)
        self._finish(replace(about, splits={"pool": []}))
        counts = [counted(tally[name], name) for name in ("new text", "existing label")]
        edits = f" Followed {counted(tally['edit'], 'edited text')}." * bool(tally["edit"])
        repeats = f" {counted(tally['repeat'], 'row')} had a text that was there already."
        log.info("Took in %s and %s.%s%s", *counts, edits, repeats * bool(tally["repeat"]))

    def _add_corpus(self, corpus: Corpus) -> None:
        """Add a named corpus. Its labels stay hidden, for a simulated oracle and for scoring."""
        store, scheme = self.store, self.store.scheme
        for split, items in corpus.splits.items():
            for item in items:
                text = Text.of(item, scheme, split)
                if not store.item_with_id(item.id):
                    columns = {"id": item.id, "text": text.text}
                    store.add_row(item.id, store.add_text(text), columns, own_id=item.id)
        self._finish(corpus)

    def _finish(self, about: Corpus) -> None:
        store = self.store
        log.info("\n".join([*about.notes, *flaws_of(about)]))
        store.set_fact("texts_version", store.fact("texts_version", 0) + 1)
        store.set_fact("has_topics", bool(store.value("SELECT 1 FROM items WHERE topic NOT NULL")))
        store.set_fact("ending", None)

    def _hold_out(self, files: File, labelled: Sequence[tuple[int, int, Row]]) -> None:
        """Draw data.dev and data.test from the labelled rows that nothing has learnt from yet."""
        store, splits = self.store, defaultdict[str, list[Item]](list)
        if not (files.dev or files.test or files.reserve):
            return
        if not labelled and (files.dev or files.test) and not store.fact("texts_version"):
            raise InputError(
                "data.dev and data.test are shares of the labelled rows, but none has a label. "
                "Leave them out."
            )
        for item, row in {item: row for _, item, row in labelled}.items():
            if row.item and item not in store.history.entries:
                text = store.text(item)
                splits[text.split].append(replace(row.item, id=text.name))
        for split, items in files.complete_by_text(splits).items() if splits["pool"] else ():
            moved = ((split, item.id) for item in items)
            store.sql_for_each("UPDATE items SET split = ? WHERE name = ?", moved)

    def _take_label(self, row_number: int, item: int, row: Row) -> bool:
        """Whether it is one that the model learns from."""
        store, scheme, text = self.store, self.store.scheme, self.store.text(item)
        marks = self.marks_of(row.label)
        if self._is_simulated or text.split != "pool":
            store.replace_text(
                item, replace(text, details={**text.details, "gold": scheme.keyed(marks)})
            )
            return False
        by = row.labelled_by or ("model" if row.model_labelled else EXISTING)
        role: Any = "model" if row.model_labelled else "existing"
        details = {"file": row.file.name}
        store.record(Entry(item, marks, by, role, "source", str(row_number), details=details))
        return True

    def marks_of(self, label: Any) -> Marks:
        """A row's label as marks, with today's names in place of any former ones."""
        marks = (label,) if isinstance(label, str) else tuple(label)
        return renamed(marks, self.store.scheme.name_of_former)

    def text_of(self, row: Row) -> Text | None:
        """A held-out row is of no use without a label, and nor is any row to a simulated oracle."""
        if row.item is None:
            return None
        scheme, split = self._scheme, row.split or "pool"
        details: dict[str, Any] = {}
        if row.guess is not None:
            details = {
                "guess": scheme.keyed(self.marks_of(row.guess)),
                "confidence": row.guess_confidence,
            }
        text = self._text(row)
        if row.item.opinions:
            opinions = (self.marks_of(text.marks(each, scheme)) for each in row.item.opinions)
            details["opinions"] = list(map(scheme.keyed, opinions))
        is_unused = row.label is None and (split != "pool" or self._is_simulated)
        return Text(text.text, text.topic, text.words, "unused" if is_unused else split, details)

    @staticmethod
    def _text(row: Row) -> Text:
        """A sentence stays as it was written, since spans count its characters."""
        assert row.item is not None
        return Text(row.text if row.item.tokens else row.item.text, row.topic, row.item.tokens)

    def _follow_label_settings(self) -> None:
        """The store has the labels. What changes in these settings is added to it."""
        store, node, given = self.store, self.setup.data, self.setup.data_keys(only_given=True)
        before = store.fact("label_settings", {"labels": store.scheme.name_of_former, "names": {}})
        declared = list(map(as_text, converted(node.get("labels") or [], list[Any], "data.labels")))
        if declared and store.scheme.task.labels_words:
            declared = span_kinds(labels_declared(declared, as_spans=store.scheme.is_bio))
        new = [name for name in declared if "labels" in given or name not in before["labels"]]
        add_labels(store, new)
        names = converted(node.get("label_names") or {}, dict[Any, str], "data.label_names")
        names = {as_text(label): name for label, name in names.items()}
        changed = {
            k: v for k, v in names.items() if "label_names" in given or before["names"].get(k) != v
        }
        if changed and store.scheme.task.labels_words:
            raise InputError("data.label_names is for documents, not for tagging. Leave it out.")
        store.set_scheme(store.scheme.described(plain_name=changed))
        store.set_fact("label_settings", {"labels": declared, "names": names})
        store.set_fact("offsets", node.get("offsets"))

    def _register(self, path: Path, node: Config) -> int:
        reading = {
            k: v for k, v in node.items() if k not in (TARGET, "path", "labels", "label_names")
        }
        folder = self.setup.folder
        stored = str(path.relative_to(folder) if path.is_relative_to(folder) else path)
        values = (self._file(path)[0], stored, as_json(reading), content_digest(path))
        return self.store.insert("REPLACE INTO files VALUES (?, ?, ?, ?)", *values)

    def _file(self, path: Path) -> tuple[int | None, str | None]:
        """The file's number and last checksum. It may have moved along with the project."""
        files: list[Any] = [
            (self._resolved(p), *rest)
            for p, *rest in self.store.sql("SELECT path, file, checksum FROM files")
        ]
        same = [file for file in files if file[0] == path] or [
            (place, number, checksum)
            for place, number, checksum in files
            if place.name == path.name and (not place.exists() or checksum == content_digest(path))
        ]
        return (same[0][1], same[0][2]) if same else (None, None)

    def _resolved(self, stored: str) -> Path:
        return self.setup.folder / stored

    @cached_property
    def seed(self) -> int:
        return self.store.fact("seed", 0)

    @cached_property
    def _scheme(self) -> Scheme:
        return self.store.scheme

    @cached_property
    def _paths(self) -> list[Path]:
        """The files that `data.path` names. Empty unless the source is `data=file`."""
        node = self.setup.data
        if locate(node[TARGET], "data") is not File:
            return []
        if not (paths := node["path"] if isinstance(node["path"], list) else [node["path"]]):
            raise InputError("data.path names no file. Give one.")
        return [converted(path and str(path), Path, "data.path").resolve() for path in paths]

    @cached_property
    def _is_simulated(self) -> bool:
        return states(self.setup.oracle, Need.GOLD, "needs")


_FILE = "alsweep.data.file.File"


@dataclass(frozen=True)
class _Filtered:
    """The rows that come from one file or folder. They can be gone through again."""

    rows: Iterable[Row]
    path: Path

    def __iter__(self) -> Iterator[Row]:
        is_inside: dict[Path, bool] = {}
        for row in self.rows:
            if row.file not in is_inside:
                is_inside[row.file] = row.file.is_relative_to(self.path)
            if is_inside[row.file]:
                yield row


@dataclass
class _Merge:
    """Merges one file's rows into the store. A stored row that has left the file stays."""

    intake: Intake
    file: int
    tally: Counter[str]
    _ids: ContentIds = field(default_factory=ContentIds)

    def rows(self, rows: Iterable[Row]) -> Iterator[tuple[int, int, Row]]:
        """Gives each row whose label is new, with its number and its item's."""
        store = self.intake.store
        earlier, left = self._matched(rows)
        for position, row in enumerate(rows):
            text, old = self.intake.text_of(row), earlier.get(position)
            name = row.id or self._ids.next(text.text if text else "")
            if old is None and text and row.id:
                old = self._edited(left.get(row.id, []), text)
            item = self._item(replace(text, name=name), old) if text else None
            is_same_id = old and row.id in (None, old.own_id)
            label = as_json([row.label] if isinstance(row.label, str) else row.label)
            number = store.insert(
                "REPLACE INTO rows VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                *(old and old.row, old.id if old and is_same_id else store.free_id(name), item),
                *(self.file, position, row.id, label, as_json(row.columns)),
            )
            if old and old.item not in (None, item):
                self._retire(old)
            if item and label is not None and not (old and (old.item, old.label) == (item, label)):
                yield number, item, row._replace(columns={})

    def _matched(
        self, rows: Iterable[Row]
    ) -> tuple[dict[int, _StoredRow], dict[Any, list[_StoredRow]]]:
        """By position, the stored row with the same text, and best the same id too; and by id, the
        stored rows that are left. Rows of file 0 have come from a file that is not known.
        """
        select = (
            "SELECT row, id, own_id, digest, item, label FROM rows LEFT JOIN items USING (item)"
        )
        found = self.intake.store.sql(f"{select} WHERE file IN (0, ?) ORDER BY row", self.file)
        left, matched = {row[0]: _StoredRow(*row) for row in found}, {}
        texts = ((row.id, self.intake.text_of(row)) for row in rows) if left else ()
        keys = [(id, text and text.digest) for id, text in texts]
        ways: list[Callable[[Any, Any], Hashable]] = [lambda *both: both, lambda _, digest: digest]
        for key_of in ways:
            alike: dict[Hashable, deque[int]] = defaultdict(deque)
            for old in left.values():
                alike[key_of(old.own_id, old.digest)].append(old.row)
            for position, key in enumerate(keys):
                if position not in matched and (waiting := alike.get(key_of(*key))):
                    matched[position] = left.pop(waiting.popleft())
        by_id = defaultdict(list)
        for old in left.values():
            by_id[old.own_id].append(old)
        return matched, by_id

    def _edited(self, candidates: list[_StoredRow], text: Text) -> _StoredRow | None:
        """An export that numbers its rows anew gives an id to a wholly different text."""
        for old in candidates:
            if not old.item or _are_alike(self.intake.store.text(old.item), text):
                candidates.remove(old)
                return old
        return None

    def _item(self, text: Text, old: _StoredRow | None) -> int:
        store = self.intake.store
        known = store.item_of(text)
        if old and old.item and old.digest != text.digest:
            self.tally["edit"] += 1
            return self._follow(store.text(old.item), text, known)
        if known is None:
            self.tally["new text"] += 1
            return store.add_new_text(text, self.intake.seed)
        self.tally["repeat"] += old is None
        if text.details or (text.split == "pool" and old is None):
            stored = store.text(known)  # a text that is in the pool is not scored too
            split = "pool" if text.split == "pool" and old is None else stored.split
            details = {**stored.details, **text.details}
            store.replace_text(known, replace(stored, split=split, details=details))
        return known

    def _follow(self, before: Text, text: Text, known: int | None) -> int:
        """The answers go with the row to its new text."""
        store = self.intake.store
        is_alone = store.value("SELECT count(*) FROM rows WHERE item = ?", before.item) == 1
        if is_alone and not known:
            details = {**before.details, **text.details}
            store.replace_text(
                item := before.item, replace(text, split=before.split, details=details)
            )
        else:
            item = known or store.add_text(replace(text, split=before.split))
        if item == before.item:
            Requests(store).move_parts(item, partial(_moved_part, before=before, after=text))
        for opinion in store.history.opinions(before.item):
            moved = replace(opinion, item=item, marks=_moved(opinion.marks, before, text), time="")
            now = store.history.opinion(moved)
            if item == before.item and now and now.marks != moved.marks:
                store.record(moved)
            elif not now and opinion.channel != "source":
                store.record(replace(moved, draw="unasked"))
        return item

    def _retire(self, old: _StoredRow) -> None:
        """The row has left its item, which stays only if other rows have it."""
        store = self.intake.store
        is_gone = not store.value("SELECT 1 FROM rows WHERE item = ?", old.item)
        for opinion in store.history.opinions(old.item or 0):
            if is_gone or opinion.voice == ("source", str(old.row)):
                store.withdraw(opinion)
        if is_gone:
            store.sql("UPDATE items SET split = 'unused' WHERE item = ?", old.item)
            store.sql("DELETE FROM requests WHERE item = ?", old.item)


def _are_alike(before: Text, after: Text) -> bool:
    return SequenceMatcher(None, before.text[:2000], after.text[:2000], False).ratio() >= _ALIKE


def _moved(marks: Marks | None, before: Text, after: Text) -> Marks | None:
    """Spans at their places in the edited text. One whose words are gone is left out."""
    if not marks or before.words is None:
        return marks
    starts, ends = {}, {}
    for kind, a, b, c, d in SequenceMatcher(None, before.text, after.text, False).get_opcodes():
        for offset in range(b - a):
            starts[a + offset] = c + offset if kind == "equal" else c
            ends[a + offset + 1] = c + offset + 1 if kind == "equal" else d
    spans: list[Span] = []
    for start, end, name in marks:
        first = max(starts[start], spans[-1].end if spans else 0)
        if after.text[first : ends[end]].strip():
            spans.append(Span(first, ends[end], name))
    return tuple(spans)


def _moved_part(part: Part, before: Text, after: Text) -> Part:
    """The part's place in the edited text. It is empty if its words are gone."""
    return (_moved((Span(*part, ""),), before, after) or [(0, 0)])[0][:2]


def _in_order(scheme: Scheme, declared: Sequence[object] | None) -> Scheme:
    """The scheme with its labels in the order of `data.labels`, in which annotators see them."""
    place = {as_text(name): number for number, name in enumerate(declared or ())}
    ordered = sorted(scheme.categories, key=lambda category: place.get(category.name, len(place)))
    return replace(scheme, categories=tuple(ordered))
