"""Runs whose corpus an earlier release read wrongly. They cannot go on, but keep their labels."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from alsweep.core.corpus import Corpus
from alsweep.core.items import Item, Labels
from alsweep.core.spans import span_kinds
from alsweep.core.words import words_of
from alsweep.storage.migrations.former_words import former_words, is_unlike_english, on_todays_words
from alsweep.storage.migrations.runs import CONFIG_LAYOUT, FIRST_RELEASE, StoredRun


def why_outdated(run: StoredRun, corpus: Corpus) -> str | None:
    """`corpus` is the run's, as it is read today."""
    config, summary = run.config(), run.summary()
    if config["layout"] == FIRST_RELEASE and is_unlike_english(corpus):
        return "it did not find the words of this script"
    if config["layout"] == CONFIG_LAYOUT or config["identity"]["corpus"] == corpus.fingerprint:
        return None
    if any(item.tokens and len(former_words(item)) < len(item.tokens) for item in corpus.items):
        return "its words ran on past apostrophes and the ends of spans"
    sizes = summary["corpus"]["items"] if summary else {}
    has_lost_held_out = sizes != corpus.sizes and sizes.get("pool") == corpus.sizes["pool"]
    if has_lost_held_out or len(set(corpus.texts.strings)) < len(corpus.items):
        return "its split scored texts that were also in the pool"
    return "its file was read otherwise then, or has changed since"


def labelled_as_then(item: Item, labels: Labels, length: int) -> Item | None:
    """The item with the run's answer, or None if its words are not those that the run counted."""
    if item.tokens is None:
        is_same = length in (len(words_of(item.text)), len(item.text.split()))
        return replace(item, labels=labels) if is_same else None
    tags = labels if len(labels) == len(item.tokens) else on_todays_words(item, labels)
    return None if tags is None else replace(item, labels=tags)


def texts_only(run: StoredRun) -> dict[str, Any] | None:
    """A `data` node that finds the run's texts in a file that is now refused or read otherwise."""
    config, summary = run.config(), run.summary()
    node = config["data"]
    if config["layout"] == CONFIG_LAYOUT or not summary or "text_column" not in node:
        return None
    task, labels = summary["corpus"]["task"], summary["corpus"]["labels"]
    labels = span_kinds(labels) if task == "tagging" and not node.get("plain_tags") else labels
    suffix = Path(node["path"]).suffix.lower()
    as_then = {"format": "text"} if suffix == ".ris" else {"quote": '"'} if suffix == ".csv" else {}
    return (
        node
        | as_then
        | {"task": task, "labels": labels, "label_column": "", "annotator_columns": []}
    )
