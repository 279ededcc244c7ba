"""The labelled sample: how it is split, how far it is labelled, and in which language it is."""

import logging
from dataclasses import dataclass
from typing import Any

from alsweep.composing.grid import Axes, points_of
from alsweep.composing.recipes import MULTILINGUAL, QUICK, english_share, recipe_for
from alsweep.config.building import build, converted
from alsweep.config.fields import Count
from alsweep.core.corpus import Corpus
from alsweep.data.file import File
from alsweep.storage.factors import group_of
from alsweep.study.advice.request import AdviceRequest
from alsweep.utils.errors import InputError

log = logging.getLogger(__name__)

FEWEST_ITEMS, MOST_ITEMS = 100, 5000
MOST_CHARACTERS_FOR_STRONG = 1_000_000  # about twenty minutes of encoding on one core
HELD_OUT = 0.2  # for dev, and again for test
LABELS, LABELS_PER_KIND, BATCHES = 400, 10, 8

_SHARES = ("data.dev", "data.test", "data.reserve")


@dataclass(frozen=True)
class Sample:
    corpus: Corpus
    settings: Axes  # of the data and the budget
    is_too_small: bool

    @classmethod
    def of(cls, request: AdviceRequest) -> "Sample":
        given = request.given
        data = {key: values for key, values in given.items() if group_of(key) == "data"}
        data = request.parsed(["data=file", request.path_override]) | data
        undivided = data | _axes(dict.fromkeys(_SHARES, 0))
        whole = _read(request, undivided) if _has_labels(request, undivided) else None
        if whole is None or not whole.pool_is_labelled:
            raise InputError(
                f"{request.file} has no labels to judge by. Name their column with "
                f"data.label_column, label {FEWEST_ITEMS} or more random items first, or begin "
                "without advice: see alsweep project --help."
            )
        if whole.sizes["pool"] < FEWEST_ITEMS:
            return cls(whole, undivided, is_too_small=True)

        data = _axes(_shares(whole.sizes["pool"], given)) | data
        corpus = _read(request, data)
        if lacking := [split for split in ("dev", "test") if not corpus.sizes[split]]:
            raise InputError(
                f"alsweep advise chooses on dev and reports on test. Raise data.{lacking[0]}."
            )
        return cls(corpus, data | _budget(corpus, given), is_too_small=False)

    def recipes(self) -> list[str]:
        """The recipes that suit the sample's language and size."""
        pool = self.corpus.texts.take(self.corpus.ids("pool"))
        if recipe_for(pool) == MULTILINGUAL:
            # Where half of the texts may be English, the race decides.
            return [MULTILINGUAL, QUICK] if english_share(pool) >= 0.5 else [MULTILINGUAL]
        used = self.corpus.items[: len(self.corpus.items) - self.corpus.sizes["reserve"]]
        if sum(len(item.text) for item in used) <= MOST_CHARACTERS_FOR_STRONG:
            return [QUICK, "strong"]
        log.info(
            "recipe=strong is left out, since a CPU would take long to encode this much text. "
            "To compare it too, add recipe=quick,strong."
        )
        return [QUICK]


def _has_labels(request: AdviceRequest, data: Axes) -> bool:
    """Whether a project would find labels in the file. That takes a column named as the labels."""
    node = request.planner.configurator.node(points_of(data)[0], "data")
    file: File = build(node, "data")
    return any(row.label is not None for row in file.rows([file.path]))


def _read(request: AdviceRequest, data: Axes) -> Corpus:
    return request.planner.corpus_of(points_of(data)[0]).corpus


def _shares(items: int, given: Axes) -> dict[str, float]:
    """Most of a large sample goes to the reserve, which is never encoded."""
    used = 1 if given.keys() & _SHARES else min(1, MOST_ITEMS / items)
    shares = (HELD_OUT * used, HELD_OUT * used, 1 - used)
    return {key: round(share, 6) for key, share in zip(_SHARES, shares, strict=True)}


def _budget(corpus: Corpus, given: Axes) -> Axes:
    """Up to half of the pool, so that a strategy always has a choice."""
    if given.get("budget", ["items"]) != ["items"]:
        return {}
    asked = {
        key: converted(given[key][0], Count, key)
        for key in ("budget.batch", "budget.total")
        if given.get(key, [None]) != [None]
    }
    enough = max(LABELS, LABELS_PER_KIND * len(corpus.kinds))
    total = asked.get("budget.total", min(corpus.sizes["pool"] // 2, enough))
    batch = asked.get("budget.batch", 5 * max(1, total // (5 * BATCHES)))
    budget = {"budget.initial": batch, "budget.batch": batch}
    if "budget.episodes" not in given:
        budget["budget.total"] = total if asked else total - total % batch
    return {key: given.get(key, [value]) for key, value in budget.items()}


def _axes(settings: dict[str, Any]) -> Axes:
    return {key: [value] for key, value in settings.items()}
