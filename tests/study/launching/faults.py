"""A strategy that misbehaves on cue. The cues are files, so that they are not in a run's id."""

import os
import signal
import time
from pathlib import Path

from alsweep.strategies.uncertainty import Margin
from tests.helpers import DOCUMENTS, write

COMMAND = f"{DOCUMENTS} strategy=on_cue budget.episodes=4"


def install():
    write("conf/strategy/on_cue.yaml", f"_target_: {__name__}.OnCue\n")


class OnCue:
    def select(self, pool, allowance, rng):
        if pool.episode == 2:
            if Path(f"raise-{pool.seed}").exists():
                raise ZeroDivisionError(f"planted in seed {pool.seed}")
            if Path(f"die-{pool.seed}").exists():
                os.kill(os.getpid(), signal.SIGKILL)
            if Path(f"hold-{pool.seed}").exists():
                Path(f"held-{pool.seed}").write_text(str(os.getpid()))
                while Path(f"hold-{pool.seed}").exists():
                    time.sleep(0.05)
        return Margin().select(pool, allowance, rng)
