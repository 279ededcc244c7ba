"""`oracle=human`: batches go out as files, and answers come back in them."""

from alsweep.oracles.human.oracle import Human

__all__ = ["Human"]
