"""The three taggers of Solmsdorf et al., "Active Learning for Argument Mining".

The defaults are those of its appendix. `linear` and `network` train them, with numba and torch.
"""

from dataclasses import dataclass, fields
from typing import ClassVar

from alsweep.config.fields import Count, Rate
from alsweep.core.model import Training
from alsweep.core.needs import Need
from alsweep.core.tasks import TAGGING
from alsweep.learners.context_crf import ContextCrf
from alsweep.learners.epochs import EpochLearner, Trainer

__all__ = ["BilstmCnnCrf", "BilstmCrf", "ContextCrf", "LinCrf"]  # as conf/learner names them


@dataclass(frozen=True)
class _Tagger(EpochLearner):
    tasks: ClassVar = (TAGGING,)

    @property
    def provides(self) -> tuple[Need, ...]:
        return (*super().provides, Need.PARTIAL)


@dataclass(frozen=True)
class LinCrf(_Tagger):
    """Dropout, a linear layer and a CRF, on each word's vector.

    It takes no GPU: a step needs about a millisecond on one core.
    """

    uses: ClassVar = (Need.DEV,)

    def trainer(self, dim: int, training: Training) -> Trainer:
        from alsweep.learners.linear import LinearTrainer

        return LinearTrainer(self, dim, training)


@dataclass(frozen=True)
class BilstmCrf(_Tagger):
    """Dropout, a stacked bidirectional LSTM, a linear layer and a CRF (Huang et al. 2015)."""

    uses: ClassVar = (Need.DEV, Need.GPU, Need.PRECISION)

    hidden: Count = 200
    layers: Count = 2
    lstm_dropout: Rate = 0.5

    def trainer(self, dim: int, training: Training) -> Trainer:
        from alsweep.learners.network import Architecture, NetworkTrainer

        names = [field.name for field in fields(Architecture) if hasattr(self, field.name)]
        architecture = Architecture(**{name: getattr(self, name) for name in names})
        return NetworkTrainer(architecture, self.lr, dim, training)


@dataclass(frozen=True)
class BilstmCnnCrf(BilstmCrf):
    """`BilstmCrf`, which also reads a CNN over each word's characters (Ma and Hovy 2016)."""

    char_dim: Count = 25
    char_window: Count = 3
    char_filters: Count = 30
