"""The group-sequential design of `seed=auto`: when it looks at the results, and how strictly.

Each look may spend its own share of the 5% of false verdicts, and the shares add up to 1. A share
follows from the number of seeds alone, so a later report, or a higher limit, changes none.
"""

from collections.abc import Iterator

FIRST_LOOK = 5  # seeds; each later look has twice as many
_SHARES = (0.1, 0.25, 0.25, 0.25)  # the later looks each get half of what is left


def looks(most: int) -> Iterator[int]:
    """How many seeds there are at each."""
    seeds = FIRST_LOOK
    while seeds < most:
        yield seeds
        seeds *= 2
    yield most


def share_of_look(seeds: int) -> float:
    earlier = len(list(looks(seeds))) - 1
    if earlier < len(_SHARES):
        return _SHARES[earlier]
    return (1 - sum(_SHARES)) / 2 ** (earlier - len(_SHARES) + 1)
