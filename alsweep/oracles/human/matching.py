"""Which item a returned record is about, however its file has been saved and sorted."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

from alsweep.core.corpus import Corpus
from alsweep.data.formats.record import Record, as_text
from alsweep.oracles.human.outbox import shown_text
from alsweep.oracles.ledger import pool_ids, pool_keys


def id_in(record: Record) -> str:
    return as_text(record.fields.get("id")).strip().lower()


@dataclass(frozen=True)
class Matcher:
    sent: Mapping[str, str]  # the texts that went out in batches, by key
    corpus: Corpus

    def knows(self, key: str) -> bool:
        return key in self.sent or key in pool_ids(self.corpus)

    def key(self, record: Record, taken: Container[str]) -> str:
        """By the id, or by the text where a tool has put in ids of its own.

        Of several items with the same text, it is one that is not `taken` yet.
        """
        key, text = id_in(record), _loosely(as_text(record.fields.get("text")))
        if key in (sent := self._sent_keys.get(text, [])):
            return key
        in_pool = _pool_keys_by_text(self.corpus).get(text, [])
        if self.knows(key):
            if (sent or in_pool) and key not in in_pool:
                raise record.error(
                    f"the id {key} stands beside another item's text, as happens when one column "
                    "is sorted alone. Undo that; or, if the labels go with the texts, empty the "
                    "id column."
                )
            return key
        if not (by_text := sent or in_pool):
            raise record.error("neither this id nor this text was in a batch. Restore one of them.")
        return next((key for key in by_text if key not in taken), by_text[0])

    @cached_property
    def _sent_keys(self) -> dict[str, list[str]]:
        return _by_text(self.sent.items())


@lru_cache(maxsize=1)
def _pool_keys_by_text(corpus: Corpus) -> dict[str, list[str]]:
    return _by_text(zip(pool_keys(corpus), map(shown_text, corpus.splits["pool"]), strict=True))


def _by_text(texts: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    keys = defaultdict(list)
    for key, text in texts:
        keys[_loosely(text)].append(key)
    return keys


def _loosely(text: str) -> str:
    """What is left of a text after a spreadsheet has saved it."""
    return "".join(text.split()).lstrip("'")
