"""An oracle that replays what single annotators really said."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mode
from typing import ClassVar

import numpy as np

from alsweep.core.desk import Desk
from alsweep.core.items import Labels
from alsweep.core.needs import Need
from alsweep.core.preflight import Checked, Preflight
from alsweep.core.query import Query
from alsweep.oracles.base import BuysVotes
from alsweep.utils.errors import InputError


@dataclass(frozen=True)
class Crowd(BuysVotes, Checked):
    """Takes the majority of `votes` random opinions on an item, each bought at the item's cost.

    The vote is on each word's tag, or on each label of a document. A tie goes to the opinion
    drawn first.
    """

    provides: ClassVar = (Need.PARTIAL,)

    def check(self, preflight: Preflight) -> None:
        fewest = min(len(item.opinions) for item in preflight.corpus.splits["pool"])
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
        corpus, opinions = desk.corpus, desk.corpus.items[item].opinions
        drawn = desk.rng(item).permutation(len(opinions))[: self.votes]
        votes = np.stack([corpus.label_ids([opinions[place]]) for place in drawn])
        merged = np.apply_along_axis(mode, 0, votes)
        return corpus.task.answers(merged, np.array([0, len(merged)]), corpus.labels)[0]
