"""The six document corpora of the sub-instance paper, with its rules for labels."""

import re
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from alsweep.core.corpus import Corpus
from alsweep.core.items import ContentIds, Item
from alsweep.core.splitting import Splitting
from alsweep.core.tasks import CLASSIFICATION
from alsweep.data.credits import CREDITS
from alsweep.data.published import locate, not_found, published_rows, published_text
from alsweep.utils.errors import InputError

_POLARITIES = ("neg", "pos")
_SRAA_CLASSES = {
    "realauto": "auto",
    "simauto": "auto",
    "realaviation": "aviation",
    "simaviation": "aviation",
}
_HEADERS = re.compile(r"\A(?:From .*\n)?(?:[\w.-]+:.*\n)(?:.*\S.*(?:\n|\Z))*")


class _Document(NamedTuple):
    text: str
    label: str | None  # None where the paper discards the document
    split: str = "pool"


@dataclass(frozen=True)
class _Documents(Splitting, ABC):
    path: Path

    @abstractmethod
    def documents(self) -> Iterator[_Document]: ...

    @abstractmethod
    def credit(self) -> str: ...

    def load(self) -> Corpus:
        ids = ContentIds()
        given = defaultdict(list)
        skipped: Counter[str] = Counter()
        for raw, label, split in self.documents():
            if not (text := raw.strip()):
                skipped["without text"] += 1
            elif label is None:
                skipped["in none of the paper's classes"] += 1
            else:
                given[split].append(Item(ids.next(text), text, (label,)))
        if len(Corpus.label_counts(given["pool"])) < 2:
            raise InputError(
                f"{self.path} holds training documents of fewer than two classes. "
                "Set data.path to a whole copy of the corpus."
            )
        splits = self.complete({split: self.shuffled(items) for split, items in given.items()})
        return Corpus(CLASSIFICATION, splits, skipped=skipped, notes=[self.credit()])


class Imdb(_Documents):
    def credit(self) -> str:
        return CREDITS["imdb"]

    def documents(self) -> Iterator[_Document]:
        for split, part in (("pool", "train"), ("test", "test")):
            for label in _POLARITIES:
                for text in _texts(locate("imdb", self.path, f"{part}/{label}")):
                    yield _Document(text.replace("<br />", " "), label, split)


class ReviewPolarity(_Documents):
    def credit(self) -> str:
        return CREDITS["review_polarity"]

    def documents(self) -> Iterator[_Document]:
        for label in _POLARITIES:
            for text in _texts(locate("review_polarity", self.path, label)):
                yield _Document(text, label)


class SentencePolarity(_Documents):
    def credit(self) -> str:
        return CREDITS["sentence_polarity"]

    def documents(self) -> Iterator[_Document]:
        for label in _POLARITIES:
            text = published_text(locate("sentence_polarity", self.path, f"rt-polarity.{label}"))
            for line in text.rstrip().split("\n"):  # splitlines() would also split at U+0085
                yield _Document(line, label)


class Sraa(_Documents):
    """Usenet posts in a folder per group. Groups other than SRAA's are a class each."""

    def credit(self) -> str:
        groups = sorted({group.name for group in self._groups()})
        if set(groups) <= _SRAA_CLASSES.keys():
            return CREDITS["sraa"]
        return f"Not SRAA itself: posts of {', '.join(groups)}, read by its rules."

    def documents(self) -> Iterator[_Document]:
        for group in self._groups():
            split = "test" if group.parent.name.rsplit("-")[-1] == "test" else "pool"
            label = _SRAA_CLASSES.get(group.name, group.name)
            for post in _texts(group):
                # The headers name the group, and so the label.
                yield _Document(_HEADERS.sub("", post.replace("\r\n", "\n")), label, split)

    def _groups(self) -> list[Path]:
        for pattern in ("[!.]*/[!.]*", "[!.]*"):
            if groups := sorted(filter(Path.is_dir, self.path.glob(pattern))):
                return groups
        raise not_found("sraa", self.path, "folder per newsgroup")


class HotelReviews(_Documents):
    def credit(self) -> str:
        return CREDITS["hotel_reviews"]

    def documents(self) -> Iterator[_Document]:
        path = locate("hotel_reviews", self.path, "Datafiniti_Hotel_Reviews.csv", "*.csv")
        classes = {"1": "neg", "2": "neg", "4": "pos", "5": "pos"}
        for row in published_rows(path, ["reviews.text", "reviews.rating"]):
            rating = row.fields.get("reviews.rating", "").removesuffix(".0")
            yield _Document(row.fields.get("reviews.text", ""), classes.get(rating))


class MoviePlots(_Documents):
    def credit(self) -> str:
        return CREDITS["movie_plots"]

    def documents(self) -> Iterator[_Document]:
        path = locate("movie_plots", self.path, "wiki_movie_plots_deduped.csv", "*.csv")
        for row in published_rows(path, ["Plot", "Genre"]):
            genre = row.fields.get("Genre", "").strip().lower()
            label = genre if genre in ("action", "comedy", "drama") else None
            yield _Document(row.fields.get("Plot", ""), label)


def _texts(folder: Path) -> Iterator[str]:
    for path in sorted(folder.glob("[!.]*"), key=lambda path: path.name):
        if path.is_file():
            yield published_text(path)
