"""The form that a chat model fills in for each task: its wording, its schema, and its reading."""

import json
import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

from alsweep.core.corpus import Corpus
from alsweep.core.items import Item, Labels
from alsweep.core.spans import OUTSIDE, Span, tags_of
from alsweep.oracles.models.quotes import places_of, sentence_of

Schema = dict[str, Any]

_FENCED = re.compile(r"\s*```(?:json)?(.*)```\s*", re.DOTALL)


class Invalid(Exception):
    """A reply that gives no answer. The model is told why, so the message never quotes it."""


@dataclass(frozen=True)
class Form(ABC):
    field: ClassVar[str]  # the one that a reply has
    demand: ClassVar[str]

    corpus: Corpus

    @cached_property
    def choices(self) -> dict[str, str]:
        """The labels, by their names in plain words."""
        return {self.corpus.label_names.get(kind, kind): kind for kind in self.corpus.kinds}

    @property
    def schema(self) -> Schema:
        return _object(
            {self.field: self._value_schema({"type": "string", "enum": [*self.choices]})}
        )

    def text(self, item: Item) -> str:
        return item.text

    def read(self, content: str, item: Item) -> Labels:
        fenced = _FENCED.fullmatch(content)
        try:
            reply = json.loads(fenced[1] if fenced else content)
        except (ValueError, RecursionError):
            raise Invalid("it is not JSON") from None
        return self._labels(_field(reply, self.field), item)

    def sample(self, item: Item, *, longest: bool = False) -> str:
        """A reply of the usual length, or of the greatest, to reckon its tokens by."""
        return json.dumps({self.field: self._sample(item, longest)}, ensure_ascii=False)

    @abstractmethod
    def _value_schema(self, label: Schema) -> Schema: ...

    @abstractmethod
    def _labels(self, value: object, item: Item) -> Labels: ...

    @abstractmethod
    def _sample(self, item: Item, longest: bool) -> object: ...

    def _label(self, name: object) -> str:
        if isinstance(name, str) and (name in self.choices or name in self.corpus.kinds):
            return self.choices.get(name, name)
        raise Invalid("it gives a label that is not on the list")


def form_for(corpus: Corpus) -> Form:
    if corpus.task.labels_words:
        return _Spans(corpus) if corpus.outside else _SpansOfAllWords(corpus)
    return _OneLabel(corpus) if corpus.task.one_label else _AnyLabels(corpus)


class _OneLabel(Form):
    field = "label"
    demand = 'Choose the one label that fits the text best. Reply as {"label": LABEL}.'

    def _value_schema(self, label: Schema) -> Schema:
        return label

    def _labels(self, value: object, item: Item) -> Labels:
        return (self._label(value),)

    def _sample(self, item: Item, longest: bool) -> object:
        return max(self.choices, key=len)


class _AnyLabels(Form):
    field = "labels"
    demand = (
        'Choose every label that applies, which may be none. Reply as {"labels": [LABEL, ...]}.'
    )

    def _value_schema(self, label: Schema) -> Schema:
        return {"type": "array", "items": label, "maxItems": len(self.choices)}

    def _labels(self, value: object, item: Item) -> Labels:
        return tuple(sorted(set(map(self._label, _list(value)))))

    def _sample(self, item: Item, longest: bool) -> object:
        return [*self.choices][: None if longest else 2]


class _Spans(Form):
    field = "spans"
    _HOW = (
        'Reply as {"spans": [{"text": WORDS, "occurrence": 1, "label": LABEL}]}. Copy each span '
        'exactly, in whole words. Where the text has those words more than once, "occurrence" says '
        "which you mean, counting from 1. Spans must not overlap."
    )
    demand = f"Find every span of the text to which a label applies, if there is any. {_HOW}"

    def text(self, item: Item) -> str:
        return sentence_of(item)

    def _value_schema(self, label: Schema) -> Schema:
        span = {"text": {"type": "string"}, "occurrence": {"type": "integer"}, "label": label}
        return {"type": "array", "items": _object(span)}

    def _labels(self, value: object, item: Item) -> Labels:
        corpus, words = self.corpus, item.tokens or ()
        spans = {self._span(entry, words) for entry in _list(value)}
        covered = [word for span in spans for word in range(span.start, span.end)]
        if len(covered) > len(set(covered)):
            raise Invalid("its spans overlap")
        if corpus.outside is None and len(covered) < len(words):
            raise Invalid("it leaves out a word")
        tags = tags_of(spans, len(words), bio=corpus.has_spans, outside=corpus.outside or OUTSIDE)
        # A corpus in which some label has only spans of one word lacks that label's I- tag.
        return tuple(tag if tag in corpus.labels else f"B-{tag[2:]}" for tag in tags)

    def _span(self, entry: Any, words: Labels) -> Span:
        quote, label = _field(entry, "text"), self._label(_field(entry, "label"))
        if not (places := places_of(quote, words) if isinstance(quote, str) else []):
            raise Invalid("it has a span that is not copied from the text in whole words")
        number = entry.get("occurrence") if len(places) > 1 else 1
        if type(number) is not int or not 1 <= number <= len(places):
            raise Invalid("it does not say which occurrence of a span it means")
        return Span(places[number - 1].start, places[number - 1].stop, label)

    def _sample(self, item: Item, longest: bool) -> object:
        words = (item.tokens or ())[:: 1 if longest or not self.corpus.outside else 12]
        label = max(self.choices, key=len)
        return [{"text": word, "occurrence": 1, "label": label} for word in words]


class _SpansOfAllWords(_Spans):
    demand = f"Label every word and punctuation mark of the text, each as a span. {_Spans._HOW}"


def _object(properties: Schema) -> Schema:
    """As strict servers want it: every field is required, and there are no others."""
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }


def _field(reply: object, name: str) -> object:
    if not isinstance(reply, dict) or name not in reply:
        raise Invalid(f'it lacks the field "{name}"')
    return reply[name]


def _list(value: object) -> list[object]:
    if not isinstance(value, list):
        raise Invalid("it gives no list")
    return value
