"""What all model annotators share: each answer is bought once, and signed with its price."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, ClassVar

from alsweep.config.settings import NonNegative, NotInId, Whole
from alsweep.core.corpus import Corpus
from alsweep.core.desk import Desk
from alsweep.core.items import Item, Labels
from alsweep.core.judgements import Judgement
from alsweep.core.preflight import Checked, Preflight
from alsweep.core.query import Query
from alsweep.core.texts import words_shown
from alsweep.core.words import first_words
from alsweep.oracles.models.kept import KeptReplies, Reply
from alsweep.utils.arrays import Ints
from alsweep.utils.errors import InputError
from alsweep.utils.files import digest
from alsweep.utils.streams import stream


@dataclass(frozen=True)
class Question:
    key: str  # stands for the model, the prompt and the text
    item: Item  # as it is shown, without labels


@dataclass(frozen=True, kw_only=True)
class ModelAnnotator(Checked):
    kind: ClassVar[str]  # names the file of its replies

    model: str
    price_item: NonNegative = 0.0
    test_items: Annotated[Whole, NotInId()] = 0
    answers: Annotated[Path | None, NotInId()] = None

    @abstractmethod
    def prompt(self, corpus: Corpus) -> object:
        """All that decides a reply beside the model's name and the item, as JSON can hold it."""

    @abstractmethod
    def ask(self, questions: Sequence[Question], kept: KeptReplies, desk: Desk) -> None:
        """Add a reply to each question to `kept`, as soon as it is there."""

    def price_of_tokens(self, tokens_in: float, tokens_out: float) -> float:
        return 0.0

    def check(self, preflight: Preflight) -> None:
        if self.test_items and not preflight.corpus.sizes["test"]:
            raise InputError("oracle.test_items needs a test set. Give one, or leave this out.")

    def check_confidence(self, corpus: Corpus) -> None:
        """Raise InputError if it is known beforehand that its answers will have no confidence."""

    def test_sample(self, corpus: Corpus) -> Ints:
        """The test items that it labels, only to be scored; the same for every seed."""
        return stream(0, "test items").permutation(corpus.ids("test"))[: self.test_items]

    def answer(self, queries: Sequence[Query], desk: Desk) -> Sequence[Labels | None]:
        questions, kept = self.questions(queries, desk.corpus), self.kept(desk.folder)
        if _unsettled(questions, kept):
            with kept.turn():
                while unsettled := _unsettled(questions, kept):
                    self.ask(unsettled, kept, desk)
        for query, question in zip(queries, questions, strict=True):
            desk.sign(query.item, self._judgement(kept.to(question.key)))
        return [kept.to(question.key)[-1].labels for question in questions]

    def questions(self, queries: Iterable[Query], corpus: Corpus) -> list[Question]:
        asker = digest([self.model, self.prompt(corpus)])
        items = (_shown(query, corpus) for query in queries)
        return [Question(digest([asker, i.text, i.tokens, i.topic])[:32], i) for i in items]

    def kept(self, sweep: Path) -> KeptReplies:
        return KeptReplies((self.answers or sweep / "model-answers") / f"{self.kind}.jsonl")

    def _judgement(self, replies: Sequence[Reply]) -> Judgement:
        """Each run is charged as if it had been alone, so that runs can be compared."""
        tokens_in = sum(reply.tokens_in for reply in replies)
        tokens_out = sum(reply.tokens_out for reply in replies)
        return Judgement(
            by=self.model,
            is_model=True,
            confidence=replies[-1].confidence,
            price=round(self.price_item + self.price_of_tokens(tokens_in, tokens_out), 12),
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


def _unsettled(questions: Iterable[Question], kept: KeptReplies) -> list[Question]:
    """Items with the same text are one question."""
    return list({each.key: each for each in questions if not kept.settles(each.key)}.values())
