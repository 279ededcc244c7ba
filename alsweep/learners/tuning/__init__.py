"""Learners that train a pretrained transformer, and so read the texts and no encoding."""

from alsweep.learners.tuning.finetune import Finetune
from alsweep.learners.tuning.fitting import Tuning
from alsweep.learners.tuning.setfit import SetFit

__all__ = ["Finetune", "SetFit", "Tuning"]
