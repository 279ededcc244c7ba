"""Labels that people have changed, pointed out before a run goes on."""

import logging

from alsweep.core.wrappers import in_role
from alsweep.loop.journal import answers_in
from alsweep.oracles.base import AsksPeople
from alsweep.oracles.human.messages import change_lines
from alsweep.oracles.ledger import pool_keys
from alsweep.oracles.opinions import SKIP
from alsweep.study.planning.plan import PlannedRun
from alsweep.utils.wording import counted, listed

log = logging.getLogger(__name__)


def point_out_corrections(run: PlannedRun) -> None:
    """A run never changes the episodes that it has recorded, as a project does."""
    context = run.context
    if not (people := in_role(context.components.oracle, AsksPeople)):
        return
    corpus, keys = context.corpus, pool_keys(context.corpus)
    ledger = people.preview(corpus, context.folder)
    for line in change_lines(ledger.changes[len(people.ledger(context.folder).changes) :], corpus):
        log.warning(line)
    recorded = {
        keys[answer.query.item]: SKIP if answer.labels is None else answer.labels
        for answer in answers_in([] if run.fresh else run.folder.episodes(), corpus)
    }
    if outdated := [key for key, said in recorded.items() if ledger.answers.get(key, said) != said]:
        log.warning(
            "Warning: this run still learns from the old label of %s (%s). "
            "Add fresh=true once to take the new ones in; nobody is asked again.",
            counted(len(outdated), "item"),
            listed(outdated),
        )
