"""`context_crf`, our tagger for few labels."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from numpy.typing import DTypeLike

from alsweep.config.fields import Neutral, Positive, Share
from alsweep.core.inputs import Examples, Inputs
from alsweep.core.model import Model, Training
from alsweep.core.needs import Need
from alsweep.core.scoring import Scorer, SpanScorer
from alsweep.core.tasks import TAGGING, UNKNOWN
from alsweep.learners.crf import CrfModel
from alsweep.learners.hint import Hint, can_judge_guess, evidence, has_guess
from alsweep.utils.arrays import Floats, Ints, Matrix, squared_norms, sum_runs

Objective = Callable[[Floats], tuple[float, Floats]]  # a loss and its gradient

SENTENCES_PER_CHUNK = 16  # their vectors fit in the processor's cache
FORBIDDEN = -1e9
HINT_FOLDS = 3
HINT_EVIDENCE = 2.5  # standard errors


@dataclass(frozen=True)
class ContextCrf:
    """A linear-chain CRF, fitted to convergence in two steps, so that it needs no dev set.

    First come the word scores: a class-balanced softmax over each word's vector, its smoothed
    neighbours and its sentence's mean. Then the transitions, and the weight of the word scores
    against them, by the CRF's likelihood. Fitted together on few labels, the transitions would
    explain the long spans by themselves, and the word scores would learn too little.
    """

    tasks: ClassVar = (TAGGING,)
    provides: ClassVar = (Need.PARTIAL,)
    uses: ClassVar = (Need.GUESSES,)

    l2: Positive = 5.0
    transition_l2: Positive = 20.0
    width: Positive = 2.0
    balance: Share = 0.5
    use_guesses: Annotated[bool, Neutral(True)] = True

    def fit(self, train: Examples, training: Training) -> Model:
        frequencies = TAGGING.frequencies(train.labels, training.label_count)
        return self.fit_weighted(train, training, 1 / frequencies, tolerance=1e-5)

    def fit_weighted(
        self, train: Examples, training: Training, tag_weights: Floats, tolerance: float
    ) -> "ContextModel":
        """In the first step, each word counts by the weight of its tag."""

        def fit(examples: Examples) -> ContextModel:
            return self._on_text(examples, training.scorer, tag_weights, tolerance)

        model = fit(train)
        if self.use_guesses and train.inputs.corpus.texts.guesses:
            model.hint = _hint(train, fit, model.table, training)
        return model

    def _on_text(
        self, train: Examples, scorer: Scorer, tag_weights: Floats, tolerance: float
    ) -> "ContextModel":
        tags, rows = len(scorer.labels), train.inputs.rows
        centre = rows.mean(axis=0)
        rows -= centre
        # At unit length on average, so that one penalty suits every encoding.
        scale = np.float32(np.sqrt(squared_norms(rows).mean()) or 1)
        rows /= scale
        features = ContextFeatures(rows, train.inputs.positions, self.width)

        words = word_objective(features, train.labels, tag_weights, self.l2)
        start = np.zeros((3 * rows.shape[1] + 1) * tags)
        weights, bias = _word_parameters(_minimum(words, start, tolerance), tags)
        scores = features.scores(weights) + bias
        chain = chain_objective(scores, train.inputs.bounds, train.labels, self.transition_l2)
        fitted = _minimum(chain, np.append(1.0, np.zeros((tags + 2) * tags)), tolerance)
        score_weight = fitted[0]
        return ContextModel(
            centre=centre,
            weights=(weights * score_weight / scale).astype(np.float32),
            bias=bias * score_weight,
            width=self.width,
            table=fitted[1:].reshape(tags + 2, tags),
            adjustments=self.balance * np.log(TAGGING.frequencies(train.labels, tags)),
            allowed=_allowed_transitions(scorer),
        )


@dataclass
class ContextModel(CrfModel):
    centre: Floats  # (dim,), the mean of the training words
    weights: Floats  # (dim, 3 × tags), as `ContextFeatures` takes them
    bias: Floats
    width: float
    table: Floats
    adjustments: Floats  # (tags,), subtracted from the log-marginals in decoding
    allowed: Floats  # a table that rules out ill-formed tag sequences
    hint: Hint | None = None

    def emissions(self, inputs: Inputs) -> Floats:
        """The scores of `ContextFeatures`, without a copy of all the vectors."""
        views = np.vstack([part.rows @ self.weights for part in inputs.chunks(SENTENCES_PER_CHUNK)])
        own, near, whole = np.hsplit(views - self.centre @ self.weights, 3)
        lengths = inputs.positions
        means = np.repeat(sum_runs(whole, lengths) / lengths[:, None], lengths, axis=0)
        scores = own + _smoothing(lengths, self.width) @ near + means + self.bias
        return self.hint.scores(scores, inputs) if self.hint else scores

    def predict(self, inputs: Inputs) -> Ints:
        """The best valid path by the words' marginals, which suits F1 better than the likeliest
        path.
        """
        from alsweep.learners.crf_kernels import viterbi

        adjustments = self.adjustments
        if self.hint:  # they offset the word scores' leaning, and so shrink with those
            weights = np.where(has_guess(inputs), self.hint.own_weight, 1)
            adjustments = np.repeat(weights, inputs.positions)[:, None] * adjustments
        scores = np.log(self.marginals(inputs) + 1e-30) - adjustments
        return viterbi(scores, inputs.bounds, self.allowed)[0]


class ContextFeatures:
    """Each word's vector, a Gaussian average of its neighbours', and its sentence's mean.

    The model is linear, so it can average the words' scores, which are far fewer than the vectors'
    entries.
    """

    def __init__(self, rows: Floats, lengths: Ints, width: float) -> None:
        self.rows, self.lengths = rows, lengths
        self.means = sum_runs(rows, lengths) / lengths[:, None].astype(rows.dtype)
        self.smoothing = _smoothing(lengths, width).astype(rows.dtype)

    def scores(self, weights: Floats) -> Floats:
        """`weights` is (dim, 3 × tags): for the word, its neighbours and its sentence."""
        tags = weights.shape[1] // 3
        own, near = np.hsplit(self.rows @ weights[:, : 2 * tags], 2)
        whole = np.repeat(self.means @ weights[:, 2 * tags :], self.lengths, axis=0)
        return own + self.smoothing @ near + whole

    def gradient(self, d_scores: Floats) -> Floats:
        d_scores = d_scores.astype(self.rows.dtype)
        by_word = np.hstack([d_scores, self.smoothing.T @ d_scores]).T @ self.rows
        return np.vstack([by_word, sum_runs(d_scores, self.lengths).T @ self.means]).T


class SomeWords:
    """`ContextFeatures` of some words, written out so that the others take no time."""

    def __init__(self, features: ContextFeatures, words: Ints) -> None:
        sentences = np.repeat(np.arange(len(features.lengths)), features.lengths)[words]
        near = features.smoothing[words] @ features.rows
        self.views = [features.rows[words], near, features.means[sentences]]

    def scores(self, weights: Floats) -> Floats:
        return np.sum(list(map(np.matmul, self.views, np.hsplit(weights, 3))), axis=0)

    def gradient(self, d_scores: Floats) -> Floats:
        d_scores = d_scores.astype(self.views[0].dtype)
        return np.vstack([d_scores.T @ view for view in self.views]).T


def word_objective(
    all_words: ContextFeatures, gold: Ints, tag_weights: Floats, l2: float
) -> Objective:
    """The weighted cross-entropy of the words whose tags are known."""
    from scipy.special import log_softmax

    known = np.flatnonzero(gold != UNKNOWN)
    features = all_words if len(known) == len(gold) else SomeWords(all_words, known)
    gold = gold[known]
    importance = tag_weights[gold] / tag_weights[gold].mean()
    words = np.arange(len(gold))

    def objective(parameters: Floats) -> tuple[float, Floats]:
        weights, bias = _word_parameters(parameters, len(tag_weights), all_words.rows.dtype)
        logs = log_softmax(features.scores(weights) + bias, axis=1)
        d_scores = np.exp(logs)
        d_scores[words, gold] -= 1
        d_scores *= importance[:, None]
        loss = -importance @ logs[words, gold] + l2 / 2 * parameters @ parameters
        gradient = np.append(features.gradient(d_scores), d_scores.sum(axis=0))
        return loss, gradient + l2 * parameters

    return objective


def chain_objective(scores: Floats, bounds: Ints, gold: Ints, l2: float) -> Objective:
    """The CRF's loss. Its parameters are the weight of the word scores, and then the table."""
    from alsweep.learners.crf_kernels import loss_and_gradients

    def objective(parameters: Floats) -> tuple[float, Floats]:
        table = parameters[1:].reshape(-1, scores.shape[1])
        loss, d_scores, d_table = loss_and_gradients(parameters[0] * scores, bounds, table, gold)
        # A slight penalty keeps the weight finite where the word scores make no mistake.
        loss += l2 / 2 * (table**2).sum() + (parameters[0] - 1) ** 2 / 2
        d_weight = (d_scores * scores).sum() + parameters[0] - 1
        return loss, np.append(d_weight, d_table + l2 * table)

    return objective


def _hint(
    train: Examples, fit: Callable[[Examples], ContextModel], table: Floats, training: Training
) -> Hint | None:
    """By the CRF's likelihood, from cross-validated word scores.

    None unless the guesses clearly point at those scores' errors. Reweighing the word scores
    costs some F1, which only a useful guess makes up for.
    """
    from alsweep.learners.crf_kernels import loss_and_gradients

    is_tagged = np.logical_or.reduceat(train.labels != UNKNOWN, train.bounds[:-1])
    train = train.subset(np.flatnonzero(is_tagged))
    if not (guessed := can_judge_guess(train)).any() or len(train) < HINT_FOLDS:
        return None
    folds = training.rng.permutation(len(train)) % HINT_FOLDS
    places, scores = [], []
    for fold in np.unique(folds[guessed]):
        places.append(np.flatnonzero(guessed & (folds == fold)))
        model = fit(train.subset(np.flatnonzero(folds != fold)))
        scores.append(model.emissions(train.inputs.subset(places[-1])))
    seen = train.subset(np.concatenate(places))

    def loss(emissions: Floats) -> tuple[float, Floats]:
        return loss_and_gradients(emissions, seen.bounds, table, seen.labels)[:2]

    held_out, labels = np.vstack(scores), tuple(training.scorer.labels)
    if evidence(seen.inputs, loss(held_out)[1], labels) < HINT_EVIDENCE:
        return None
    return Hint.of(seen.inputs, held_out, labels, loss)


def _word_parameters(
    parameters: Floats, tags: int, dtype: DTypeLike = np.float32
) -> tuple[Floats, Floats]:
    return parameters[:-tags].reshape(-1, 3 * tags).astype(dtype), parameters[-tags:]


def _minimum(objective: Objective, start: Floats, tolerance: float) -> Floats:
    from scipy.optimize import minimize

    options = {"ftol": tolerance, "maxiter": 2000}
    result = minimize(objective, start, jac=True, method="L-BFGS-B", options=options)
    if result.nit >= options["maxiter"] or not np.isfinite(result.fun):
        raise RuntimeError("the CRF did not converge; raise the learner's penalty")
    return result.x


def _smoothing(lengths: Ints, width: float) -> Matrix:
    """Row `i` holds Gaussian weights, adding up to 1, on the words around `i` in its sentence."""
    from scipy.sparse import csr_array

    count, reach = lengths.sum(), min(int(3 * width), lengths.max())
    sentence = np.repeat(np.arange(len(lengths)), lengths)
    offsets = np.arange(-reach, reach + 1)
    others = np.arange(count)[:, None] + offsets
    inside = (others >= 0) & (others < count)
    inside &= sentence[others.clip(0, count - 1)] == sentence[:, None]
    weights = np.exp(-0.5 * (offsets / width) ** 2) * inside
    weights /= weights.sum(axis=1, keepdims=True)
    starts = np.append(0, np.cumsum(inside.sum(axis=1)))
    return csr_array((weights[inside], others[inside], starts), shape=(count, count))


def _allowed_transitions(scorer: Scorer) -> Floats:
    """With BIO tags, an I- tag must continue a span of its kind."""
    from alsweep.learners.crf_kernels import START

    labels = scorer.labels
    table = np.zeros((len(labels) + 2, len(labels)))
    for tag, label in enumerate(labels):
        if isinstance(scorer, SpanScorer) and label.startswith("I-") and f"B-{label[2:]}" in labels:
            table[: len(labels), tag] = [FORBIDDEN * (other[1:] != label[1:]) for other in labels]
            table[START, tag] = FORBIDDEN
    return table
