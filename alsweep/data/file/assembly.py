"""From records, wherever they were read, to a corpus."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from alsweep.core.corpus import Corpus
from alsweep.core.items import ContentIds, Item
from alsweep.core.splitting import Splitting
from alsweep.data.file.column_settings import ColumnSettings
from alsweep.data.file.doubts import Doubts
from alsweep.data.file.labels import settle_labels
from alsweep.data.file.layout import Part
from alsweep.data.file.raw_items import ItemReader, RawItem
from alsweep.data.file.reshaping import has_positions
from alsweep.data.file.schemes import marks_spans
from alsweep.data.file.spelling import whole_number
from alsweep.data.file.usable import usable
from alsweep.data.formats.names import SPLIT_NAMES, folded
from alsweep.data.formats.record import Record, as_text, quoted
from alsweep.data.label_names import NamesLabels
from alsweep.utils.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Assembly(ColumnSettings, Splitting, NamesLabels):
    """The settings that `data=file` and `data=hub` share."""

    def assemble(self, source: object, parts: Sequence[Part], passed_over: Counter[str]) -> Corpus:
        """`source` names the whole in messages, and `passed_over` is what went into no part."""
        doubts = Doubts()
        readers = self.readers([part.contents for part in parts], doubts)
        files = [reader.contents for reader in readers]
        skipped = sum((contents.skipped for contents in files), Counter[str]())
        rows = skipped.total() + sum(len(part.contents.records) for part in parts)
        raw_items = [
            raw_item
            for part, reader in zip(parts, readers, strict=True)
            for raw_item in self._raw_items(reader, part.split, skipped)
        ]
        if not any(raw_item.split == "pool" for raw_item in raw_items):
            raise InputError(f"{source} has no items for training. Give some the split 'train'.")
        raw_items, declared, warnings = settle_labels(
            self._usable(raw_items, skipped, doubts),
            readers[0].task,
            self.declared,
            self.plain_tags,
        )
        if has_positions(files[0], readers[0].text_column):
            warnings.append(
                "Each character ends in a number, which seems to be its place in the word. "
                "Set data.strip_positions=true to read the characters alone."
            )
        read = {"files": sum(len(file.files) or 1 for file in files), "rows": rows}
        corpus = Corpus(
            readers[0].task,
            self._splits(raw_items),
            declared,
            dict(skipped),
            notes=[reader.note() for reader in readers],
            warnings=[*(w for file in files for w in file.warnings), *doubts.warnings(), *warnings],
            read=read | ({"spans": doubts.spans} if doubts.spans else {}),
            passed_over=dict(sum((file.passed_over for file in files), passed_over)),
            offsets=self.offsets,
        )
        _check_labels(source, corpus)
        return self.with_label_names(corpus)

    def _raw_items(
        self, reader: ItemReader, given: str | None, skipped: Counter[str]
    ) -> list[RawItem]:
        split_column = None if given else self.split_column_of(reader.contents)
        raw_items = []
        for record in reader.contents.records:
            if (item := reader.read(record)) is None:
                skipped["without text"] += 1
            elif split := _split(record, split_column) if split_column else given or "pool":
                raw_items.append(RawItem(record, item, split))
            else:
                skipped["without a split"] += 1
        if not raw_items:
            raise InputError(
                f"{reader.contents.path}: the column '{reader.text_column}' is empty in every "
                "row. Fill in the texts, or set data.text_column."
            )
        return raw_items

    def _usable(
        self, raw_items: Sequence[RawItem], skipped: Counter[str], doubts: Doubts
    ) -> list[RawItem]:
        return usable(raw_items, skipped, doubts)

    def _splits(self, raw_items: Sequence[RawItem]) -> dict[str, Sequence[Item]]:
        given = by_split(with_ids(raw_items, strict=self.id_column is not None))
        return given if given["pool"][0].labels is None else self.complete(given)


def by_split(raw_items: Iterable[RawItem]) -> dict[str, Sequence[Item]]:
    given = defaultdict(list)
    for raw_item in raw_items:
        given[raw_item.split].append(raw_item.item)
    return dict(given)


def with_ids(raw_items: Sequence[RawItem], *, strict: bool) -> list[RawItem]:
    """With the file's ids if every item has its own, or else with ids made from the texts."""
    names = [raw_item.item.id for raw_item in raw_items]
    numbers = set(map(whole_number, names))
    if None not in numbers and len(numbers) == len(names):
        names = [whole_number(name) or name for name in names]
    seen = {""}
    for name, raw_item in zip(names, raw_items, strict=True):
        if name in seen:
            if strict:
                problem = f"{quoted(name)} is taken" if name else "is empty"
                raise raw_item.record.error(f"the id {problem}. Mend it, or unset data.id_column.")
            ids = ContentIds()
            names = [ids.next(raw_item.item.text) for raw_item in raw_items]
            break
        seen.add(name)
    return [
        raw if raw.item.id == name else replace(raw, item=replace(raw.item, id=name))
        for raw, name in zip(raw_items, names, strict=True)
    ]


def _split(record: Record, column: str) -> str | None:
    name = folded(as_text(record.fields.get(column)))
    if name and name not in SPLIT_NAMES:
        raise record.error(f"{quoted(name)} is not a split. Write train, dev, test or reserve.")
    return SPLIT_NAMES.get(name)


def _check_labels(source: object, corpus: Corpus) -> None:
    if not corpus.labels:
        raise InputError(
            f"{source} has no labels that alsweep can find. Set data.label_column, or "
            "data.format=fasttext if each line begins with one. For a pool that is still to be "
            "labelled, list them, as in 'data.labels=[yes,no]'."
        )
    if len(corpus.labels) == 1:
        raise InputError(
            f"{source} has only the label {quoted(corpus.labels[0])}, so there is nothing "
            "to learn. Check data.label_column, or list every label in data.labels."
        )
    if not corpus.task.labels_words and marks_spans(corpus.labels) and "O" in corpus.labels:
        raise InputError(
            f"{source} has span tags, but no sentences. If each row is a word, set "
            "data.sentence_column to the column that names its sentence, or leave a blank row "
            "after each sentence. Otherwise set data.task=tagging."
        )
