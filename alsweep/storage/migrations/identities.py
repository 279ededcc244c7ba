"""Recognises the runs of earlier releases, whose identities were worked out in other ways."""

import inspect
import re
from collections.abc import Callable, Iterable
from typing import Any

import yaml

from alsweep.config.versions import class_sources, code_version, is_ours
from alsweep.core.corpus import Corpus
from alsweep.storage.migrations.former_words import is_unlike_english
from alsweep.storage.migrations.runs import FIRST_RELEASE, StoredRun
from alsweep.storage.records import Identity, variant_key
from alsweep.utils.files import digest

# The hash of a user's subclass had an entry for each base of the built-in class that it extends.
# By the number of those bases that were ours, and that were the standard library's:
_BASES = {
    (1, 0): "DemoDocuments DynamicAal Random RandomCheapest",
    (1, 1): "Abstaining Agreement Bald ClusterDiversity ClusterRandom ClusterRepresentative "
    "Items Mlp Mnlp Prefix Target Tokens Transformer Uncertainty",
    (2, 0): "BatchRank File SubinstanceGreedy",
    (2, 1): "BilstmCrf Crowd Entropy Fasttext Glove HotelReviews Human Imdb LeastConfidence "
    "LinCrf Margin MoviePlots Noisy ReviewPolarity SentencePolarity Sraa StaticAal Word2vec",
    (3, 0): "SubinstanceLp",
    (3, 1): "Agglomerative BilstmCnnCrf Dbscan Kmeans",
    (4, 1): "ClusterEntropy ClusterLeastConfidence ClusterMargin Replay",
}


def identity_in(
    runs: Callable[[], Iterable[StoredRun]], identity: Identity, code: Iterable[Any], corpus: Corpus
) -> Identity:
    """The identity under which a sweep with these runs knows a run. `code` has its classes.

    A variant that an earlier release began keeps that release's identity, for new seeds too.
    """
    former = _former(identity, code, corpus)
    if digest(former) == digest(identity):
        return identity
    layouts = {
        variant_key(run.config()["identity"]): run.config()["layout"]
        for run in runs()
        if run.has_config()
    }
    # Today's identity is also that of the first release's runs on other words, so avoid it.
    is_taken = layouts.get(variant_key(identity)) == FIRST_RELEASE
    return former if is_taken or variant_key(former) in layouts else identity


def _former(identity: Identity, code: Iterable[Any], corpus: Corpus) -> Identity:
    former = identity.copy()
    for target in code:
        if inspect.isclass(target) and not is_ours(target):
            new, old = code_version(target), _former_version(target)
            former["code"] = {key: text.replace(new, old) for key, text in former["code"].items()}
    if is_unlike_english(corpus):  # the second release so told its runs from the first's
        former["settings"] = former["settings"] | {"data.words": "by script"}
    if labels := former["settings"].get("data.labels"):
        former["settings"] = former["settings"] | {"data.labels": list(map(_as_parsed, labels))}
    return former


def _former_version(target: type) -> str:
    sources: list[object] = []
    for ancestor, source in class_sources(target):
        sources.append(source)
        for (ours, standard), names in _BASES.items():
            if is_ours(ancestor) and ancestor.__name__ in names.split():
                sources += [*["1"] * ours, *[None] * standard]
    return digest(sources)[:16]


def _as_parsed(label: object) -> object:
    """Labels that look like numbers or truth values were recorded as those."""
    if label in ("true", "false"):
        return label == "true"
    is_number = re.fullmatch(r"-?\d+(\.\d+)?", str(label), re.ASCII)
    return number if is_number and str(number := yaml.safe_load(str(label))) == label else label
