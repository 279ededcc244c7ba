"""An oracle that replays what single annotators really said."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mode

from alsweep.budgets.allowance import Query
from alsweep.data.corpus import Labels
from alsweep.errors import InputError
from alsweep.oracles.base import BuysVotes, Desk
from alsweep.situation import Checked, Situation


@dataclass(frozen=True)
class Crowd(BuysVotes, Checked):
    """Buys `votes` random opinions, each at the item's cost, and merges them word by word.

    A tie goes to the opinion drawn first.
    """

    def check(self, situation: Situation) -> None:
        fewest = min(len(item.opinions) for item in situation.corpus.splits["pool"])
        if not fewest:
            raise InputError(
                "oracle=crowd needs single annotators' labels for every pool item. "
                "Use data=aurc, or name your file's columns with data.annotator_columns=[a,b,c]."
            )
        if self.votes > fewest:
            raise InputError(
                f"Some items have only {fewest} opinions. Set oracle.votes={fewest} or less."
            )

    def answer(self, queries: Sequence[Query], desk: Desk) -> Sequence[Labels | None]:
        return [self._majority(query.item, desk) for query in queries]

    def _majority(self, item: int, desk: Desk) -> Labels:
        opinions = desk.corpus.items[item].opinions
        bought = [
            opinions[place] for place in desk.rng(item).permutation(len(opinions))[: self.votes]
        ]
        return tuple(mode(votes) for votes in zip(*bought, strict=True))
