"""An oracle that makes mistakes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

from annotated_types import MinLen
from numpy.random import Generator

from alsweep.config.fields import Count, Percent, Positive, Share, Size
from alsweep.core.corpus import Corpus
from alsweep.core.desk import Desk
from alsweep.core.items import Labels
from alsweep.core.needs import Need
from alsweep.core.preflight import Checked, Preflight
from alsweep.core.query import Query
from alsweep.core.spans import UNKNOWN_TAG, Span, spans_of, tags_of
from alsweep.core.wrappers import Wrapper, layers
from alsweep.oracles.abstaining import Abstaining
from alsweep.oracles.base import GOLD, InnerOracle, Oracle
from alsweep.utils.errors import InputError, suggest

Mistake = Literal["missed", "shifted", "mislabelled"]


@dataclass(frozen=True)
class Noisy(Wrapper, Checked):
    """Adds label noise to the answers of `inner`, uniform at `rate` or by a confusion matrix.

    A mistake changes a document's label or a whole span. Where every word has a tag, as with parts
    of speech, it changes single words.
    """

    provides: ClassVar = (Need.PARTIAL,)

    rate: Share = 0.1
    confusion: Mapping[str, Mapping[str, Share]] | None = None
    mistakes: Annotated[tuple[Mistake, ...], MinLen(1)] = ("missed", "shifted", "mislabelled")
    abstain: bool = False  # wrap `inner` in an `Abstaining` with the next four settings
    annotators: Count = Abstaining.annotators
    subset: Size = Abstaining.subset
    percentile: Percent = Abstaining.percentile
    C: Positive = Abstaining.C
    inner: InnerOracle = GOLD

    @property
    def wrapped(self) -> list[Oracle]:
        if not self.abstain:
            return [self.inner]
        return [Abstaining(self.annotators, self.subset, self.percentile, self.C, self.inner)]

    def check(self, preflight: Preflight) -> None:
        if self.abstain and preflight.corpus.task not in Abstaining.tasks:
            raise InputError(
                "oracle.abstain=true is for documents with one label, and this corpus is for "
                f"{preflight.corpus.task.purpose}."
            )
        kinds, outside = preflight.corpus.kinds, preflight.corpus.outside
        unused: dict[str, str] = {}
        if not self.abstain:
            names = ("annotators", "subset", "percentile", "C")
            unused |= dict.fromkeys(names, "without oracle.abstain=true")
        if outside is None:
            unused["mistakes"] = "in a corpus without spans"
        if self.confusion is not None:
            unused |= dict.fromkeys(("rate", "mistakes"), "beside oracle.confusion")
        for name, when in unused.items():
            if getattr(self, name) != getattr(Noisy, name):
                raise InputError(f"oracle.{name} does nothing {when}. Leave it out.")
        for true, row in (self.confusion or {}).items():
            for label in (true, *(said for said in row if said != outside)):
                if label not in kinds:
                    raise InputError(
                        f"oracle.confusion has no label {label}. {suggest(label, kinds)}"
                    )
            if sum(row.values()) > 1 + 1e-9:
                raise InputError(f"In oracle.confusion, the chances for {true} add up to over 1.")

    def answer(self, queries: Sequence[Query], desk: Desk) -> Sequence[Labels | None]:
        # Each further layer of noise draws from a stream of its own.
        depth = sum(isinstance(layer, Noisy) for layer in layers(self.inner))
        purpose = f"noise{depth or ''}"
        return [
            truth and self._distorted(truth, desk.corpus, desk.rng(query.item, purpose))
            for query, truth in zip(queries, self.wrapped[0].answer(queries, desk), strict=True)
        ]

    def _distorted(self, truth: Labels, corpus: Corpus, rng: Generator) -> Labels:
        kinds, outside = corpus.kinds, corpus.outside
        if UNKNOWN_TAG in truth:  # what the corpus does not say stays unsaid
            filled = tuple(tag or outside or kinds[0] for tag in truth)
            pairs = zip(truth, self._distorted(filled, corpus, rng), strict=True)
            return tuple(tag and said for tag, said in pairs)
        if outside is None:
            said = [self._relabelled(label, kinds, self.rate, rng) for label in truth]
            return tuple(said if corpus.task.one_label else sorted(set(said)))
        possible = [m for m in self.mistakes if m != "mislabelled" or len(kinds) > 1]
        spans = []
        for span in spans_of(truth, bio=corpus.has_spans, outside=outside):
            if self.confusion is not None:
                span = span._replace(label=self._relabelled(span.label, kinds, 0, rng))
            elif possible and rng.random() < self.rate:
                match possible[rng.integers(len(possible))]:
                    case "missed":
                        continue
                    case "shifted":
                        span = _shifted(span, len(truth), rng)
                    case "mislabelled":
                        span = span._replace(label=self._relabelled(span.label, kinds, 1, rng))
            if span.label != outside:
                spans.append(span)
        tags = tags_of(spans, len(truth), bio=corpus.has_spans, outside=outside)
        return _well_formed(tags, corpus)

    def _relabelled(self, true: str, kinds: Sequence[str], rate: float, rng: Generator) -> str:
        others = [kind for kind in kinds if kind != true]
        uniform = {kind: rate / len(others) for kind in others}
        chances = uniform if self.confusion is None else self.confusion.get(true, {})
        draw = rng.random()
        for said, chance in sorted(chances.items()):
            if (draw := draw - chance) < 0:
                return said
        return true


def _shifted(span: Span, length: int, rng: Generator) -> Span:
    """The span, moved by one word to either side. At the sentence's edge that shortens it."""
    moved = [
        Span(max(span.start + by, 0), min(span.end + by, length), span.label) for by in (-1, 1)
    ]
    possible = [other for other in moved if other.start < other.end] or [span]
    return possible[rng.integers(len(possible))]


def _well_formed(tags: Labels, corpus: Corpus) -> Labels:
    """Mend spans that overlapped, and use no tag that the corpus lacks."""
    if not corpus.has_spans:
        return tags
    mended = tags_of(spans_of(tags, bio=True), len(tags), bio=True)
    return tuple(tag if tag in corpus.labels else f"B-{tag[2:]}" for tag in mended)
