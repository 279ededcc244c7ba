"""What people call columns and splits. Of the groups of names, an earlier one wins."""

import unicodedata
from itertools import chain

TOKENS = (("tokens", "words", "form"),)
TEXT = (
    ("text",),
    ("sentence", "document", "content", "body", "review", "comment", "message", "tweet"),
)
LABEL = (
    ("label", "labels"),
    ("ner_tags", "ner"),
    ("tags", "upos"),
    ("entities", "ents", "spans", "annotations", "cats"),
    ("class", "category", "sentiment", "target", "intent", "tag"),
)
COLUMNS = frozenset(chain(*TOKENS, *TEXT, *LABEL, ["id", "split", "topic"]))

SPLIT_NAMES = {
    **dict.fromkeys(["train", "training", "pool"], "pool"),
    **dict.fromkeys(["dev", "devel", "development", "val", "valid", "validation", "testa"], "dev"),
    **dict.fromkeys(["test", "testing", "testb"], "test"),
    "reserve": "reserve",
}

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b"))


def tidy(name: str) -> str:
    """Without the differences that nobody sees."""
    return " ".join(unicodedata.normalize("NFKC", name.translate(_INVISIBLE)).split())


def folded(name: str) -> str:
    """The form in which names of columns are kept and compared."""
    return tidy(name).casefold()
