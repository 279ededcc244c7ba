"""`oracle=label_studio`: batches go to a Label Studio server, and answers are fetched from it."""

from alsweep.oracles.label_studio.oracle import LabelStudio

__all__ = ["LabelStudio"]
