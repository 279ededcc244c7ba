"""Any pool strategy of scikit-activeml as a strategy."""

import inspect
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Annotated, Any, ClassVar

import numpy as np
from annotated_types import Ge
from numpy.random import Generator

from alsweep.core.inputs import Inputs
from alsweep.core.model import Model
from alsweep.core.needs import Need
from alsweep.core.pool import Pool
from alsweep.core.preflight import Checked, Preflight
from alsweep.core.query import Allowance, Query
from alsweep.core.tasks import CLASSIFICATION, TASKS, Task
from alsweep.strategies.base import Strategy
from alsweep.strategies.subpool import Subpool
from alsweep.utils.arrays import Floats, Ints, is_sparse
from alsweep.utils.errors import InputError, one_line
from alsweep.utils.kernels import Directions
from alsweep.utils.streams import draw_seed

SUBPOOL = 3000
SPARSE_DIMENSIONS = 100

_QUADRATIC = {"ProbCover", "MaxHerding", "Quire"}
_POINTWISE = {"QueryByCommittee", "GreedyBALD", "UncertaintySampling"}  # score each sample alone
_MODEL_ARGUMENTS = ("clf", "estimator", "discriminator", "ensemble")
_OWN_CLASSIFIER = (
    "\nIf it needs more than the probabilities of the run's model, write its file like that of "
    "strategy=committee, and give it a scikit-learn classifier under `classifiers`."
)


def is_library_strategy(component: object) -> bool:
    return "QueryStrategy" in _class_names(component)


@dataclass(frozen=True)
class ScikitActiveml(Checked):
    """Lets a strategy of scikit-activeml (Kottke et al. 2021) choose. It is cloned for each batch.

    `query` gets the model's own vectors of the labelled items and then of the pool, as (items,
    dim), centred and at unit length. One that wants a classifier gets the run's model. One that
    wants a committee gets the run's learner, fitted to the distinct items of each of `bags`
    bootstrap samples. scikit-learn `classifiers` replace either, and the library fits those itself.
    """

    uses: ClassVar = (Need.VECTORS,)

    query: Any
    bags: Annotated[int, Ge(2)] = 5
    classifiers: list[Any] = field(default_factory=list)

    def __post_init__(self) -> None:
        if not is_library_strategy(self.query) or not hasattr(self.query, "query"):
            raise InputError("Name a strategy of skactiveml.pool, with any that it wraps.")

    @property
    def tasks(self) -> tuple[Task, ...]:
        """All tasks, unless the method needs exactly one class for each item."""
        reads_classes = self._model_argument or "classes" in self.query.get_params()
        serves_all = not self.classifiers and (self._is(_POINTWISE) or not reads_classes)
        return tuple(TASKS.values()) if serves_all else (CLASSIFICATION,)

    def check(self, preflight: Preflight) -> None:
        if self.classifiers and not self._model_argument:
            raise InputError(f"{self._name} takes no classifier. Leave strategy.classifiers out.")
        if len(self.classifiers) > 1 and self._model_argument != "ensemble":
            raise InputError(f"{self._name} takes one classifier. Shorten strategy.classifiers.")
        if self._failure:
            advice = _OWN_CLASSIFIER * bool(self._model_argument and not self.classifiers)
            raise InputError(f"scikit-activeml's {self._name} fails here: {self._failure}{advice}")

    def select(self, pool: Pool, allowance: Allowance, rng: Generator) -> list[Query]:
        pool = pool.subset(np.flatnonzero(allowance.within_reach(pool.ids, [])))
        seed, shuffled = draw_seed(rng), pool.ranked_by(np.zeros(len(pool)))
        if (count := len(allowance.fill(shuffled))) == len(pool):
            return allowance.fill(shuffled)
        models = self._models(pool, rng)
        if models and pool.inputs.task != CLASSIFICATION:
            utilities = pool.scores(partial(self._mean_utilities, models, seed))
            return allowance.fill(pool.ranked_by(utilities))

        pick = self._picker(pool, models, seed)
        chosen = pick(count)
        # With a budget in words, its picks may be shorter than random ones.
        while allowance.costs(chosen).sum() < allowance.total and count < len(pool):
            chosen = pick(count := min(2 * count, len(pool)))
        return allowance.fill([*chosen, *shuffled])

    def _models(self, pool: Pool, rng: Generator) -> list[Model]:
        if self.classifiers or not self._model_argument:
            return []
        if self._model_argument != "ensemble":
            return [pool.model]
        count = len(pool.labelled)
        samples = (np.unique(rng.integers(count or 1, size=count)) for _ in range(self.bags))
        return [pool.features.fit(pool.labelled.subset(sample)) for sample in samples]

    def _picker(self, pool: Pool, models: Sequence[Model], seed: int) -> Callable[[int], Ints]:
        """From a batch's size to the ids that the library picks."""
        items = Inputs(pool.inputs.corpus, np.append(pool.labelled.inputs.ids, pool.ids))
        rows = _unit_vectors(pool.model, items, seed)
        is_classified = items.task == CLASSIFICATION  # otherwise a label only marks its item
        labels = pool.labelled.labels if is_classified else np.zeros(len(pool.labelled), int)
        beliefs = [model.probabilities(items) for model in models]
        ask = partial(self._ask, rows, labels, beliefs, len(pool.scorer.labels), seed)
        return lambda count: items.ids[ask(count)[0]]

    def _mean_utilities(self, models: Sequence[Model], seed: int, items: Inputs) -> Floats:
        """Each word, or each of a document's labels, is a sample for the library to score."""
        choices = np.stack([items.task.choices(model.marginals(items)) for model in models])
        beliefs = choices.reshape(len(models), -1, outcomes := choices.shape[-1])
        rows = np.arange(beliefs.shape[1], dtype=float)[:, None]
        utilities = self._ask(rows, np.zeros(0, int), list(beliefs), outcomes, seed, 1)[1][0]
        return items.item_means(utilities.reshape(choices.shape[1:3]).mean(axis=1))

    def _ask(
        self, rows: Floats, labels: Ints, beliefs: list[Floats], classes: int, seed: int, count: int
    ) -> tuple[Ints, Floats]:
        """The picks' places and the utilities. `labels` are those of the first rows.

        `beliefs` has each model's (rows, classes) probabilities.
        """
        query, missing = _completed(self.query, classes, seed), self.query.missing_label
        y = np.append(labels, np.full(len(rows) - len(labels), missing))
        shared = {"classes": np.arange(classes), "missing_label": missing, "random_state": seed}
        models = [_fitted_classifier(rows, each, shared) for each in beliefs] + [
            _library_classifier(_completed(each, classes, seed + number), shared)
            for number, each in enumerate(self.classifiers)
        ]
        arguments: dict[str, Any] = {"batch_size": count, "return_utilities": True}
        if name := self._model_argument:
            arguments[name] = models if name == "ensemble" else models[0]
            if f"fit_{name}" in self._parameters:
                arguments[f"fit_{name}"] = bool(self.classifiers)
        return query.query(rows, y, **arguments)

    @cached_property
    def _failure(self) -> str | None:
        """Why a small trial query fails, if it does. The library checks its settings only then."""
        rng = np.random.default_rng(0)
        count = 0 if self.classifiers or not self._model_argument else self.bags
        beliefs = list(rng.dirichlet([1, 1], (count, 40)))
        try:
            with warnings.catch_warnings(action="ignore"):
                self._ask(rng.normal(size=(40, 3)), np.arange(20) % 2, beliefs, 2, 0, 2)
        except Exception as error:
            return one_line(error)
        return None

    @cached_property
    def _parameters(self) -> list[str]:
        return list(inspect.signature(self.query.query).parameters)

    @property
    def _model_argument(self) -> str | None:
        return next((name for name in _MODEL_ARGUMENTS if name in self._parameters), None)

    @property
    def _name(self) -> str:
        return type(self.query).__name__

    def _is(self, kinds: set[str]) -> bool:
        return not kinds.isdisjoint(_class_names(self.query))


def with_default_subpool(strategy: Strategy) -> Strategy:
    """A library strategy whose memory is quadratic, limited to a subpool. Any other as it is."""
    if not isinstance(strategy, ScikitActiveml) or not strategy._is(_QUADRATIC):
        return strategy
    note = (
        f"{strategy._name} holds a matrix of all pairs of items, so it chose among {SUBPOOL:,} "
        "random ones. strategy.subpool changes that number."
    )
    return Subpool(strategy, SUBPOOL, note)


def _class_names(component: object) -> list[str]:
    return [kind.__name__ for kind in type(component).__mro__]


def _unit_vectors(model: Model, items: Inputs, seed: int) -> Floats:
    """The library takes no sparse matrix, and ProbCover's radii assume unit length."""
    vectors = model.embed(items)
    if is_sparse(vectors):
        from sklearn.utils.extmath import randomized_svd

        left, values, _ = randomized_svd(vectors, SPARSE_DIMENSIONS, random_state=seed)
        vectors = left * values
    return Directions.among(vectors).of(vectors)


def _completed(estimator: Any, classes: int, seed: int) -> Any:
    """A clone, with our seed and the corpus's classes wherever its settings leave those open."""
    from sklearn.base import clone

    ours = {"random_state": seed, "n_classes": max(classes, 2), "classes": np.arange(classes)}
    given = estimator.get_params(deep=False)
    settings = {name: ours[name] for name in ours if name in given and given[name] is None}
    if "cluster_algo_dict" in given:  # some strategies leave their k-means unseeded
        settings["cluster_algo_dict"] = {"random_state": seed} | (given["cluster_algo_dict"] or {})
    return clone(estimator).set_params(**settings)


def _library_classifier(classifier: Any, settings: dict[str, Any]) -> Any:
    from skactiveml.base import SkactivemlClassifier
    from skactiveml.classifier import SklearnClassifier

    is_one = isinstance(classifier, SkactivemlClassifier)
    return classifier if is_one else SklearnClassifier(classifier, **settings)


def _fitted_classifier(rows: Floats, probabilities: Floats, settings: dict[str, Any]) -> Any:
    """A model's probabilities for these rows, as a classifier of the library's."""
    from skactiveml.base import SkactivemlClassifier

    place_of = {hash(row.tobytes()): place for place, row in enumerate(rows)}

    class Fitted(SkactivemlClassifier):  # type: ignore[misc]
        def fit(self, X: Floats, y: Floats, sample_weight: object = None) -> None:
            raise InputError("it fits its classifier again.")

        def predict_proba(self, X: Floats) -> Floats:
            places = [place_of.get(hash(row.tobytes()), -1) for row in np.asarray(X, rows.dtype)]
            if -1 in places:
                raise InputError("it classifies vectors that are no item's.")
            return probabilities[places].astype(float)

    classifier = Fitted(**settings)
    classifier._validate_data(rows[:1], np.zeros(1, int))  # which is all that a fit would set
    return classifier
