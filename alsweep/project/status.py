"""How a project stands: what the terminal, the JSON and the page each show.

It follows from the store alone, so that asking costs no fit and imports nobody's code.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime
from itertools import pairwise
from statistics import median
from typing import Any, Literal

from alsweep.channels.exchange import what_to_do
from alsweep.channels.marks import in_words
from alsweep.channels.review import doubts_in, review_file
from alsweep.core.parts import gaps_in
from alsweep.core.scheme import renamed
from alsweep.goals.progress import Progress
from alsweep.project.agreement import AnnotatorAgreement, agreement
from alsweep.project.certificate import GoalStatus
from alsweep.project.dataset import progress_in
from alsweep.storage.history import PEOPLE, Entry, History
from alsweep.storage.records import Ending, Scores, Unit
from alsweep.storage.requests import Requests
from alsweep.storage.store import Store

_WHY_DONE: dict[Ending, str] = {
    "total": "The budget is spent. To go on, give `next` a larger budget.total.",
    "episodes": "The last batch is in. To go on, give `next` a larger budget.episodes.",
    "pool": "No text is left to ask about. To add some, give `next` data.path=FILE.",
    "stop": "The stop rule is met. To go on, give `next` stop=never.",
    "goal": "No more labels are needed.",
    "skips": "The goal cannot be met as things stand.",
    "strategy": "The strategy has nothing left to ask. To go on, give `next` another.",
}
NO_BATCHES = (
    "The strategy asks about parts of sentences, which a batch file cannot show. Label on the "
    "screen, with `alsweep label`, or from Python. For batch files, give `next` another strategy."
)
_LONGEST_LOOK = 300  # seconds between two answers; more is a break


@dataclass(frozen=True)
class ScoreEstimate:
    """The model's score on new text, with a 95% interval."""

    metric: str
    value: float
    low: float
    high: float
    items: int  # how many it rests on
    is_random: bool  # whether they are a fair sample, without which the interval may not hold


@dataclass(frozen=True)
class Forecast:
    """The score with this many labels in all, with a 95% band."""

    labels: int
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Outlook:
    worth_buying: Literal["yes", "maybe", "no"]
    reason: str


@dataclass(frozen=True)
class LabelScore:
    label: str  # or a kind of span
    count: int  # of documents, words or spans that have it
    f1: float | None  # None where too few were scored


@dataclass(frozen=True)
class Assessment:
    assessed_at: int = 0  # labels
    estimate: ScoreEstimate | None = None
    forecast: Sequence[Forecast] = ()
    outlook: Outlook | None = None
    label_scores: Sequence[LabelScore] = ()
    notes: Sequence[str] = ()  # why there is no estimate, or what limits it
    scores: Mapping[str, Scores] = field(default_factory=dict)  # on any dev and test set

    @classmethod
    def stored_in(cls, store: Store) -> "Assessment":
        if not (found := store.fact("assessment")):
            return cls()
        return cls(
            found["assessed_at"],
            found["estimate"] and ScoreEstimate(**found["estimate"]),
            [Forecast(**each) for each in found["forecast"]],
            found["outlook"] and Outlook(**found["outlook"]),
            [LabelScore(**each) for each in found["label_scores"]],
            found["notes"],
            found.get("scores", {}),
        )


@dataclass(frozen=True)
class ReviewRow:
    id: str
    text: str
    label: str  # as a person would write it
    suggestion: str  # empty if there is none
    why: str


@dataclass(frozen=True)
class Annotator:
    name: str
    answers: int
    seconds_each: float | None  # the median, where answers came one at a time


@dataclass(frozen=True, kw_only=True)
class Status:
    folder: str  # the project's, in full
    task: str
    labels: Sequence[str]
    state: Literal["waiting", "done"]
    message: str  # what to do next, or why the project is done
    pool: int  # items in all
    labelled: int  # the next three included
    partly_labelled: int = 0  # sentences with words that nobody has judged
    existing: int  # came with their texts, at no cost
    model_labelled: int
    skipped: int
    spent: float
    total: float | None  # budget.total
    unit: Unit  # of these two
    price: float | None
    price_unit: str | None
    goal: GoalStatus | None  # for goal=dataset
    assessment: Assessment
    annotators: Sequence[Annotator]
    agreement: AnnotatorAgreement | None
    review: Sequence[ReviewRow]
    review_file: str  # from the project's folder, unless it lies outside
    label_names: Mapping[str, str] = field(
        default_factory=dict
    )  # in words, where a label is a code

    @classmethod
    def of(cls, store: Store) -> "Status":
        folder, history, budget = store.file.parent, store.history, store.fact("budget", {})
        batches = folder / store.fact("batch_folder", "labels")
        labelled = [answer for answer in history.answers.values() if answer.marks is not None]
        pool, review = pool_size(store), review_file(store, batches)
        lines = what_to_do(store, batches)
        if ending := ending_of(store, progress := progress_in(store)):
            lines.insert(0, _WHY_DONE[ending])
        elif not Requests(store).unanswered(in_batches=True):
            usual = NO_BATCHES if budget.get("in_parts") else "No batch is out."
            lines.insert(0, store.fact("held_up", usual))
        return cls(
            folder=str(folder),
            task=str(store.scheme.task),
            labels=store.scheme.names,
            label_names=store.scheme.plain_names,
            state="done" if ending else "waiting",
            message="\n  ".join(lines),
            pool=pool,
            labelled=len(labelled),
            partly_labelled=sum(bool(gaps_in(answer.marks)) for answer in labelled),
            existing=sum(answer.role == "existing" for answer in labelled),
            model_labelled=sum(answer.role == "model" for answer in labelled),
            skipped=len(history.answers) - len(labelled),
            spent=history.spent,
            total=budget.get("total"),
            unit=budget.get("unit", "items"),
            price=_price(history, store.fact("price", {})) or None,
            price_unit=store.fact("price", {}).get("unit"),
            goal=GoalStatus.of(progress, store) if progress else None,
            assessment=Assessment.stored_in(store),
            annotators=list(_annotators(history)),
            agreement=agreement(store),
            review=list(_review_rows(store)),
            review_file=str(
                review.relative_to(folder) if review.is_relative_to(folder) else review
            ),
        )

    def as_json(self) -> dict[str, Any]:
        """With the assessment's findings at the top."""
        plain = _listed(asdict(self))
        return plain | plain.pop("assessment")


def pool_size(store: Store) -> int:
    return store.value("SELECT count(*) FROM items WHERE split = 'pool'")


def ending_of(store: Store, progress: Progress | None = None) -> Ending | None:
    """Why the project is done, if it is. `progress` only saves working that out again."""
    history, requests = store.history, Requests(store)
    is_spent, progress = requests.left() <= 0, progress or progress_in(store)
    if progress and progress.is_met:
        return "goal"
    if any(
        r.handout is not None or r.draw == "again" or not is_spent for r in requests.unanswered()
    ):
        return None
    if progress and progress.is_out_of_reach:
        return "skips"
    is_all_asked = len(history.answers) >= pool_size(store)
    if not progress and is_all_asked and all(map(history.is_closed, history.answers)):
        return "pool"
    ending: Ending | None = "total" if is_spent else store.fact("ending")
    return None if progress and ending not in ("total", "episodes", "stop") else ending


def _price(history: History, price: dict[str, Any]) -> float:
    """Annotators with a price of their own charge that, and people that of the settings."""
    total = 0.0
    for entries in history.entries.values():
        own = [e for e in entries if "price" in e.details]
        usual = {e.voice: e for e in entries if e.role == "annotator" and "price" not in e.details}
        total += sum(entry.details["price"] for entry in own) + sum(
            e.details.get("votes", 1) * (price.get("item", 0) + price.get("word", 0) * e.words)
            for e in usual.values()
            if e.action == "answer"
        )
    return round(total, 9)


def _annotators(history: History) -> Iterator[Annotator]:
    opinions = [o for item in history.entries for o in history.opinions(item) if o.role in PEOPLE]
    one_by_one: dict[str, list[Entry]] = defaultdict(list)
    for opinion in opinions:
        if opinion.channel in ("screen", "label_studio") and opinion.role != "bulk":
            one_by_one[opinion.by].append(opinion)
    for name, count in Counter(opinion.by for opinion in opinions).most_common():
        stamps = (entry.details.get("saved_at", entry.time) for entry in one_by_one[name])
        times = sorted(datetime.fromisoformat(stamp).timestamp() for stamp in stamps)
        looks = [b - a for a, b in pairwise(times) if b - a < _LONGEST_LOOK]
        yield Annotator(name, count, round(median(looks), 1) if len(looks) >= 5 else None)


def _review_rows(store: Store) -> Iterator[ReviewRow]:
    plain_names = store.scheme.plain_names
    for doubt in doubts_in(store):
        text = store.text(doubt.item)
        label, suggestion = (
            "" if marks is None else in_words(renamed(marks, plain_names), text)
            for marks in (doubt.label, doubt.suggestion)
        )
        yield ReviewRow(store.id_of(doubt.item), text.text, label, suggestion, doubt.why(text))


def _listed(value: Any) -> Any:
    """With lists for tuples, as JSON gives it back."""
    if isinstance(value, dict):
        return {key: _listed(part) for key, part in value.items()}
    return list(map(_listed, value)) if isinstance(value, list | tuple) else value
