"""A user's own corpus, in whatever form it was saved."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from alsweep.core.corpus import Corpus
from alsweep.core.items import ContentIds, Item
from alsweep.core.splitting import Splitting
from alsweep.core.tasks import Task
from alsweep.data.file.column_settings import ColumnSettings
from alsweep.data.file.columns import Column, infer_text_column, require_column
from alsweep.data.file.labels import settle_labels
from alsweep.data.file.layout import Layout, Part
from alsweep.data.file.raw_items import ItemReader, RawItem, ReadWarnings
from alsweep.data.file.schemes import marks_spans
from alsweep.data.formats.names import SPLIT_NAMES, folded
from alsweep.data.formats.reading import Format
from alsweep.data.formats.record import Contents, Record, as_text, quoted
from alsweep.data.label_names import NamesLabels
from alsweep.utils.errors import InputError


@dataclass(frozen=True)
class File(ColumnSettings, Splitting, NamesLabels):
    path: Path
    format: Format | None = None
    encoding: str | None = None

    def load(self) -> Corpus:
        given = (self.text_column, self.label_column, self.split_column, self.id_column)
        parts = Layout(self.format, self.encoding, _names(*given)).parts(self.path)
        read_warnings = ReadWarnings()
        readers = self.readers([part.contents for part in parts], read_warnings)
        task = readers[0].task
        skipped = sum((part.contents.skipped for part in parts), Counter[str]())
        raw_items = [
            raw_item
            for part, reader in zip(parts, readers, strict=True)
            for raw_item in self._raw_items(part, reader, skipped)
        ]
        raw_items = self._usable(raw_items, skipped)
        raw_items, declared, warnings = settle_labels(
            raw_items, task, self.declared, plain_tags=self.plain_tags
        )
        corpus = Corpus(
            task,
            self._splits(_named(raw_items, strict=self.id_column is not None)),
            declared,
            dict(skipped),
            notes=[_note(p.contents, reader) for p, reader in zip(parts, readers, strict=True)],
            warnings=[
                *(w for p in parts for w in p.contents.warnings),
                *read_warnings.warnings(),
                *warnings,
            ],
        )
        self._check_labels(corpus)
        return self.with_label_names(corpus)

    def _raw_items(self, part: Part, reader: ItemReader, skipped: Counter[str]) -> list[RawItem]:
        split_column = None if part.split else self.split_column_of(part.contents)
        raw_items = []
        for record in part.contents.records:
            if (item := reader.read(record)) is None:
                skipped["without text"] += 1
            elif split := _split(record, split_column) if split_column else part.split or "pool":
                raw_items.append(RawItem(record, item, split))
            else:
                skipped["without a split"] += 1
        if not raw_items:
            raise InputError(
                f"{part.contents.path}: the column '{reader.text_column}' is empty in every row. "
                "Fill in the texts, or set data.text_column."
            )
        return raw_items

    def _usable(self, raw_items: list[RawItem], skipped: Counter[str]) -> list[RawItem]:
        """Items need a label, unless they are in a pool that has none at all."""
        pool = [raw_item.item for raw_item in raw_items if raw_item.split == "pool"]
        if not pool:
            raise InputError(f"{self.path} has no items for training. Give some the split 'train'.")
        to_be_labelled = not any(item.labels for item in pool)
        usable = [d for d in raw_items if d.item.labels or (to_be_labelled and d.split == "pool")]
        if len(usable) < len(raw_items):
            skipped["without a label"] += len(raw_items) - len(usable)
        return usable

    def _splits(self, raw_items: Sequence[RawItem]) -> dict[str, Sequence[Item]]:
        given = defaultdict(list)
        for raw_item in raw_items:
            given[raw_item.split].append(raw_item.item)
        return self.complete(given) if given["pool"][0].labels else dict(given)

    def _check_labels(self, corpus: Corpus) -> None:
        if not corpus.labels:
            raise InputError(
                f"{self.path} has no labels that alsweep can find. Set data.label_column; or, for "
                "a pool that is still to be labelled, list them, as in 'data.labels=[yes,no]'."
            )
        if len(corpus.labels) == 1:
            raise InputError(
                f"{self.path} has only the label {quoted(corpus.labels[0])}, so there is nothing "
                "to learn. Check data.label_column, or list every label in data.labels."
            )
        if not corpus.task.labels_words and marks_spans(corpus.labels) and "O" in corpus.labels:
            raise InputError(
                f"{self.path} has span tags, but one for each row. Put a word and its tag on each "
                "line with a tab between, a blank line after each sentence, and data.format=conll."
            )


def read_unlabelled(path: Path, task: Task, text_column: Column | None = None) -> list[Item]:
    """Every item that has a text, in the order of the file and without labels."""
    raw_items = []
    for contents, _ in Layout(columns=_names(text_column)).parts(path):
        if text_column is None:
            column = infer_text_column(contents, contents.columns, prefer_tokens=task.labels_words)
        else:
            column = require_column(contents, text_column, "text_column")
        reader = ItemReader(task, column, id_column="id")
        raw_items += [RawItem(r, item) for r in contents.records if (item := reader.read(r))]
    return [raw_item.item for raw_item in _named(raw_items, strict=False)]


def _names(*columns: Column | None) -> list[str]:
    return [column for column in columns if column and isinstance(column, str)]


def _split(record: Record, column: str) -> str | None:
    name = folded(as_text(record.fields.get(column)))
    if name and name not in SPLIT_NAMES:
        raise record.error(f"{quoted(name)} is not a split. Write train, dev, test or reserve.")
    return SPLIT_NAMES.get(name)


def _named(raw_items: Sequence[RawItem], *, strict: bool) -> list[RawItem]:
    """With the file's ids if every item has its own, or else with ids made from the texts."""
    seen = {""}
    for raw_item in raw_items:
        if raw_item.item.id in seen:
            if strict:
                problem = f"{quoted(raw_item.item.id)} is taken" if raw_item.item.id else "is empty"
                raise raw_item.record.error(f"the id {problem}. Mend it, or unset data.id_column.")
            ids = ContentIds()
            return [replace(d, item=replace(d.item, id=ids.next(d.item.text))) for d in raw_items]
        seen.add(raw_item.item.id)
    return list(raw_items)


def _note(contents: Contents, reader: ItemReader) -> str:
    labels = f"labels in '{reader.label_column}'" if reader.label_column else "no labels"
    return f"Read {contents.path} ({contents.kind}): text in '{reader.text_column}', {labels}."
