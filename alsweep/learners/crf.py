"""What every tagger with a linear-chain CRF on top predicts from its words' scores."""

from abc import abstractmethod

import numpy as np

from alsweep.core.inputs import Inputs
from alsweep.core.model import Model
from alsweep.utils.arrays import Floats, Ints, softmax


class CrfModel(Model):
    """A linear-chain conditional random field (Lafferty et al. 2001).

    `table` is (tags + 2, tags): the score of each transition (from, to), then a row of scores for
    a sentence's first tag and one for its last.
    """

    table: Floats

    @abstractmethod
    def emissions(self, inputs: Inputs) -> Floats:
        """The score of each tag at each word, as (words, tags)."""

    def probabilities(self, inputs: Inputs) -> Floats:
        return softmax(self._finite_emissions(inputs))

    def predict(self, inputs: Inputs) -> Ints:
        from alsweep.learners.crf_kernels import viterbi

        return viterbi(self._finite_emissions(inputs), inputs.bounds, self.table)[0]

    def marginals(self, inputs: Inputs) -> Floats:
        from alsweep.learners.crf_kernels import forward_backward

        return forward_backward(self._finite_emissions(inputs), inputs.bounds, self.table)[0]

    def best_log_probability(self, inputs: Inputs) -> Floats:
        from alsweep.learners.crf_kernels import forward_backward, viterbi

        arguments = (self._finite_emissions(inputs), inputs.bounds, self.table)
        return viterbi(*arguments)[1] - forward_backward(*arguments)[1]

    def _finite_emissions(self, inputs: Inputs) -> Floats:
        emissions = self.emissions(inputs)
        if not np.isfinite(emissions).all():
            raise FloatingPointError("the tagger's scores are not finite; lower learner.lr")
        return emissions
