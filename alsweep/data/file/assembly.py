"""From the records of some files to their rows, with labels that are settled over all of them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

from alsweep.core.corpus import Corpus, check_size
from alsweep.core.items import ContentIds, Item, Labels
from alsweep.core.spans import OUTSIDE, UNKNOWN_TAG, character_spans
from alsweep.core.splitting import Splitting
from alsweep.data.file.column_settings import ColumnSettings
from alsweep.data.file.columns import has_positions
from alsweep.data.file.labels import (
    MAYBE_MISSING,
    Spelling,
    likeness,
    refuse_non_labels,
    whole_number,
)
from alsweep.data.file.rows import Doubts, Label, Row, RowReader
from alsweep.data.file.schemes import marks_spans
from alsweep.data.formats.layout import Found
from alsweep.data.formats.record import Record, error_at, is_blank, quoted
from alsweep.data.label_names import NamesLabels
from alsweep.data.spool import Spool
from alsweep.utils.errors import InputError

_PLACEHOLDERS = (*MAYBE_MISSING, "-1", "-100", "_")
_BY_CHANCE = 0.001


@dataclass(frozen=True)
class Rows:
    """Every row of some files, in their order. They wait on disk, and can be gone through again."""

    about: Corpus  # without items: the task, the labels and their names, notes and warnings
    withheld: Collection[str]  # the splits whose labels were only placeholders, and are left out
    _as_written: Spool[Row]
    _spelling: Spelling

    def __len__(self) -> int:
        return len(self._as_written)

    def __iter__(self) -> Iterator[Row]:
        for row in self._as_written:
            if item := self._settled(row):
                label, guess = (self._label(row, item, of) for of in (item.labels, item.guess))
                confidence = item.guess_confidence
                row = row._replace(item=item, label=label, guess=guess, guess_confidence=confidence)
            yield row

    def _settled(self, row: Row) -> Item | None:
        if (item := row.item) is None:
            return None
        spelling, is_withheld = self._spelling, row.split in self.withheld
        labels = None if is_withheld else item.labels and spelling.respelled(item.labels)
        opinions = () if is_withheld else tuple(map(spelling.respelled, item.opinions))
        guess = item.guess and spelling.guessed(item.guess)
        confidence = None if guess is None else item.guess_confidence
        return Item("", item.text, labels, item.tokens, item.topic, opinions, guess, confidence)

    def _label(self, row: Row, item: Item, labels: Labels | None) -> Label | None:
        if labels is None:
            return None
        if item.tokens is None:
            return self.about.task.written(labels)
        return character_spans(row.text, item.tokens, labels, self.about.labels)


@dataclass(frozen=True, kw_only=True)
class Assembly(ColumnSettings, Splitting, NamesLabels):
    """The settings that `data=file` and `data=hub` share."""

    def rows_of(
        self, found: Found, *, remembered: Collection[str] = (), as_gold: bool = False
    ) -> Rows:
        """`as_gold` is for a study, whose corpus is labelled. A project's need not be."""
        doubts = Doubts()
        files, splits = zip(*found.parts, strict=True)
        readers = self.readers(files, doubts, remembered=remembered, by_content=as_gold)
        check_size(sum(len(reader.contents.records) for reader in readers), found.name)
        if not as_gold:
            readers = list(map(_unless_unmarked, readers, splits))
        census = _Census(doubts, as_gold)
        spool = Spool(chain.from_iterable(map(census.rows, readers, splits)))
        withheld = [split for split in ("dev", "test") if census.is_withheld(split)]
        counts = sum((uses for s, uses in census.uses.items() if s not in withheld), Counter[str]())
        task = readers[0].task
        refuse_non_labels(files[0].path, counts, census.places, task, self.declared)
        spelling = Spelling.of(counts, census.places, task, self.declared, self.plain_tags)
        _check_labels(found.name, spelling, doubts.remarks)

        warnings = [warning for reader in readers for warning in reader.contents.warnings]
        warnings += [*doubts.warnings(), *spelling.warnings, *census.unknown_guesses(spelling)]
        if has_positions(readers[0].contents, readers[0].text_column):
            warnings.append(
                "Each character ends in a number, which seems to be its place in the word. "
                "Set data.strip_positions=true to read the characters alone."
            )
        read = Counter(
            files=sum(len(file.files) or 1 for file in files),
            rows=sum(len(file.records) + file.skipped.total() for file in files),
            spans=doubts.spans,
        )
        about = Corpus(
            task,
            {},
            spelling.labels,
            dict(sum((file.skipped for file in files), census.skipped)),
            notes=[reader.note() for reader in readers],
            warnings=warnings,
            read=dict(+read),
            passed_over=dict(sum((file.passed_over for file in files), found.passed_over)),
            offsets=self.offsets,
        )
        return Rows(self.with_label_names(about), withheld, spool, spelling)

    def corpus_of(self, found: Found) -> Corpus:
        """The corpus for a study. Items need labels, unless they are in a pool that has none at
        all.
        """
        rows = self.rows_of(found, as_gold=True)
        entries = [(row._replace(columns={}), row.item) for row in rows if row.item]
        labelled = {row.split for row, item in entries if item.labels}
        skipped, kept = Counter(rows.about.skipped), []
        for row, item in entries:
            if row.split == "pool" and "pool" not in labelled:
                kept.append((row, replace(item, labels=None)))
            elif row.split in rows.withheld:
                skipped["with withheld labels"] += 1
            elif item.labels is None or row.split not in labelled:
                skipped["without a label"] += 1
            else:
                kept.append((row, item))
        given = defaultdict(list)
        for (row, item), name in zip(kept, self.ids(kept), strict=True):
            given[row.split or "pool"].append(replace(item, id=name))
        if "pool" not in given or not (splits := self.complete_by_text(given))["pool"]:
            raise InputError(
                f"{found.name} has no items for training. Give the split 'train' to some texts "
                "that are in no other."
            )
        skipped["with a text that is in another split"] = len(kept) - sum(map(len, splits.values()))
        declared = rows.about.declared_labels if self.labels else ()
        return replace(rows.about, splits=splits, declared_labels=declared, skipped=dict(+skipped))

    def ids(self, entries: Sequence[tuple[Row, Item]]) -> list[str]:
        """The file's if every item has its own, or else ids that are made from the texts."""
        names = [(row.id or "").strip() for row, _ in entries]
        numbers = set(map(whole_number, names))
        if None not in numbers and len(numbers) == len(names):
            names = [whole_number(name) or name for name in names]
        seen = {""}
        for name, (row, _) in zip(names, entries, strict=True):
            if name in seen and self.id_column is not None:
                problem = f"the id {quoted(name)} is taken" if name else "the id is empty"
                raise error_at(row.file, row.line, f"{problem}. Mend it, or unset data.id_column.")
            if name in seen:
                ids = ContentIds()
                return [ids.next(item.text) for _, item in entries]
            seen.add(name)
        return names


@dataclass
class _Census:
    """Reads the rows, and counts their labels as they are written."""

    doubts: Doubts
    as_gold: bool
    skipped: Counter[str] = field(default_factory=Counter)
    places: dict[str, str] = field(default_factory=dict)  # where each label occurs first
    guesses: Counter[Labels] = field(default_factory=Counter)  # the distinct labels of each guess
    uses: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))  # by split
    sets: dict[str, Counter[Labels]] = field(default_factory=lambda: defaultdict(Counter))

    def rows(self, reader: RowReader, split: str | None) -> Iterator[Row]:
        has_text = False
        if self.as_gold and not reader.split_column:
            split = split or "pool"
        for record in reader.contents.records:
            row = reader.read(record, split)
            has_text = has_text or row.item is not None
            if row.item is None:
                self.skipped["without text"] += 1
            elif self.as_gold and row.split is None:
                self.skipped["without a split"] += 1
                continue
            else:
                row = self._counted(reader, record, row, row.item)
            yield row
        if not has_text:
            raise InputError(
                f"{reader.contents.path}: the column '{reader.text_column}' is empty in every "
                "row. Fill in the texts, or set data.text_column."
            )

    def _counted(self, reader: RowReader, record: Record, row: Row, item: Item) -> Row:
        split = row.split or "pool"
        if item.labels == ():
            parts = (reader.label_column or "").split("+")  # of several columns
            if (
                self.as_gold
                or split != "pool"
                or not all(is_blank(record.fields.get(c)) for c in parts)
            ):
                self.doubts.add(
                    "Documents with an empty set of labels count as having none", record
                )
            else:
                advice = "Write [] in those to which no label applies"
                self.doubts.add(f"A blank cell counts as not yet labelled. {advice}", record)
                row = row._replace(item=replace(item, labels=None))
        if row.model_labelled and item.labels is not None:
            self.doubts.add("Some labels are marked as model-labelled", record)
        for labels in filter(None, (item.labels, *item.opinions)):
            self.uses[split].update(label for label in labels if label != UNKNOWN_TAG)
            for label in set(labels).difference(self.places):
                self.places[label] = record.place(labels.index(label))
        if item.labels:
            self.sets[split][tuple(sorted(set(item.labels) - {UNKNOWN_TAG}))] += 1
        if item.guess is not None:
            self.guesses[tuple(sorted(set(item.guess)))] += 1
        return row

    def is_withheld(self, split: str) -> bool:
        """Whether one label fills the split, as it would hardly do by chance."""
        answers, pool = self.sets[split], self.sets["pool"]
        used = {label for labels in answers for label in labels}
        if len(set(map(likeness, used))) != 1:
            return False
        label = min(used)
        placeholder = likeness(label) in _PLACEHOLDERS
        alike = sum(n for of, n in pool.items() if set(map(likeness, of)) == {likeness(label)})
        chance = (alike / pool.total() if pool else not placeholder) ** answers.total()
        if chance > _BY_CHANCE or (answers.total() < 3 and not placeholder):
            return False
        self.doubts.remarks.append(
            f"Every label of the given {split} set is {quoted(label)}, so the true ones are taken "
            f"to be withheld. The set is left out, and data.{split} draws one from a labelled pool."
        )
        return True

    def unknown_guesses(self, spelling: Spelling) -> list[str]:
        """A warning, if there are any. A column in which no guess is a label is refused."""
        unknown = {guess: n for guess, n in self.guesses.items() if spelling.guessed(guess) is None}
        if not unknown:
            return []
        example = quoted(", ".join(next(iter(unknown))))
        if unknown.keys() >= self.guesses.keys() - {()}:
            raise InputError(
                f"No guess in data.guess_column is one of the labels; the first is {example}. "
                f"Write them as the labels are written, such as {quoted(spelling.names[0])}."
            )
        count = sum(unknown.values())
        return [
            f"Guesses that are none of the labels were left out ({count:,}, such as {example})."
        ]


def _unless_unmarked(reader: RowReader, split: str | None) -> RowReader:
    """A pool in which nothing at all is marked is still to be labelled: tools fill it with O."""
    if not reader.label_column or split not in (None, "pool") or reader.is_ours:
        return reader
    items = (
        row.item for row in map(replace(reader, doubts=Doubts()).read, reader.contents.records)
    )
    is_marked = any(set(item.labels or ()) - {OUTSIDE} for item in items if item)
    return reader if is_marked else replace(reader, label_column=None)


def _check_labels(source: str, spelling: Spelling, remarks: Sequence[str]) -> None:
    labels = spelling.labels
    if not labels:
        raise InputError(
            f"{source} has no labels that alsweep can find. Set data.label_column, or "
            "data.format=fasttext if each line begins with one. For a pool that is still to be "
            "labelled, list them, as in 'data.labels=[yes,no]'"
            + "".join(f"\n{remark}" for remark in remarks)
        )
    if len(labels) == 1:
        raise InputError(
            f"{source} has only the label {quoted(labels[0])}, so there is nothing "
            "to learn. Check data.label_column, or list every label in data.labels."
        )
    if not spelling.task.labels_words and marks_spans(labels) and "O" in labels:
        raise InputError(
            f"{source} has span tags, but no sentences. If each row is a word, set "
            "data.sentence_column to the column that names its sentence, or leave a blank row "
            "after each sentence. Otherwise set data.task=tagging."
        )
