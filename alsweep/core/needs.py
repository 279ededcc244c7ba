"""The words in which components say what they need, use and provide.

A component lists them in its attributes `needs` (it is refused without), `uses` (it takes what
there is) and `provides`.
"""

from collections.abc import Collection, Iterator
from difflib import get_close_matches
from enum import StrEnum
from typing import Any, Literal, TypeAlias, get_args

from alsweep.config.versions import is_ours
from alsweep.core.tasks import TASKS
from alsweep.core.wrappers import layers

Relation: TypeAlias = Literal["needs", "uses", "provides"]


class Need(StrEnum):
    DEV = "dev"  # a labelled dev set
    GOLD = "gold"  # the pool's own labels
    PREFIXES = "prefixes"  # a budget under which an item's beginning can be shown alone
    DROPOUT = "dropout"  # a model whose `sample` varies
    PARTIAL = "partial"  # a learner, an oracle and a budget that take parts of sentences
    DENSE = "dense"  # rows that are no sparse matrix
    COUNTS = "counts"  # rows without negative values, and so no pretrained vectors
    # The run itself provides the rest, on demand.
    TEXT = "text"  # a learner reads the texts, so that nothing is encoded for it
    VECTORS = "vectors"  # the encoding's, which this component reads even with such a learner
    CLUSTERS = "clusters"
    NEUTRALITY = "neutrality"  # each item's chance of an answer
    TOPIC = "topic"  # an encoding reads each item's topic
    GUESSES = "guesses"  # another model's labels: a learner's hint, or an oracle's answers
    PRECISION = "precision"  # the run's setting of that name
    GPU = "gpu"  # a card, where there is one


def stated(component: Any, relation: Relation) -> Collection[str]:
    words = getattr(component, relation, None)
    if isinstance(words, str):  # as in ("dev"), without its comma
        return (words,)
    return words if isinstance(words, Collection) else _implied(component, relation)


def states(component: Any, need: Need, *relations: Relation) -> bool:
    """Whether the component, or one that it wraps, has the word under any of these."""
    return any(need in stated(layer, each) for layer in layers(component) for each in relations)


def uses_gpu(component: Any) -> bool:
    return states(component, Need.GPU, "uses", "needs")


def tasks_of(component: Any) -> Collection[str]:
    """Its `tasks`. A user's component without them is assumed not to handle several labels."""
    usual = [task for task in TASKS.values() if task.one_label or is_ours(type(component))]
    return getattr(component, "tasks", usual)


def misspellings(component: Any) -> Iterator[str]:
    """A message for each word that is nearly a `Need`.

    Other unknown words pass, since a user's class may have such an attribute for its own purposes.
    """
    for relation in get_args(Relation):
        for word in map(str, stated(component, relation)):
            near = get_close_matches(word.lower(), list(Need), n=1, cutoff=0.7)
            if near and word != near[0]:
                yield f"{relation} '{word}', which means nothing. Did you mean '{near[0]}'?"


def _implied(component: Any, relation: Relation) -> Collection[str]:
    """What is assumed of a user's component that does not state this relation."""
    if relation == "needs" or is_ours(type(component)):
        return ()
    if relation == "uses":
        is_told_the_device = hasattr(component, "fit") or hasattr(component, "encode")
        has_patience = hasattr(component, "patience")
        return [Need.VECTORS, *[Need.DEV] * has_patience, *[Need.GPU] * is_told_the_device]
    if hasattr(component, "answer"):  # an oracle tags whole sentences, and the session cuts them
        return [Need.PARTIAL]
    return [Need.DENSE, *[Need.DROPOUT] * bool(getattr(component, "dropout", 0))]
