"""The contracts that alsweep's own components are tested against, for testing yours.

Each function raises AssertionError, or your component's own error, with the case that failed.
"""

from alsweep.testing.contracts import check_encoding, check_learner, check_oracle, check_strategy

__all__ = ["check_encoding", "check_learner", "check_oracle", "check_strategy"]
