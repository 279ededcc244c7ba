"""Requests side by side, within a limit on their number and on what they may cost."""

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from threading import Event
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")


class Purchase(NamedTuple, Generic[T]):
    make: Callable[[], T]
    at_most: float  # its price is known only afterwards


def buy(
    purchases: Iterable[Purchase[T]],
    keep: Callable[[T], None],
    *,
    at_a_time: int,
    money_left: Callable[[], float],
    given_up: Event,
) -> bool:
    """Whether the money sufficed. Whatever goes wrong, all that is under way is still kept.

    A purchase begins only once the one before it is kept, so a kill loses `at_a_time` at most.
    """
    waiting = deque(purchases)
    under_way: dict[Future[T], float] = {}

    def can_begin() -> bool:
        return waiting[0].at_most + sum(under_way.values()) <= money_left() + 1e-12

    with ThreadPoolExecutor(at_a_time) as threads:
        try:
            while True:
                while waiting and len(under_way) < at_a_time and can_begin():
                    make, at_most = waiting.popleft()
                    under_way[threads.submit(make)] = at_most
                if not under_way:
                    return not waiting
                for done in wait(under_way, return_when=FIRST_COMPLETED).done:
                    del under_way[done]
                    keep(done.result())
        finally:
            given_up.set()
            for late in under_way:
                if not late.exception():
                    keep(late.result())
