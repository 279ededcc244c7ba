"""What a project's `data` settings add to the corpus that it keeps."""

import logging
from collections.abc import Set
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

from alsweep.composing.assembly import Config, source_of
from alsweep.config.building import TARGET, build, converted, locate
from alsweep.core.corpus import Corpus
from alsweep.core.items import Item
from alsweep.data.file import File, Rows
from alsweep.data.file.labels import labels_declared
from alsweep.data.inspection import flaws_of
from alsweep.data.label_names import NamesLabels
from alsweep.project.kept import KeptCorpus
from alsweep.project.merging import merged, shares_text
from alsweep.utils.cache import content_digest
from alsweep.utils.errors import InputError
from alsweep.utils.files import digest
from alsweep.utils.wording import counted

log = logging.getLogger(__name__)

OF_THE_PROJECT = ("labels", "label_names", "offsets")  # the others say how to read a file
_SHARES = ("dev", "test")


@dataclass(frozen=True)
class Intake:
    node: Config  # of the group `data`
    chosen: Set[str]  # its settings that the user has ever given
    given: Set[str]  # those on this command line
    is_simulated: bool  # whether the oracle answers with the pool's own labels

    def first(self) -> KeptCorpus:
        read = self._read(self.node)
        empty = Corpus(read.task, {}, read.labels, notes=read.notes, label_names=read.label_names)
        return self._described(self._added(KeptCorpus(empty, {}), read))

    def into(self, kept: KeptCorpus) -> KeptCorpus:
        """The same object if nothing has changed."""
        if self.node.get("task") not in (None, kept.corpus.task):
            raise InputError(f"This project is for {kept.corpus.task.purpose}. Start a new one.")
        kept = self._described(kept)
        if "path" in self.given:
            return self._added(kept, self._read_like(kept.corpus))
        if self.given - set(OF_THE_PROJECT):
            raise InputError(
                f"data.{min(self.given - set(OF_THE_PROJECT))} says how to read a file. "
                "Give it together with data.path."
            )
        if not all(map(Path.exists, self._paths)) or self._state == kept.last_read:
            return kept
        return self._with_edits(kept)

    def _with_edits(self, kept: KeptCorpus) -> KeptCorpus:
        """Nobody has asked for these, so a file that went bad must not hold the project up."""
        try:
            read = self._read_like(kept.corpus)
            if self._names == kept.last_paths and not shares_text(read, kept.corpus):
                raise InputError("It has none of the project's texts. To add it, give data.path.")
        except InputError as error:
            log.warning("Warning: what data.path names has changed, and was left out. %s", error)
            return kept
        return self._added(kept, read)

    def _read_like(self, corpus: Corpus) -> Corpus:
        known: Config = {"task": corpus.task, "labels": list(corpus.labels)}
        known["plain_tags"] = corpus.task.labels_words and not corpus.has_spans
        shares = {split: 0 for split in _SHARES if split not in self.given}
        node = self.node | known | shares if self._paths else self.node
        read = self._read(node, remembered=node.keys() - self.given)
        if read.task != corpus.task or read.labels != corpus.labels:
            raise InputError("This corpus has another task or other labels than the project.")
        return read

    def _read(self, node: Config, *, remembered: Set[str] = frozenset()) -> Corpus:
        if not self._paths:
            return source_of({"data": node}).load()
        node = node | {"path": self._paths[0]}
        if self._labels_count:
            node |= {split: 0 for split in _SHARES if split not in self.chosen}
        files: File = build(node, "data")
        if self._labels_count:
            return _partly_labelled(files, files.rows(self._paths, remembered))
        return files.read(self._paths)

    def _added(self, kept: KeptCorpus, read: Corpus) -> KeptCorpus:
        log.info("\n".join([*read.notes, *flaws_of(read)]))
        grown = merged(kept, read, labels_count=self._labels_count)
        new = len(grown.corpus.items) - len(kept.corpus.items)
        labels = len(grown.existing.items() - kept.existing.items())
        repeats = len(read.items) - new
        log.info(
            "Took in %s and %s.%s",
            counted(new, "new text"),
            counted(labels, "existing label"),
            f" {counted(repeats, 'row')} had a text that was there already." * bool(repeats),
        )
        return replace(grown, last_paths=self._names, last_read=self._state)

    def _described(self, kept: KeptCorpus) -> KeptCorpus:
        """With the labels, names and offsets that the settings give now."""
        if not self._paths:
            names = converted(self.node.get("label_names"), Any, "data.label_names")
            corpus = NamesLabels(label_names=names).with_label_names(kept.corpus)
        else:
            files: File = build(self.node | {"path": self._paths[0]}, "data")
            declared = labels_declared(files.declared, as_spans=kept.corpus.has_spans)
            labels = sorted(set(declared)) if files.declared else kept.corpus.declared_labels
            if len(labels) < 2:
                raise InputError("data.labels must list every label, the earlier ones too.")
            corpus = replace(
                kept.corpus, declared_labels=labels, label_names={}, offsets=files.offsets
            )
            corpus = files.with_label_names(corpus)
        is_same = _description(corpus) == _description(kept.corpus)
        return kept if is_same else replace(kept, corpus=corpus)

    @cached_property
    def _paths(self) -> list[Path]:
        """Empty unless the source is the user's own files."""
        if TARGET not in self.node or locate(self.node[TARGET], "data") is not File:
            return []
        given = self.node["path"]
        if not (paths := given if isinstance(given, list) else [given]):
            raise InputError("data.path names no file. Give one.")
        return [converted(path and str(path), Path, "data.path") for path in paths]

    @property
    def _names(self) -> list[str]:
        return [str(path.expanduser().resolve()) for path in self._paths]

    @property
    def _labels_count(self) -> bool:
        return bool(self._paths) and not self.is_simulated

    @cached_property
    def _state(self) -> str:
        reading = {key: value for key, value in self.node.items() if key not in OF_THE_PROJECT}
        return digest(reading | {"path": list(map(content_digest, self._paths))})


def _partly_labelled(files: File, rows: Rows) -> Corpus:
    """Rows without a label stay in the pool, and other splits are drawn from the labelled rows."""
    given: dict[str, list[Item]] = {"pool": []}
    unlabelled = []
    for _, of_file in groupby(rows, lambda row: row.file):
        entries = [(row, row.item) for row in of_file if row.item]
        for (row, item), name in zip(entries, files.ids(entries), strict=True):
            if item.labels is not None:
                given.setdefault(row.split or "pool", []).append(replace(item, id=name))
            elif row.split in (None, "pool"):
                unlabelled.append(replace(item, id=name))
    if not given["pool"] and (files.dev or files.test or files.reserve):
        raise InputError(
            "data.dev and data.test are shares of the rows that have labels, and none has. "
            "Leave them out, or add a labelled file, as in 'data.path=[labelled.csv,pool.txt]'."
        )
    splits = files.complete(given)
    return replace(rows.about, splits=splits | {"pool": [*splits["pool"], *unlabelled]})


def _description(corpus: Corpus) -> object:
    return list(corpus.declared_labels), corpus.label_names, corpus.offsets
