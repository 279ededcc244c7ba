"""Workers for quick tests, forked from one process that has imported the heavy libraries.

A sweep's worker otherwise spends two seconds on imports, and hundreds of tests run a sweep.
"""

import os
from multiprocessing.context import ForkServerContext, ForkServerProcess

HEAVY = [
    "alsweep.study.launching.jobs",
    "hydra.core.utils",
    "scipy.optimize",
    "scipy.stats",
    "sklearn.feature_extraction.text",
    "sklearn.linear_model",
    "torch",
]


class WarmProcess(ForkServerProcess):
    """It has the environment of the test, as a spawned process would."""

    def start(self):
        self.environment = dict(os.environ)
        super().start()

    def run(self):
        os.environ.clear()
        os.environ.update(self.environment)
        os.fsync = lambda file: None  # as in the test's own process
        super().run()


class WarmWorkers(ForkServerContext):
    Process = WarmProcess

    def __init__(self):
        self.set_forkserver_preload(HEAVY)
