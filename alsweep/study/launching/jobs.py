"""What submitit pickles and a node calls. A job holds only paths: the rest is in frozen configs."""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass

from submitit.helpers import Checkpointable

from alsweep.storage.run_folder import RunFolder
from alsweep.study.launching.workers import run_in_workers
from alsweep.study.runs.execution import context_of
from alsweep.study.tracking.background import mirroring


@dataclass
class _Job(Checkpointable):
    """Queued again at its time limit. Nothing needs saving then: each episode already is."""

    runs: Sequence[RunFolder]

    def _enter_node(self) -> None:
        logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(message)s")
        logging.getLogger("alsweep").setLevel(logging.INFO)
        # The models were fetched before submitting; a node without a network would wait in vain.
        os.environ.setdefault("HF_HUB_OFFLINE", "1")


class SharedWork(_Job):
    def __call__(self) -> None:
        self._enter_node()
        for run in self.runs:
            context_of(run, run.config()).prepare()


@dataclass
class Runs(_Job):
    workers: int
    tracking_uri: str | None

    def __call__(self) -> None:
        self._enter_node()
        with mirroring(self.runs, self.tracking_uri):
            failures = run_in_workers(self.runs, self.workers)
        for run, cause in failures.items():
            logging.getLogger(__name__).error("%s failed: %s", run.id, cause)
