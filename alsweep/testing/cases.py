"""The situations that a component must cope with, as runs on small corpora."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

from alsweep.budgets.options import Items, Prefix, Tokens
from alsweep.composing.compatibility import check_compatible
from alsweep.core.needs import Need
from alsweep.core.tasks import CLASSIFICATION, MULTILABEL, TAGGING, Task
from alsweep.core.texts import Texts
from alsweep.encodings.corpus import EncodedCorpus
from alsweep.encodings.hashing import Hashing
from alsweep.learners.classifiers import Logreg, Mlp
from alsweep.learners.taggers import LinCrf
from alsweep.loop.components import Components
from alsweep.loop.context import RunContext
from alsweep.oracles.abstaining import Abstaining
from alsweep.testing.corpora import planted_corpus
from alsweep.utils.arrays import Matrix, dense
from alsweep.utils.errors import InputError
from alsweep.utils.hardware import limited_threads


@dataclass(frozen=True)
class DenseHashing(Hashing):
    provides: ClassVar = (Need.DENSE,)

    def encode(self, texts: Texts, pool: Texts, device: str) -> Matrix:
        return dense(super().encode(texts, pool, device))


def _cases() -> Iterator[tuple[str, Task, int, Components]]:
    tagging = Components(Hashing(32), LinCrf(lr=0.1, max_epochs=3), budget=Items(6, 9, 3))
    sparse = Components(Hashing(document_dim=64), Logreg(), budget=Items(6, 9, 3))
    network = replace(sparse, encoding=DenseHashing(document_dim=64), learner=Mlp(max_epochs=3))
    prefixes = replace(sparse, budget=Prefix(6, 14, 3), oracle=Abstaining())
    yield "sentences", TAGGING, 60, tagging
    yield "a budget in words", TAGGING, 60, replace(tagging, budget=Tokens(6, 23, 3))
    yield "sentences that run out", TAGGING, 7, replace(tagging, budget=Items(2, 4))
    yield "sparse documents", CLASSIFICATION, 60, sparse
    yield "dense documents", CLASSIFICATION, 60, network
    yield (
        "a first batch of one class",
        CLASSIFICATION,
        60,
        replace(network, budget=Items(1, 9, 3)),
    )
    yield "several labels, sparse", MULTILABEL, 60, sparse
    yield "several labels, dense", MULTILABEL, 60, replace(network, budget=Items(1, 9, 3))
    yield "prefixes and abstentions", CLASSIFICATION, 60, prefixes
    yield "dense prefixes", CLASSIFICATION, 60, replace(network, budget=Prefix(6, 14, 3))
    yield "documents that run out", CLASSIFICATION, 7, replace(prefixes, budget=Prefix(2, 14))


def for_each_case(group: str, component: Any, check: Callable[[RunContext], None]) -> None:
    """Check every case that the component's `tasks`, `needs` and `check` admit."""
    refusals = []
    for name, task, pool, components in (cases := list(_cases())):
        with tempfile.TemporaryDirectory() as folder:
            encoded_corpus = EncodedCorpus(planted_corpus(task, pool))
            context = RunContext(
                replace(components, **{group: component}), encoded_corpus, Path(folder)
            )
            names = {key: type(part).__name__ for key, part in context.components.by_group.items()}
            try:
                check_compatible(context, {"data": name, **names})
            except InputError as refusal:
                refusals.append(refusal)
                continue
            try:
                with limited_threads(1):
                    check(context)
            except Exception as error:
                error.add_note(f"In the case: {name}")
                raise
    if len(refusals) == len(cases):
        raise AssertionError(f"The {group} was refused in every case: {refusals[0]}")
