"""All that has been said about a project's items, and the rules for which label follows from it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any, Literal, TypeAlias

from alsweep.core.parts import Part, disagree, gaps_in, overlaid, touches
from alsweep.core.scheme import Marks

Role: TypeAlias = Literal[
    "reviewer",  # a person who decides between the others
    "annotator",  # a person who looked at this one item
    "bulk",  # a person who labelled many at once
    "existing",  # the label came with the text
    "model",
    "suggestion",  # a model's answer that was passed on to people, and is no label
]
Action: TypeAlias = Literal["answer", "withdraw", "reopen"]
# How the item came to whoever answered.
Draw: TypeAlias = Literal[
    "random",
    "strategy",
    "check",  # in the random sample that checks a frozen model's labels
    "finish",  # left to people by that check
    "again",  # sent out once more, since the labels have changed
    "search",
    "dispute",  # reviewed because people disagreed
    "doubt",  # reviewed because the model disagreed
    "unasked",
]

PEOPLE: tuple[Role, ...] = ("reviewer", "annotator", "bulk")
ONE_BY_ONE: tuple[Role, ...] = ("reviewer", "annotator")
MEASURING: tuple[Draw, ...] = ("random", "check")  # these never come with a hint from the model
UNNAMED, REVIEWER, EXISTING = "annotator", "reviewer", "existing"  # where nothing names anyone
_RANKS: tuple[Role, ...] = ("annotator", "bulk", "existing", "model")
_NOT_BLIND: tuple[Draw, ...] = ("search", "doubt")


@dataclass(frozen=True, slots=True)
class Entry:
    """One line of the history. The store fills in the fields from `number` to `words`."""

    item: int
    marks: Marks | None  # None: skipped
    by: str
    role: Role = "annotator"
    channel: str = ""  # file, label_studio, screen, python, source or oracle
    source: str = ""  # which file, or which of the user's rows
    action: Action = "answer"
    draw: Draw | None = None  # None: as the item was asked for
    details: Mapping[str, Any] = field(default_factory=dict)  # such as a model's confidence
    number: int = 0
    revises: int | None = None  # the number of the entry that it corrects or withdraws
    time: str = ""
    cost: float = 0.0  # of the item or the part, in the budget's unit
    words: float = 0  # for the price; a word of context counts as budget.reading says
    part: Part | None = None  # of a sentence, as it was asked for; None: all of it

    @property
    def voice(self) -> tuple[object, ...]:
        """An entry takes the place of the last one with the same voice."""
        if self.channel == "source":
            return self.channel, self.source
        role = {"bulk": "annotator", "suggestion": "model"}.get(self.role, self.role)
        return role, self.by, self.part

    @property
    def is_blind(self) -> bool:
        """Whether a person judged the item with no prompting by a search or by the model."""
        if self.role in ONE_BY_ONE:
            return self.draw not in _NOT_BLIND
        return self.role == "existing"


class History:
    """Entries are added in order, and never changed."""

    def __init__(self) -> None:
        self.last = 0  # the newest entry's number
        self.entries: dict[int, list[Entry]] = {}  # by item
        self.answers: dict[int, Entry] = {}  # by item, the opinion that prevails; it may be a skip
        self.reopened: set[int] = set()  # items that are being asked about again
        self.spent = 0.0
        self._opinions: dict[int, dict[tuple[object, ...], Entry]] = {}

    def add(self, entry: Entry) -> None:
        item, self.last = entry.item, entry.number
        self.entries.setdefault(item, []).append(entry)
        opinions = self._opinions.setdefault(item, {})
        self.spent -= _cost(opinions.values())
        if entry.action == "reopen":  # the old label holds until there is a new one
            self.reopened.add(item)
        elif entry.action == "withdraw":
            opinions.pop(entry.voice, None)
        else:
            if item in self.reopened and entry.role != "suggestion":
                self.reopened.remove(item)
                opinions.clear()
            opinions[entry.voice] = entry
        self.spent = round(self.spent + _cost(opinions.values()), 9)
        if answer := prevailing(opinions.values()):
            self.answers[item] = answer
        else:
            self.answers.pop(item, None)

    def opinions(self, item: int) -> list[Entry]:
        """Everyone's latest, in the order in which they first answered."""
        return list(self._opinions.get(item, {}).values())

    def opinions_since(self, item: int, number: int, part: Part | None) -> list[Entry]:
        """The opinions after this entry that answer for this part, or for the whole item."""
        return [o for o in self.opinions(item) if o.number > number and o.part in (None, part)]

    def opinion(self, like: Entry) -> Entry | None:
        """The one that this entry would take the place of."""
        return self._opinions.get(like.item, {}).get(like.voice)

    def blind_answer(self, item: int) -> Entry | None:
        """What a score may be counted against. It leaves no word unknown."""
        answer = prevailing(opinion for opinion in self.opinions(item) if opinion.is_blind)
        return None if answer and gaps_in(answer.marks) else answer

    def is_closed(self, item: int) -> bool:
        """Whether nothing is left to ask about it. A skipped part closes its sentence."""
        if (answer := self.answers.get(item)) and gaps_in(answer.marks):
            return any(o.part and o.marks is None for o in self.opinions(item))
        return answer is not None

    def cost_of(self, item: int) -> float:
        return _cost(self.opinions(item))

    def in_dispute(self, item: int) -> list[Entry]:
        """The opinions that a reviewer has yet to decide between. Mostly there are none."""
        opinions = [o for o in self.opinions(item) if o.role in (*PEOPLE, "existing")]
        if decision := _last_decision(opinions):
            gaps = gaps_in(decision.marks)
            still_open = (
                o
                for o in opinions
                if o.number > decision.number or (o.part and touches(o.part, gaps))
            )
            opinions = [decision, *still_open]
        faulty = [o for o in opinions if "problem" in o.details]
        said = [o for o in opinions if o.marks is not None]
        if faulty or len(said) < 2:
            return said + faulty if faulty else []
        return [o for o in said if any(disagree(o.marks or (), p.marks or ()) for p in said)]


def prevailing(opinions: Iterable[Entry]) -> Entry | None:
    """The item's answer. Where a sentence was judged in parts, one that joins those of each."""
    counting = [opinion for opinion in opinions if opinion.role != "suggestion"]
    if len(counting) < 2:
        return counting[0] if counting else None
    by_part = defaultdict(list)
    for opinion in counting:
        by_part[opinion.part or tuple(gaps_in(opinion.marks))].append(opinion)
    answers = list(map(_of_one_part, by_part.values()))
    return answers[0] if len(answers) == 1 else _joined(answers)


def _joined(answers: list[Entry]) -> Entry:
    """Where parts overlap, the higher rank prevails, and then the later answer."""
    answers.sort(key=lambda answer: (("reviewer", *_RANKS).index(answer.role), -answer.number))
    showing = []
    for answer in answers:
        if answer.marks is not None or answer.role == "reviewer":
            showing.append(answer)
            if not gaps_in(answer.marks):
                break
    if not showing or showing[0].marks is None:
        return answers[0]
    showing = [answer for answer in reversed(showing) if answer.marks is not None]
    return replace(
        showing[-1],
        marks=reduce(overlaid, (answer.marks or () for answer in showing)),
        by=", ".join(dict.fromkeys(answer.by for answer in showing)),
        role="model" if showing[0].role == "model" else showing[-1].role,
        cost=sum(answer.cost for answer in answers),
        part=None,
    )


def _last_decision(opinions: Iterable[Entry]) -> Entry | None:
    decisions = (opinion for opinion in opinions if opinion.role == "reviewer")
    return max(decisions, key=lambda decision: decision.number, default=None)


def _of_one_part(counting: list[Entry]) -> Entry:
    """The last reviewer's. Else the majority's in the highest rank that gave a label, and in a
    tie the first of them. A skip prevails only where there is nothing else.
    """
    if decision := _last_decision(counting):
        return decision
    for role in _RANKS:
        if labelled := [o for o in counting if o.role == role and o.marks is not None]:
            votes = Counter(opinion.marks for opinion in labelled)
            return max(labelled, key=lambda opinion: votes[opinion.marks])
    return counting[0]


def _cost(opinions: Iterable[Entry]) -> float:
    """An item or a part is charged once, however many have answered."""
    costs: dict[Part | None, float] = {}
    for opinion in opinions:
        if opinion.role != "suggestion":
            costs[opinion.part] = max(opinion.cost, costs.get(opinion.part, 0.0))
    return sum(costs.values())
