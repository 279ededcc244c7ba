"""A language model behind a chat server, as an annotator."""

import logging
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from alsweep.config.settings import Count, NonNegative, NotInId, Positive, Whole
from alsweep.core.corpus import Corpus
from alsweep.core.desk import Desk
from alsweep.core.preflight import Checked, Preflight
from alsweep.data.formats.decoding import read_text
from alsweep.oracles.base import Waiting
from alsweep.oracles.models.annotator import ModelAnnotator, Question
from alsweep.oracles.models.checks import check_changes, check_url
from alsweep.oracles.models.confidence import confidence_in
from alsweep.oracles.models.forms import Form, Invalid, form_for
from alsweep.oracles.models.kept import KeptReplies, Reply
from alsweep.oracles.models.prompts import Body, Prompt, likely_tokens, most_tokens
from alsweep.oracles.models.spending import Purchase, buy
from alsweep.utils.errors import InputError, OracleError

if TYPE_CHECKING:
    from alsweep.oracles.models.chat import ChatServer

log = logging.getLogger(__name__)

ATTEMPTS = 3  # at a valid reply
_CUT_OFF = "it was cut off at max_tokens"


@dataclass(frozen=True, kw_only=True)
class Llm(ModelAnnotator, Checked):
    kind: ClassVar = "llm"

    url: Annotated[str, NotInId()]
    guidelines: Path | None = None
    price_in: NonNegative = 0.0  # of a million tokens
    price_out: NonNegative = 0.0
    cap: Annotated[NonNegative | None, NotInId()] = None
    parallel: Annotated[Count, NotInId()] = 4
    timeout: Annotated[Positive, NotInId()] = 120.0
    retries: Annotated[Whole, NotInId()] = 8
    request: Mapping[str, Any] | None = None

    def check(self, preflight: Preflight) -> None:
        check_url(self.url)
        check_changes(self.request or {})
        if not self.model.strip():
            raise InputError("Give oracle.model, the name under which the server knows the model.")
        if self.cap is not None and not self.has_prices:
            raise InputError(
                "oracle.cap limits nothing without prices. Give oracle.price_in and "
                "oracle.price_out, each for a million tokens."
            )
        if self.guidelines and not self._guidelines:
            raise InputError(f"oracle.guidelines: {self.guidelines} is empty.")
        name, uses = Counter(preflight.corpus.plain_labels).most_common(1)[0]
        if uses > 1:
            raise InputError(f"data.label_names calls {uses} labels '{name}'. Tell them apart.")

    @property
    def has_prices(self) -> bool:
        return bool(self.price_item or self.price_in or self.price_out)

    def price_of_tokens(self, tokens_in: float, tokens_out: float) -> float:
        return (self.price_in * tokens_in + self.price_out * tokens_out) / 1e6

    def prompt_for(self, corpus: Corpus) -> Prompt:
        return Prompt(self.model, form_for(corpus), self._guidelines, self.request or {})

    def prompt(self, corpus: Corpus) -> object:
        """With the labels, since those are what is kept of a reply."""
        return [self.prompt_for(corpus).instructions, corpus.labels, self.request or {}]

    def ask(self, questions: Sequence[Question], kept: KeptReplies, desk: Desk) -> None:
        from alsweep.oracles.models.chat import ChatServer

        server, prompt = (
            ChatServer(self.url, self.timeout, self.retries),
            self.prompt_for(desk.corpus),
        )

        def purchase(question: Question) -> Purchase[Reply]:
            earlier = kept.to(question.key)
            request = prompt.request(question.item, earlier[-1].fault if earlier else None)
            make = partial(self._reply, server, request, prompt.form, question, len(earlier))
            return Purchase(make, self._price(len(earlier), *most_tokens(request)))

        def keep(reply: Reply) -> None:
            if reply.is_final and reply.fault:
                log.warning("The model abstains on an item: %s.", reply.fault)
            # A text that the server did not read cost nothing, and a larger context may take it.
            (kept.add if reply.tokens_in else kept.hold)(reply)

        cap = math.inf if self.cap is None else self.cap
        if not buy(
            map(purchase, questions),
            keep,
            at_a_time=self.parallel,
            money_left=lambda: cap - kept.spent,
            given_up=server.given_up,
        ):
            raise Waiting(
                f"The next request could pass oracle.cap={cap:g}. To go on, repeat the command "
                "with a higher cap. No answer is paid for again."
            )
        if len(questions) > 1 and not any(reply.tokens_in for reply in kept):
            raise OracleError(
                f"No item was answered: {kept.to(questions[0].key)[0].fault}. "
                "Give the server a larger context, or shorten oracle.guidelines."
            )

    def _reply(
        self, server: "ChatServer", request: Body, form: Form, question: Question, earlier: int
    ) -> Reply:
        from alsweep.oracles.models.chat import ItemRefused

        try:
            completion = server.complete(request)
        except ItemRefused as refusal:
            return Reply(question.key, None, fault=f"the server refused the text ({refusal})")
        likely = likely_tokens(request, completion.content)
        sent = completion.tokens_in or math.ceil(likely.sent)
        received = completion.tokens_out or math.ceil(likely.received)
        reply = Reply(
            question.key,
            labels=None,
            tokens_in=sent,
            tokens_out=received,
            paid=self._price(earlier, sent, received),
            other_model="" if self.model in completion.model else completion.model,
        )
        try:
            labels = form.read(completion.content, question.item)
        except Invalid as invalid:
            fault = _CUT_OFF if completion.was_cut_off else str(invalid)
            return replace(reply, fault=fault, is_final=earlier + 1 >= ATTEMPTS)
        tokens = completion.tokens
        confidence = confidence_in(tokens, form.field, form.choices) if tokens else None
        return replace(reply, labels=labels, confidence=confidence)

    def _price(self, earlier: int, tokens_in: float, tokens_out: float) -> float:
        """Of one request. An item's own price is due with its first."""
        return round(
            self.price_item * (not earlier) + self.price_of_tokens(tokens_in, tokens_out), 12
        )

    @cached_property
    def _guidelines(self) -> str:
        return read_text(self.guidelines).text.strip() if self.guidelines else ""
