"""Learners that train a pretrained transformer, and so read the texts and no encoding."""

from alsweep.learners.tuning.options import Finetune, SetFit

__all__ = ["Finetune", "SetFit"]
