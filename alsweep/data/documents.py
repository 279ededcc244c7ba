"""The six document corpora of the sub-instance paper, with its rules for labels."""

from collections.abc import Iterator
from pathlib import Path

from alsweep.data.download import CREDITS
from alsweep.data.named import (
    Document,
    NamedDocuments,
    locate,
    not_found,
    published_rows,
    published_text,
    published_texts,
)

_POLARITIES = ("neg", "pos")
_SRAA_CLASSES = {
    "realauto": "auto",
    "simauto": "auto",
    "realaviation": "aviation",
    "simaviation": "aviation",
}
_HEADERS = r"\A(?:From .*\n)?(?:[\w.-]+:.*\n)(?:.*\S.*(?:\n|\Z))*"


class Imdb(NamedDocuments):
    edits = (("<br />", " "),)

    def credit(self) -> str:
        return CREDITS["imdb"]

    def documents(self) -> Iterator[Document]:
        for split, part in (("pool", "train"), ("test", "test")):
            for label in _POLARITIES:
                for text in published_texts(locate("imdb", self.path, f"{part}/{label}")):
                    yield Document(text, label, split)


class ReviewPolarity(NamedDocuments):
    def credit(self) -> str:
        return CREDITS["review_polarity"]

    def documents(self) -> Iterator[Document]:
        for label in _POLARITIES:
            for text in published_texts(locate("review_polarity", self.path, label)):
                yield Document(text, label)


class SentencePolarity(NamedDocuments):
    def credit(self) -> str:
        return CREDITS["sentence_polarity"]

    def documents(self) -> Iterator[Document]:
        for label in _POLARITIES:
            text = published_text(locate("sentence_polarity", self.path, f"rt-polarity.{label}"))
            for line in text.rstrip().split("\n"):  # splitlines() would also split at U+0085
                yield Document(line, label)


class Sraa(NamedDocuments):
    """Usenet posts in a folder per group. Groups other than SRAA's are a class each."""

    edits = (("\r\n", "\n"), (_HEADERS, ""))  # they name the group, and so the label

    def credit(self) -> str:
        groups = sorted({group.name for group in self._groups()})
        if set(groups) <= _SRAA_CLASSES.keys():
            return CREDITS["sraa"]
        return f"Not SRAA itself: posts of {', '.join(groups)}, read by its rules."

    def documents(self) -> Iterator[Document]:
        for group in self._groups():
            split = "test" if group.parent.name.rsplit("-")[-1] == "test" else "pool"
            label = _SRAA_CLASSES.get(group.name, group.name)
            for post in published_texts(group):
                yield Document(post, label, split)

    def _groups(self) -> list[Path]:
        for pattern in ("[!.]*/[!.]*", "[!.]*"):
            if groups := sorted(filter(Path.is_dir, self.path.glob(pattern))):
                return groups
        raise not_found("sraa", self.path, "folder per newsgroup")


class HotelReviews(NamedDocuments):
    def credit(self) -> str:
        return CREDITS["hotel_reviews"]

    def documents(self) -> Iterator[Document]:
        path = locate("hotel_reviews", self.path, "Datafiniti_Hotel_Reviews.csv", "*.csv")
        classes = {"1": "neg", "2": "neg", "4": "pos", "5": "pos"}
        for row in published_rows(path, ["reviews.text", "reviews.rating"]):
            rating = row.fields.get("reviews.rating", "").removesuffix(".0")
            yield Document(row.fields.get("reviews.text", ""), classes.get(rating))


class MoviePlots(NamedDocuments):
    def credit(self) -> str:
        return CREDITS["movie_plots"]

    def documents(self) -> Iterator[Document]:
        path = locate("movie_plots", self.path, "wiki_movie_plots_deduped.csv", "*.csv")
        for row in published_rows(path, ["Plot", "Genre"]):
            genre = row.fields.get("Genre", "").strip().lower()
            label = genre if genre in ("action", "comedy", "drama") else None
            yield Document(row.fields.get("Plot", ""), label)
