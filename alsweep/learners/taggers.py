"""The three taggers of the argument-mining paper, with the settings of its appendix, and ours."""

from dataclasses import dataclass
from typing import ClassVar

from alsweep.config.settings import Count, Positive, Rate, Share
from alsweep.core.inputs import Examples
from alsweep.core.model import Model, Training
from alsweep.core.needs import Need
from alsweep.core.tasks import TAGGING
from alsweep.learners.epochs import EpochLearner, Trainer


@dataclass(frozen=True)
class _Tagger(EpochLearner):
    tasks: ClassVar = (TAGGING,)

    @property
    def provides(self) -> tuple[Need, ...]:
        return (*super().provides, Need.PARTIAL)

    def trainer(self, dim: int, training: Training) -> Trainer:
        from alsweep.learners.network import NetworkTrainer

        return NetworkTrainer(self, dim, training)


@dataclass(frozen=True)
class LinCrf(_Tagger):
    """Dropout, a linear layer and a CRF."""

    def trainer(self, dim: int, training: Training) -> Trainer:
        if training.device != "cpu":
            return super().trainer(dim, training)
        from alsweep.learners.linear import LinearTrainer

        return LinearTrainer(self, dim, training)


@dataclass(frozen=True)
class BilstmCrf(_Tagger):
    """Dropout, a stacked bidirectional LSTM, a linear layer and a CRF."""

    uses: ClassVar = (Need.DEV, Need.PRECISION)

    hidden: Count = 200
    layers: Count = 2
    lstm_dropout: Rate = 0.5


@dataclass(frozen=True)
class BilstmCnnCrf(BilstmCrf):
    """The same, with a convolution over each word's spelling beside its vector."""

    char_dim: Count = 25
    char_window: Count = 3
    char_filters: Count = 30


@dataclass(frozen=True)
class ContextCrf:
    """Our tagger for few labels: convex, fitted to convergence, and with no use for a dev set."""

    tasks: ClassVar = (TAGGING,)
    provides: ClassVar = (Need.PARTIAL,)

    l2: Positive = 5.0
    transition_l2: Positive = 20.0
    width: Positive = 2.0
    balance: Share = 0.5

    def fit(self, train: Examples, training: Training) -> Model:
        from alsweep.learners.context import fit_context_crf

        return fit_context_crf(self, train, training.scorer)
