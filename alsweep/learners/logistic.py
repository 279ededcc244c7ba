"""scikit-learn's logistic regression for two labels and sparse rows, step for step.

On a few hundred such rows, most of the library's time goes into checks around tiny products.
"""

import logging
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from alsweep.core.inputs import Inputs
from alsweep.core.model import Model
from alsweep.utils.arrays import Floats, Ints, Matrix

log = logging.getLogger(__name__)


@dataclass
class BinaryModel(Model):
    coefficients: Floats  # the last is the intercept

    def predict(self, inputs: Inputs) -> Ints:
        return (self._log_odds(inputs) > 0).astype(np.int64)

    def probabilities(self, inputs: Inputs) -> Floats:
        second = expit(self._log_odds(inputs))
        return np.column_stack([1 - second, second]).astype(float)

    def _log_odds(self, inputs: Inputs) -> Floats:
        """Multiplying every row of the corpus is quicker than picking some out."""
        return _log_odds(inputs.corpus.matrix, self.coefficients)[inputs.row_numbers]


def fit_binary(rows: Matrix, labels: Ints, C: float, max_iter: int) -> BinaryModel:
    """It rounds where the library does, so that both make the same queries."""
    columns, count, signs = rows.T, len(labels), 1.0 - 2 * labels
    penalty = 1 / (C * count)

    def loss_and_gradient(coefficients: Floats) -> tuple[float, Floats]:
        weights, against = coefficients[:-1], signs * _log_odds(rows, coefficients)
        losses = np.logaddexp(0, against).astype(rows.dtype)
        errors = (signs * expit(against)).astype(rows.dtype) / count
        loss = float(losses.sum() / count) + float(0.5 * penalty * (weights @ weights))
        return loss, np.append(columns @ errors + penalty * weights, errors.sum())

    options = {"maxiter": max_iter, "maxls": 50, "gtol": 1e-4, "ftol": 64 * np.finfo(float).eps}
    start = np.zeros(rows.shape[1] + 1, rows.dtype)
    result = minimize(loss_and_gradient, start, method="L-BFGS-B", jac=True, options=options)
    if result.nit >= max_iter:
        log.warning("The logistic regression did not converge; raise learner.max_iter.")
    return BinaryModel(result.x.astype(rows.dtype))


def _log_odds(rows: Matrix, coefficients: Floats) -> Floats:
    coefficients = coefficients.astype(rows.dtype, copy=False)
    return rows @ coefficients[:-1] + coefficients[-1]
