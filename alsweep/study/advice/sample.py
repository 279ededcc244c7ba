"""The labelled sample: how it is split, how far it is labelled, and in which language it is."""

from dataclasses import dataclass
from typing import Any

from alsweep.composing.grid import Axes, points_of
from alsweep.composing.recipes import MULTILINGUAL, QUICK, english_share, recipe_for
from alsweep.config.building import build, converted
from alsweep.config.settings import Count
from alsweep.core.corpus import Corpus
from alsweep.data.file import File
from alsweep.storage.factors import group_of
from alsweep.study.advice.question import Question
from alsweep.utils.errors import InputError

FEWEST_ITEMS, MOST_ITEMS = 100, 5000
HELD_OUT = 0.2  # for dev, and again for test
LABELS, LABELS_PER_KIND, BATCHES = 400, 10, 8

_SHARES = ("data.dev", "data.test", "data.reserve")


@dataclass(frozen=True)
class Sample:
    corpus: Corpus
    settings: Axes  # of the data and the budget
    is_too_small: bool

    @classmethod
    def of(cls, question: Question) -> "Sample":
        given = question.given
        data = {key: values for key, values in given.items() if group_of(key) == "data"}
        data = question.parsed(["data=file", question.path_override]) | data
        undivided = data | _axes(dict.fromkeys(_SHARES, 0))
        whole = _read(question, undivided) if _has_labels(question, undivided) else None
        if whole is None or not whole.pool_is_labelled:
            raise InputError(
                f"{question.file} has no labels to judge by. Name their column with "
                f"data.label_column, label {FEWEST_ITEMS} or more random items first, or begin "
                "without advice: see alsweep project --help."
            )
        if whole.sizes["pool"] < FEWEST_ITEMS:
            return cls(whole, undivided, is_too_small=True)

        data = _axes(_shares(whole.sizes["pool"], given)) | data
        corpus = _read(question, data)
        if lacking := [split for split in ("dev", "test") if not corpus.sizes[split]]:
            raise InputError(
                f"alsweep advise chooses on dev and reports on test. Raise data.{lacking[0]}."
            )
        return cls(corpus, data | _budget(corpus, given), is_too_small=False)

    @property
    def recipes(self) -> list[str]:
        """Those that suit its language. The first is the one to keep if time is short."""
        texts = self.corpus.texts.take(self.corpus.ids("pool"))
        if recipe_for(texts) == QUICK:
            return [QUICK, "strong"]
        # Where half of the texts may be English, the race decides.
        return [MULTILINGUAL, QUICK] if english_share(texts) >= 0.5 else [MULTILINGUAL]


def _has_labels(question: Question, data: Axes) -> bool:
    """As the advised project would read the file: no column counts for its values alone."""
    node = question.planner.configurator.node(points_of(data)[0], "data")
    file: File = build(node, "data")
    return any(row.label is not None for row in file.rows([file.path]))


def _read(question: Question, data: Axes) -> Corpus:
    return question.planner.corpus_of(points_of(data)[0]).corpus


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
