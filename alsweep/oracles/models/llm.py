"""`oracle=llm`: a language model behind a chat server."""

import logging
import math
from collections import Counter, deque
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar, NamedTuple
from uuid import uuid4

from alsweep.config.fields import Count, NonNegative, NotInId, Positive, Whole
from alsweep.core.corpus import Corpus
from alsweep.core.desk import Desk
from alsweep.core.items import Item
from alsweep.core.preflight import Preflight
from alsweep.core.query import Query
from alsweep.data.formats.decoding import read_text
from alsweep.oracles.base import Waiting
from alsweep.oracles.models.annotator import (
    NO_THRESHOLD,
    CachedAnnotator,
    Question,
    Reply,
    ReplyCache,
    TokenCounts,
)
from alsweep.oracles.models.chat import ChatClient, Endpoint, TextRefused
from alsweep.oracles.models.completions import Completion, confidence_in
from alsweep.oracles.models.costs import forecast_cost
from alsweep.oracles.models.prompts import (
    LIMITS,
    Body,
    Invalid,
    Prompt,
    form_for,
    likely_tokens,
    most_tokens,
)
from alsweep.utils.errors import InputError, OracleError

log = logging.getLogger(__name__)

ATTEMPTS = 3  # at a valid reply, for each item and command
SUSPICIOUS = 5  # so many items in a row without a label may mean that the server is at fault
# Tokens on top of the answer. They are added only once a reply has been cut off, since a server
# may refuse a limit that its context cannot hold, and the cap must reserve all of it.
ROOM_TO_THINK = (4096, 16384)

_CUT_OFF = "its reply was cut off at max_tokens"
_EMPTY = "its reply was empty"
_DECLINED = "it declined to answer"
_INVALID = "its reply was refused, because "
_SMALLEST_CONTEXT = 1000  # tokens; a server that counts fewer has not cut the text


@dataclass(frozen=True, kw_only=True)
class Llm(CachedAnnotator):
    """Sends one item in each request, and asks for its labels as JSON that fits a schema."""

    kind: ClassVar = "llm"
    revision: ClassVar = 2

    url: Annotated[str, NotInId()]
    key_variable: Annotated[str | None, NotInId()] = None
    guidelines: Path | None = None
    price_in: NonNegative = 0.0  # of a million tokens
    price_out: NonNegative = 0.0
    cap: Annotated[NonNegative | None, NotInId()] = None
    parallel: Annotated[Count, NotInId()] = 4
    timeout: Annotated[Positive, NotInId()] = 300.0
    retries: Annotated[Whole, NotInId()] = 8
    request: Mapping[str, Any] | None = None

    @property
    def endpoint(self) -> Endpoint:
        return Endpoint.of(self.url, self.key_variable)

    def check(self, preflight: Preflight) -> None:
        super().check(preflight)
        _ = self.endpoint.key
        if not self.model.strip():
            raise InputError("Give oracle.model, the name under which the server knows the model.")
        if self.guidelines and not self._guidelines:
            raise InputError(f"oracle.guidelines: {self.guidelines} is empty.")
        name, uses = Counter(preflight.corpus.plain_labels).most_common(1)[0]
        if uses > 1:
            raise InputError(f"data.label_names calls {uses} labels '{name}'. Tell them apart.")
        self._check_request(self.request or {})
        self._check_limit(preflight)

    def _check_request(self, changes: Mapping[str, Any]) -> None:
        if taken := [name for name in ("model", "messages", "stream", "n") if name in changes]:
            raise InputError(f"oracle.request cannot change the field {taken[0]}. Leave it out.")
        limits = [changes[name] for name in LIMITS if changes.get(name) is not None]
        has_none = not limits and "max_tokens" in changes
        if has_none or any(type(limit) is not int or limit < 1 for limit in limits):
            raise InputError(
                "A reply needs a limit, or its price has none. In oracle.request, give "
                f"{' or '.join(LIMITS)} a whole number."
            )

    def _check_limit(self, preflight: Preflight) -> None:
        if self.cap is not None and not self.has_prices:
            raise InputError(
                "oracle.cap limits nothing without prices. Give oracle.price_in and "
                "oracle.price_out, each for a million tokens."
            )
        if preflight.has_limit or self.cap is not None:
            return
        whole = forecast_cost(self, preflight.corpus, preflight.folder)
        raise InputError(
            f"Nothing limits what {self.model} is asked. The whole pool would be "
            f"{whole.in_words(preflight.price_unit)}. Set budget.total or budget.episodes, or "
            "oracle.cap with prices."
        )

    def check_confidence(self, corpus: Corpus) -> None:
        if not (self.request or {}).get("logprobs", True):
            raise InputError(
                "oracle.threshold needs log-probabilities. Take logprobs out of oracle.request, "
                f"or {NO_THRESHOLD}."
            )

    def prompt(self, corpus: Corpus) -> Prompt:
        return Prompt(self.model, form_for(corpus), self._guidelines, self.request or {})

    def prompt_key(self, corpus: Corpus) -> object:
        """It includes the labels, since the cache stores those and not their plain names."""
        return [self.prompt(corpus).instructions, corpus.labels, self.request or {}]

    def likely_tokens(self, items: Iterable[Item], corpus: Corpus) -> list[TokenCounts]:
        prompt = self.prompt(corpus)
        return [likely_tokens(prompt.request(item), prompt.form.sample(item)) for item in items]

    def price_of(self, items: float, tokens: TokenCounts) -> float:
        of_tokens = (self.price_in * tokens.sent + self.price_out * tokens.received) / 1e6
        return round(items * self.price_item + of_tokens, 12)

    def ask(self, questions: Sequence[Question], cache: ReplyCache, desk: Desk) -> None:
        _Asking(self, questions, cache, desk).run()

    @cached_property
    def _guidelines(self) -> str:
        return read_text(self.guidelines).text.strip() if self.guidelines else ""


class _Attempt(NamedTuple):
    question: Question
    number: int = 1
    is_control: bool = False  # a text that the model has labelled before, to see if it still can


class _Asking:
    """The requests for one batch, side by side and within the cap.

    A server that fails must not pass for a model that abstains. So items that end without a label
    are only `doubtful`, and become abstentions once the model is seen to label another text.
    """

    def __init__(
        self, llm: Llm, questions: Sequence[Question], cache: ReplyCache, desk: Desk
    ) -> None:
        self.llm, self.cache, self.desk = llm, cache, desk
        self.prompt = llm.prompt(desk.corpus)
        self.client = ChatClient(llm.endpoint, llm.timeout, llm.retries, fixed=llm.request or ())
        # New items go first, so that a few bad texts cannot stop every repeat of the command.
        self.waiting = deque(map(_Attempt, sorted(questions, key=lambda q: len(cache.to(q.key)))))
        self.doubtful: list[Reply] = []
        self.has_label = False
        labelled = [r for r in cache if r.model == llm.model and r.labels is not None]
        self.room_to_think = max((reply.room_to_think for reply in labelled), default=0)
        self.gives_confidence = any(reply.confidence is not None for reply in labelled)

    def run(self) -> None:
        """Ask all questions. After an error, replies under way are paid for, and so stored."""
        under_way: dict[Future[Reply], tuple[_Attempt, float]] = {}  # with the most it can cost
        with ThreadPoolExecutor(self.llm.parallel) as threads:
            try:
                while self.waiting or under_way:
                    self._send_more(threads, under_way)
                    for done in wait(under_way, return_when=FIRST_COMPLETED).done:
                        self._take(under_way.pop(done)[0], done.result())
                    if self.doubtful and not (self.waiting or under_way or self.has_label):
                        self._ask_control()
            finally:
                self.client.closed.set()
                for late in under_way:
                    if not late.exception():
                        self.cache.add(late.result())
        self._abstain()

    def _send_more(
        self, threads: ThreadPoolExecutor, under_way: dict[Future[Reply], tuple[_Attempt, float]]
    ) -> None:
        while self.waiting and len(under_way) < self.llm.parallel:
            question = self.waiting[0].question
            request, blank = self._request(question)
            items = not any(reply.tokens_in for reply in self.cache.to(question.key))
            at_most = self.llm.price_of(items, most_tokens(request))
            reserved = self.cache.spent + sum(price for _, price in under_way.values())
            if self.llm.cap is not None and reserved + at_most > self.llm.cap + 1e-12:
                if under_way:
                    return
                raise Waiting(
                    f"The next request could pass oracle.cap={self.llm.cap:g}. To go on, repeat "
                    "the command with a higher cap. No answer is paid for again."
                )
            future = threads.submit(self._reply, request, question.item, blank, items)
            under_way[future] = (self.waiting.popleft(), at_most)

    def _request(self, question: Question) -> tuple[Body, Reply]:
        """The request, changed to avoid the last attempt's fault, and a blank reply."""
        last, room = self.cache.latest(question.key), self.room_to_think
        if last.fault == _CUT_OFF and not self.prompt.has_own_limit:
            larger = (each for each in ROOM_TO_THINK if each > last.room_to_think)
            room = max(room, next(larger, ROOM_TO_THINK[-1]))
        elif not last.is_unread:
            room = max(room, last.room_to_think)
        # At a temperature of 0 a model may reason in circles, and would do the same again.
        is_stuck = last.fault == _EMPTY or (last.fault == _CUT_OFF and last.room_to_think > 0)
        fault = (last.fault or "").partition(_INVALID)[2]
        request = self.prompt.request(
            question.item, fault=fault, room_to_think=room, is_greedy=not is_stuck
        )
        return request, Reply(question.key, None, model=self.llm.model, room_to_think=room)

    def _reply(self, request: Body, item: Item, blank: Reply, items: int) -> Reply:
        """In a worker thread. `items` is 1 if the item's own price is still due."""
        try:
            completion = self.client.complete(request)
        except TextRefused as words:
            return replace(blank, fault=f"the server refused the text ({words})", is_unread=True)
        likely = likely_tokens(request, completion.content)
        sent = completion.tokens_in or math.ceil(likely.sent)
        received = completion.tokens_out or math.ceil(likely.received)
        return replace(
            self._read(completion, request, item, blank),
            tokens_in=sent,
            tokens_out=received,
            paid=self.llm.price_of(items, TokenCounts(sent, received)),
            other_model="" if self.llm.model in completion.model else completion.model,
        )

    def _read(self, completion: Completion, request: Body, item: Item, blank: Reply) -> Reply:
        form, content = self.prompt.form, completion.content.strip()
        # Ollama cuts a text to its context and still answers. Every word takes a token or more.
        words = sum(len(message["content"].split()) for message in request["messages"])
        if _SMALLEST_CONTEXT <= completion.tokens_in < words:
            return replace(blank, fault="the server read only part of the text", is_unread=True)
        if completion.is_refusal:
            return replace(blank, fault=_DECLINED)
        try:
            labels = form.read(content, item)
        except Invalid as invalid:
            # If the answer itself used up the tokens, more room to think is of no use.
            longest = max(self.prompt.answer_limit(item), len(form.sample(item, longest=True)))
            rambles = content.startswith("{") and len(content) >= longest
            if completion.was_cut_off and not rambles:
                return replace(blank, fault=_CUT_OFF)
            return replace(blank, fault=f"{_INVALID}{invalid}" if content else _EMPTY)
        tokens = completion.tokens
        confidence = confidence_in(tokens, form.field, form.choices) if tokens else None
        return replace(blank, labels=labels, confidence=confidence)

    def _take(self, attempt: _Attempt, reply: Reply) -> None:
        """Store the reply, and decide what follows from it."""
        is_still_unread = reply.is_unread and self.cache.latest(reply.key).abstains
        self.cache.add(replace(reply, abstains=is_still_unread))
        is_final = reply.is_unread or reply.fault == _DECLINED
        is_final |= reply.fault == _CUT_OFF and self.prompt.has_own_limit
        if reply.labels is not None:
            self._take_label(reply)
        elif attempt.number < ATTEMPTS and not is_final:
            self.waiting.appendleft(attempt._replace(number=attempt.number + 1))
        elif attempt.is_control or reply.fault in (_CUT_OFF, _EMPTY):
            raise self._failure([*self.doubtful, reply] if attempt.is_control else [reply])
        elif not is_still_unread:
            self.doubtful.append(reply)
            if len(self.doubtful) == SUSPICIOUS:
                self._ask_control()

    def _take_label(self, reply: Reply) -> None:
        self.has_label = True
        self.room_to_think = max(self.room_to_think, reply.room_to_think)
        self.gives_confidence |= reply.confidence is not None
        self._abstain()
        if self.desk.needs_confidence and not self.gives_confidence:
            raise OracleError(
                "oracle.threshold needs log-probabilities, and the chat server gives none for "
                f"{self.llm.model}. Use another server or model, or {NO_THRESHOLD}."
            )

    def _ask_control(self) -> None:
        corpus = self.desk.corpus
        pool = self.llm.questions((Query(item, 1, 0) for item in corpus.ids("pool")), corpus)
        labelled = (each.item for each in pool if self.cache.latest(each.key).labels is not None)
        if not (item := next(labelled, None)):
            raise self._failure(self.doubtful)
        self.waiting.appendleft(_Attempt(Question(uuid4().hex, item), is_control=True))

    def _abstain(self) -> None:
        for reply in self.doubtful:
            log.warning("The model abstains on an item: %s.", reply.fault)
            mark = Reply(reply.key, None, fault=reply.fault, is_unread=reply.is_unread)
            self.cache.add(replace(mark, abstains=True))
        self.doubtful.clear()

    def _failure(self, replies: Sequence[Reply]) -> OracleError:
        last, count = replies[-1], len(replies)
        what = f"{count} texts in a row" if count > 1 else "a text"
        if last.fault == _CUT_OFF:
            advice = (
                f"It wrote {last.tokens_out:,} tokens. Check the size of the server's context, let "
                "the model reason less, or allow more, as in 'oracle.request={max_tokens:32000}'."
            )
        elif last.is_unread:
            advice = (
                "Give the server a larger context, or shorten oracle.guidelines, or set a smaller "
                "limit, as in 'oracle.request={max_tokens:1000}'."
            )
        else:
            advice = "Check oracle.model and oracle.guidelines, and that the server obeys a schema."
        return OracleError(
            f"{self.llm.model} gave no label for {what}: {last.fault}. {advice} "
            "Repeat the command to ask again."
        )
