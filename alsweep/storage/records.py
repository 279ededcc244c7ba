"""The shapes of what a run stores (see docs/results.md), and what a journal alone shows."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NotRequired, TypeAlias, TypedDict

from alsweep.utils.files import digest
from alsweep.utils.hardware import Precision

FORMAT = 1
THRESHOLDS = ("90", "95", "99", "100")  # percent of the full-data F1
SCORED_SPLITS = ("dev", "test")

Scores: TypeAlias = dict[str, float]  # f1, accuracy, precision, recall
Unit: TypeAlias = Literal["items", "tokens", "cost"]
Status: TypeAlias = Literal["running", "finished", "failed", "waiting"]
Ending: TypeAlias = Literal["episodes", "total", "pool", "stop", "strategy", "goal", "skips"]


class JudgementRecord(TypedDict):
    """From one annotator who saw an item."""

    by: str  # an annotator's name, or a model's
    is_model: NotRequired[bool]
    confidence: NotRequired[float]
    price: NotRequired[float]  # left out where price.item and price.word apply
    tokens_in: NotRequired[int]
    tokens_out: NotRequired[int]
    said: NotRequired[list[str]]  # by a model, or in an escalation; left out for an abstention
    votes: NotRequired[int]  # of a crowd


class QueryRecord(TypedDict):
    id: str
    length: int  # of the whole item, in words
    size: float  # the share of it that was shown
    start: NotRequired[int]  # of a part of a sentence, in words; as widened by the answer
    end: NotRequired[int]  # exclusive
    cost: float
    answer: str | list[str | None] | None  # None: the oracle abstained, or did not know a tag
    topic: NotRequired[str]
    receipts: NotRequired[list[JudgementRecord]]  # the last is from whoever gave the answer


def is_model_labelled(query: QueryRecord) -> bool:
    return "receipts" in query and query["receipts"][-1].get("is_model", False)


class StopRecord(TypedDict):
    value: float | None  # what the rule measured; None where it could not yet
    met: bool


class Episode(TypedDict):
    """A line of episodes.jsonl. The counts, the cost and the price are running totals."""

    episode: int
    labeled: int
    abstained: int
    tokens: int  # words shown
    judged: NotRequired[int]  # those that were not just context; only where parts are asked for
    cost: float
    price: NotRequired[float]  # only where prices are set
    queries: list[QueryRecord]
    dev: Scores | None  # None where the corpus has no such split
    test: Scores | None
    seconds: dict[str, float]  # train, query, score
    epochs: NotRequired[int]  # for learners that train in epochs
    stop: NotRequired[StopRecord]  # where there is a stop rule
    check: NotRequired[dict[str, Any]]  # of goal=dataset, in the episode that began it
    notes: NotRequired[list[str]]  # documented fallbacks that were taken
    time: int  # milliseconds since 1970


class Identity(TypedDict):
    """All that decides a run's result. The run id ends in its hash."""

    seed: int
    choices: dict[str, str]  # group: option
    settings: dict[str, Any]  # dotted key: value; an input file stands as a hash of its content
    corpus: str  # a hash of the texts, labels and splits
    code: dict[str, str]  # group: a built-in's revision, or a hash of a user's source


def variant_key(identity: Identity) -> str:
    """The same for runs that differ only in their seed."""
    return digest({**identity, "seed": None})


class PoolCounts(TypedDict):
    lengths: dict[str, int]  # words: items of that length
    labels: dict[str, int]  # by word for tagging; empty for an unlabelled pool
    topics: dict[str, int]


class CorpusRecord(TypedDict):
    task: str
    items: dict[str, int]  # pool, dev, test, reserve
    labels: list[str]
    notes: list[str]  # where it comes from, who labelled it, and what is amiss
    pool: PoolCounts


class GoalRecord(TypedDict):
    """For goal=dataset. The counts are rows of the pool."""

    met: bool
    by_people: int
    by_model: int
    wrong_at_most: int  # at the goal's confidence
    wrong: NotRequired[int]  # against gold, in a simulation
    error: float
    confidence: float


class Summary(TypedDict):
    """summary.json."""

    format: int
    status: Status
    seed: int
    choices: dict[str, str]
    version: str
    device: str
    precision: Precision
    uses_precision: bool  # false where no component has a choice
    model_commits: dict[str, str]  # of each model from the hub, by name[@revision]
    threads: int
    host: str
    environment: NotRequired[dict[str, str | None]]  # libraries, processor, GPU and git commit
    created: int  # milliseconds since 1970; a run that is redone has a new one
    corpus: CorpusRecord
    unit: Unit  # of the budget, and so of `cost`
    outside_budget: dict[str, int]  # labelled items used and not charged: dev, neutrality
    clusters: str | None  # the file with the 2-D points, relative to the sweep's folder
    episodes: int  # in the journal when the status was written
    ended: Ending | None
    goal: NotRequired[GoalRecord]
    total: NotRequired[float]  # the budget.total that ended it
    test_items: NotRequired[list[int]]  # the oracle.test_items with which it finished
    message: str | None  # why it failed, or what it waits for
    full_data: dict[str, Scores | None] | None  # by split
    samples_to: dict[str, dict[str, int | None]] | None  # by split and threshold
    cost_to: dict[str, dict[str, float | None]] | None


class ClusterRecord(TypedDict):
    """shared/clusters-*.json: the pool in two dimensions, in the order of `ids`."""

    algorithm: str
    embedding: str
    model_commits: dict[str, str]
    parameter: str  # k, eps or distance
    value: float
    ids: list[str]
    points: list[list[float]]
    labels: list[int]


def ending_of(
    history: Sequence[Episode], episodes: int | None, total: float | None
) -> Ending | None:
    if history and "stop" in history[-1] and history[-1]["stop"]["met"]:
        return "stop"
    if history and total is not None and history[-1]["cost"] >= total:
        return "total"
    return "episodes" if episodes is not None and len(history) >= episodes else None


def crossings(
    history: Sequence[Episode], full_data: Mapping[str, Scores | None]
) -> dict[str, dict[str, Episode | None]]:
    """By split and threshold, the first episode whose F1 reaches that share of the full-data F1."""
    return {
        split: {
            level: _first(history, split, full["f1"] * (int(level) / 100)) for level in THRESHOLDS
        }
        for split, full in full_data.items()
        if full
    }


def _first(history: Sequence[Episode], split: str, goal: float) -> Episode | None:
    for episode in history:
        scores = episode["dev"] if split == "dev" else episode["test"]
        if scores and scores["f1"] >= goal:
            return episode
    return None
