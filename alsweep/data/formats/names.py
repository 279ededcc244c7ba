"""What people call columns and splits. Of the groups of names, an earlier one wins."""

import re
import shlex
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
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
WORD = ("word", "token", "form", "char", "character", "words", "tokens")  # a row for each
COLUMNS = frozenset(chain(*TOKENS, *TEXT, *LABEL, ["id", "split", "topic"]))

# alsweep adds these to a user's columns. BY_MODEL also tells that a file is one of ours.
BY_MODEL, LABELLED_BY, ORIGINAL = "model_labelled", "labelled_by", "_original"
ADDED = ("label", LABELLED_BY, BY_MODEL, "confidence")

SENTENCE = re.compile(r"(sent|sentence|doc|document)[\W_]*(id|idx|index|no|nr|num|number)?\W*")

SPLIT_NAMES = {
    **dict.fromkeys(["train", "training", "pool"], "pool"),
    **dict.fromkeys(["dev", "devel", "development", "val", "valid", "validation", "testa"], "dev"),
    **dict.fromkeys(["test", "testing", "testb"], "test"),
    "reserve": "reserve",
}

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b"))
_NEEDS_NO_QUOTES = re.compile(r"(?!(null|true|false|inf|nan)$)[a-z_][\w.-]*|[1-9]\d*", re.I | re.A)


@lru_cache(maxsize=4096)
def tidy(name: str) -> str:
    """The name in NFKC form, without invisible characters or extra spaces."""
    return " ".join(unicodedata.normalize("NFKC", name.translate(_INVISIBLE)).split())


def folded(name: str) -> str:
    """The form in which names of columns are kept and compared."""
    return tidy(name).casefold()


def name_words(name: str) -> list[str]:
    """The lower-case words and numbers in a name, such as a file's."""
    return re.findall(r"[a-z]+|\d+", name.lower())


def split_named(name: str) -> str | None:
    """The split that a file, a folder or the like is named after."""
    words = name_words(name.replace("TREC_10", "test"))  # as the makers call their test file
    splits = {SPLIT_NAMES[word] for word in words if word in SPLIT_NAMES}
    return splits.pop() if len(splits) == 1 else None


def setting(key: str, value: str | Sequence[str]) -> str:
    """For a message: `data.key=value`, quoted for Hydra and for a shell."""

    def for_hydra(text: str) -> str:
        if _NEEDS_NO_QUOTES.fullmatch(text):
            return text
        text = re.sub(r"(\\*)\$\{", r"\1\1\\${", text)
        return '"' + re.sub(r'(\\*)("|\Z)', lambda m: 2 * m[1] + (m[2] and '\\"'), text) + '"'

    written = for_hydra(value) if isinstance(value, str) else f"[{','.join(map(for_hydra, value))}]"
    return shlex.quote(f"data.{key}={written}")
