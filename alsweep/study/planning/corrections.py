"""Labels that people have changed, pointed out before a run goes on."""

import logging

from alsweep.core.wrappers import in_role
from alsweep.loop.journal import answers_in
from alsweep.oracles.human import Human
from alsweep.study.planning.plan import PlannedRun
from alsweep.utils.wording import counted, listed

log = logging.getLogger(__name__)


def point_out_corrections(run: PlannedRun) -> None:
    """A run never changes the episodes that it has recorded. A faulty answer is refused here,
    before any model is loaded.
    """
    context = run.context
    if not (people := in_role(context.components.oracle, Human)):
        return
    corpus, latest = context.corpus, people.latest_labels(context.corpus, context.folder)
    outdated = [
        corpus.items[answer.query.item].id
        for answer in answers_in([] if run.fresh else run.folder.episodes(), corpus)
        if latest.get(answer.query.item, answer.labels) != answer.labels
    ]
    if outdated:
        log.warning(
            "Warning: this run still learns from the old label of %s (%s). "
            "Add fresh=true once to take the new ones in; nobody is asked again.",
            counted(len(outdated), "item"),
            listed(outdated),
        )
