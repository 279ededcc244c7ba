"""What model annotators share, and the cache of replies that lets each be bought only once."""

import os
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Annotated, ClassVar, NamedTuple

from pydantic import TypeAdapter, ValidationError

from alsweep.config.fields import NonNegative, NotInId, Whole
from alsweep.core.corpus import Corpus
from alsweep.core.desk import Desk
from alsweep.core.items import Item, Labels
from alsweep.core.preflight import Checked, Preflight
from alsweep.core.query import Judgement, Query
from alsweep.core.texts import words_shown
from alsweep.core.words import first_words
from alsweep.utils.arrays import Ints
from alsweep.utils.errors import InputError
from alsweep.utils.files import digest, lock
from alsweep.utils.streams import stream

NO_THRESHOLD = "set oracle.threshold=0, which passes on only abstentions and disagreements"


@dataclass(frozen=True, kw_only=True)
class ModelAnnotator(Checked):
    """An oracle whose labels are a model's. It signs each one, so that none passes for people's."""

    model: str
    price_item: NonNegative = 0.0
    test_items: Annotated[Whole, NotInId()] = 0

    @abstractmethod
    def answer(self, queries: Sequence[Query], desk: Desk) -> Sequence[Labels | None]: ...

    def check(self, preflight: Preflight) -> None:
        if self.test_items and not preflight.corpus.sizes["test"]:
            raise InputError("oracle.test_items needs a test set. Give one, or leave this out.")

    def check_confidence(self, corpus: Corpus) -> None:
        """Raise InputError if it is known beforehand that its answers will have no confidence."""

    def test_sample(self, corpus: Corpus) -> Ints:
        """The test items that it labels, only to be scored; the same for every seed."""
        return stream(0, "test items").permutation(corpus.ids("test"))[: self.test_items]


class TokenCounts(NamedTuple):
    sent: float
    received: float


@dataclass(frozen=True)
class Question:
    key: str  # a hash of the model's name, the prompt and the text
    item: Item  # as the model sees it, without labels


@dataclass(frozen=True)
class Reply:
    """One line of the cache. One with neither labels nor `abstains` is a failed attempt."""

    key: str  # of its question
    labels: Labels | None
    confidence: float | None = None
    abstains: bool = False  # the model works, and has no label for this text
    fault: str | None = None  # why there are no labels
    is_unread: bool = False  # the server would not read the whole text, though another may
    tokens_in: int = 0
    tokens_out: int = 0
    paid: float = 0.0  # at the prices of that day
    model: str = ""  # as it was asked for
    other_model: str = ""  # that the server says answered, if it differs
    room_to_think: int = 0  # the tokens that it was allowed on top of its answer


_REPLY = TypeAdapter(Reply)


class ReplyCache:
    """Every reply that a model gave, in a file beside the results.

    Lines are only appended, and only under a lock, so jobs on a shared file system can use it.
    """

    spent: float
    _by_key: dict[str, list[Reply]]

    def __init__(self, file: Path) -> None:
        self.file = file
        self._read()

    def __iter__(self) -> Iterator[Reply]:
        return chain.from_iterable(self._by_key.values())

    def to(self, key: str) -> list[Reply]:
        """The replies to a question, oldest first."""
        return self._by_key.get(key, [])

    def latest(self, key: str) -> Reply:
        """The last reply to a question, or an empty one if it is new."""
        return (self.to(key) or [Reply(key, None)])[-1]

    def settles(self, key: str, *, with_confidence: bool = False) -> bool:
        """Whether there is no need to ask this question again."""
        reply = self.latest(key)
        if reply.labels is None:
            return reply.abstains and not reply.is_unread
        return reply.confidence is not None or not with_confidence

    @contextmanager
    def locked(self) -> Iterator[None]:
        """One process asks at a time, and first reads what the others have added."""
        with lock(self.file.with_name(f".{self.file.stem}.lock")):
            content = self._read()
            if content and not content.endswith(b"\n"):  # a half-written line would spoil the next
                self._append(b"\n")
            yield

    def add(self, reply: Reply) -> None:
        """Append a reply. Call it only while the cache is `locked`."""
        self._append(_REPLY.dump_json(reply, exclude_defaults=True) + b"\n")
        self._index(reply)

    def _index(self, reply: Reply) -> None:
        self._by_key.setdefault(reply.key, []).append(reply)
        self.spent += reply.paid

    def _append(self, content: bytes) -> None:
        with self.file.open("ab") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())

    def _read(self) -> bytes:
        """Read it all again, since a line read without the lock may have been half written."""
        self._by_key, self.spent = {}, 0.0
        content = self.file.read_bytes() if self.file.exists() else b""
        for line in content.splitlines():
            with suppress(ValidationError):  # a half-written line; its question is asked again
                self._index(_REPLY.validate_json(line))
        return content


@dataclass(frozen=True, kw_only=True)
class CachedAnnotator(ModelAnnotator):
    """A model that is asked about each text once, however many runs want its answer."""

    kind: ClassVar[str]  # names the file of its replies

    answers: Annotated[Path | None, NotInId()] = None

    @abstractmethod
    def prompt_key(self, corpus: Corpus) -> object:
        """All that decides a reply beside the model's name and the item, as JSON can hold it."""

    @abstractmethod
    def ask(self, questions: Sequence[Question], cache: ReplyCache, desk: Desk) -> None:
        """Add an answer or an abstention for each question to `cache`, as soon as it is there."""

    def likely_tokens(self, items: Iterable[Item], corpus: Corpus) -> list[TokenCounts]:
        return [TokenCounts(0, 0) for _ in items]

    def price_of(self, items: float, tokens: TokenCounts) -> float:
        return round(items * self.price_item, 12)

    @property
    def has_prices(self) -> bool:
        return self.price_of(1, TokenCounts(1e6, 1e6)) > 0

    def answer(self, queries: Sequence[Query], desk: Desk) -> Sequence[Labels | None]:
        questions, cache = self.questions(queries, desk.corpus), self.cache(desk.folder)
        distinct = {question.key: question for question in questions}

        def unsettled() -> list[Question]:
            rated = desk.needs_confidence
            return [q for q in distinct.values() if not cache.settles(q.key, with_confidence=rated)]

        if unsettled():
            with cache.locked():
                if left := unsettled():  # another process may have asked in the meantime
                    self.ask(left, cache, desk)
        for query, question in zip(queries, questions, strict=True):
            desk.sign(query.item, self._judgement(cache.to(question.key)))
        return [cache.latest(question.key).labels for question in questions]

    def questions(self, queries: Iterable[Query], corpus: Corpus) -> list[Question]:
        asker = digest([self.model, self.prompt_key(corpus)])
        items = (_shown(query, corpus) for query in queries)
        return [Question(digest([asker, i.text, i.tokens, i.topic])[:32], i) for i in items]

    def cache(self, folder: Path) -> ReplyCache:
        """`folder` is the sweep's or the project's."""
        return ReplyCache((self.answers or folder / "model-answers") / f"{self.kind}.jsonl")

    def _judgement(self, replies: Sequence[Reply]) -> Judgement:
        """Every run is charged for a reply, even a cached one, so that runs can be compared."""
        tokens_in = sum(reply.tokens_in for reply in replies)
        tokens_out = sum(reply.tokens_out for reply in replies)
        return Judgement(
            by=self.model,
            is_model=True,
            confidence=replies[-1].confidence,
            price=self.price_of(1, TokenCounts(tokens_in, tokens_out)),
            tokens_in=tokens_in,
            tokens_out=tokens_out,
            said=replies[-1].labels,
        )


def _shown(query: Query, corpus: Corpus) -> Item:
    item = replace(corpus.items[query.item], labels=None, opinions=())
    if query.size == 1:
        return item
    words = words_shown(corpus.texts.lengths[query.item], query.size)
    return replace(item, text=first_words(item.text, words))
