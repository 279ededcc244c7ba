"""Four corpora of short texts that studies of active learning often use."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from alsweep.core.items import Labels
from alsweep.core.tasks import MULTILABEL
from alsweep.data.download import CREDITS
from alsweep.data.formats.record import Record, quoted
from alsweep.data.named import (
    Document,
    NamedDocuments,
    locate,
    published_lines,
    published_rows,
    published_text,
)
from alsweep.utils.errors import InputError

_QUESTIONS = {
    "ABBR": "abbreviation",
    "DESC": "description or definition",
    "ENTY": "entity or thing",
    "HUM": "person or group",
    "LOC": "location",
    "NUM": "number or date",
}
_SECTIONS = {"1": "World", "2": "Sports", "3": "Business", "4": "Sci/Tech"}


class Trec(NamedDocuments):
    """Questions with their six coarse labels."""

    def credit(self) -> str:
        return CREDITS["trec"]

    def plain_names(self, labels: Labels) -> Mapping[str, str]:
        return _QUESTIONS

    def documents(self) -> Iterator[Document]:
        for split, name in (("pool", "train_5500.label"), ("test", "TREC_10.label")):
            for row in published_lines(locate("trec", self.path, name), " ", ["label", "text"]):
                coarse = row.fields["label"].partition(":")[0]
                yield Document(row.fields["text"], _known(row, coarse, _QUESTIONS), split)


class AgNews(NamedDocuments):
    """Titles and first lines of news. Without train.csv, all splits are drawn from test.csv."""

    edits = ((r"\\", " "),)  # a backslash stands where the article had a line break

    def credit(self) -> str:
        subset = "" if "pool" in self._files() else " A subset: the splits are drawn from test.csv."
        return CREDITS["ag_news"] + subset

    def plain_names(self, labels: Labels) -> Mapping[str, str]:
        return {"World": "world news", "Sci/Tech": "science and technology"}

    def documents(self) -> Iterator[Document]:
        files = self._files()
        for split, path in files.items():
            for row in published_rows(path, ["class", "title", "body"], has_header=False):
                section = _SECTIONS[_known(row, row.fields.get("class", ""), _SECTIONS)]
                text = f"{row.fields.get('title', '')} {row.fields.get('body', '')}"
                yield Document(text, section, split if len(files) > 1 else "pool")

    def _files(self) -> dict[str, Path]:
        files = {"test": locate("ag_news", self.path, "test.csv")}
        with suppress(InputError):
            files = {"pool": locate("ag_news", self.path, "train.csv"), **files}
        return files


class Banking77(NamedDocuments):
    """Customers' questions to a bank, with 77 intents."""

    def credit(self) -> str:
        return CREDITS["banking77"]

    def plain_names(self, labels: Labels) -> Mapping[str, str]:
        return {label: label.replace("_", " ").rstrip("?").lower() for label in labels}

    def documents(self) -> Iterator[Document]:
        for split, name in (("pool", "train.csv"), ("test", "test.csv")):
            for row in published_rows(locate("banking77", self.path, name), ["text", "category"]):
                yield Document(row.fields.get("text", ""), row.fields.get("category"), split)


class GoEmotions(NamedDocuments):
    """Reddit comments, each with one or more of 27 emotions and `neutral`."""

    task = MULTILABEL

    def credit(self) -> str:
        return CREDITS["goemotions"]

    def documents(self) -> Iterator[Document]:
        names = published_text(locate("goemotions", self.path, "emotions.txt", "labels.txt"))
        emotions = {str(number): name for number, name in enumerate(names.split())}
        for split, name in (("pool", "train.tsv"), ("dev", "dev.tsv"), ("test", "test.tsv")):
            path = locate("goemotions", self.path, name)
            for row in published_lines(path, "\t", ["text", "labels", "id"]):
                numbers = row.fields["labels"].split(",")
                labels = {emotions[_known(row, number, emotions)] for number in numbers}
                yield Document(row.fields["text"], tuple(sorted(labels)), split)


def _known(row: Record, label: str, labels: Mapping[str, str]) -> str:
    if label not in labels:
        raise row.error(
            f"{quoted(label)} is no label of this corpus. Other layouts need data=file."
        )
    return label
