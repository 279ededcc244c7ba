"""Which of a project's labels a score can rest on."""

from collections.abc import Sequence

import numpy as np

from alsweep.core.query import Answer
from alsweep.core.wrappers import in_role
from alsweep.loop.context import RunContext
from alsweep.strategies.audit import Audit, lots
from alsweep.strategies.base import Strategy
from alsweep.strategies.random import Random
from alsweep.utils.arrays import Floats, Ints


def random_sample(context: RunContext, answers: Sequence[Answer]) -> set[int]:
    """The items that people labelled and that chance alone has picked."""
    by_people = [answer for answer in answers if not answer.is_model_labelled]
    labelled = {answer.query.item for answer in by_people}
    missing = context.corpus.sizes["pool"] - len(labelled)
    # So few move an accuracy by at most half of its largest standard error, which is 0.5 / √n.
    if missing <= 0.25 * len(labelled) ** 0.5:
        return labelled
    bought = [answer for answer in by_people if answer.query.cost]
    drawn = _lots(context)
    audited = [drawn[a.query.item] for a in bought if context.is_audit[a.query.item]]
    # Labels that came with the text count as far as the draw would have reached them.
    still_open = np.delete(drawn, list(labelled))
    reach = max([still_open.min(), *audited])
    sample = {item for item in labelled if drawn[item] <= reach}
    if len(by_people) == len(answers):  # otherwise a model chose which items people saw
        first, later = context.components.warm_start, context.components.strategy
        sample |= {a.query.item for a in bought if _draws_blindly(later if a.episode else first)}
    return sample


def lags_behind(context: RunContext, answers: Sequence[Answer]) -> bool:
    """Whether the draw has passed the lots of texts that were added to the pool later."""
    drawn, asked = _lots(context), [answer.query.item for answer in answers]
    audited = [a.query.item for a in answers if a.query.cost and context.is_audit[a.query.item]]
    passed = np.delete(drawn, asked) < drawn[audited].max(initial=0)
    return bool(passed.sum() > 0.1 * len(audited))  # a few are passed over for their price


def next_to_be_drawn(context: RunContext, answers: Sequence[Answer], count: int) -> Ints:
    """Unlabelled items, those first that no strategy has been able to pick over."""
    ids = context.unasked(answers).ids
    return ids[np.argsort(_lots(context)[ids])[:count]]


def _lots(context: RunContext) -> Floats:
    return lots((item.id for item in context.corpus.splits["pool"]), context.components.seed)


def _draws_blindly(strategy: Strategy) -> bool:
    audit = in_role(strategy, Audit)
    return type(audit.inner if audit else strategy) is Random
