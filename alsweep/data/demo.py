"""The two small corpora that come with alsweep."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from alsweep.core.corpus import Corpus
from alsweep.core.items import ContentIds, Item
from alsweep.core.spans import Span, split_words, tags_of, word_spans
from alsweep.core.splitting import Splitting
from alsweep.core.tasks import CLASSIFICATION, TAGGING
from alsweep.data.label_names import NamesLabels

_FOLDER = Path(__file__).parent / "embedded"
_CAVEAT = "model-written and model-labelled, for trying the tool only"
_ARGUMENT = re.compile(r"\[(pro|con) ([^\]]*)\]")


@dataclass(frozen=True)
class Demo:
    def load(self) -> Corpus:
        ids = ContentIds()
        splits = defaultdict(list)
        for split, topic, marked in _rows("arguments.tsv"):
            text, spans = _unmark(marked)
            words = split_words(text)
            tags = tags_of(word_spans(words, spans), len(words), bio=False, outside="non")
            tokens = tuple(word.label for word in words)
            splits[split].append(Item(ids.next(text), text, tags, tokens, topic))
        return Corpus(TAGGING, dict(splits), notes=[f"Demo arguments: {_CAVEAT}."])


@dataclass(frozen=True)
class DemoDocuments(Splitting, NamesLabels):
    def load(self) -> Corpus:
        ids = ContentIds()
        items = [
            Item(ids.next(text), text, (label,), topic=topic)
            for label, topic, text in _rows("reviews.tsv")
        ]
        splits = self.complete({"pool": items})
        notes = [f"Demo reviews: {_CAVEAT}."]
        return self.with_label_names(Corpus(CLASSIFICATION, splits, notes=notes))


def _rows(name: str) -> list[list[str]]:
    _, *lines = (_FOLDER / name).read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines]


def _unmark(marked: str) -> tuple[str, list[Span]]:
    """A sentence without its `[pro ...]` and `[con ...]` marks, and where they stood."""
    text, spans = marked, []
    while match := _ARGUMENT.search(text):
        stance, argument = match.groups()
        spans.append(Span(match.start(), match.start() + len(argument), stance))
        text = text[: match.start()] + argument + text[match.end() :]
    return text, spans
