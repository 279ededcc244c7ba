"""`hydra/launcher=submitit_local`."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from alsweep.storage.run_folder import RunFolder
from alsweep.study.launching.executor import executor_for
from alsweep.study.launching.local import Local
from alsweep.study.launching.monitor import monitoring
from alsweep.study.planning.plan import Plan


@dataclass(frozen=True)
class SubmititLocal(Local):
    """submitit's stand-in for a cluster. It would start all jobs at once, so it gets just one."""

    settings: Mapping[str, Any] | None = None

    def carry_out(self, plan: Plan, count: int) -> dict[RunFolder, str]:
        from alsweep.study.launching.jobs import Runs

        if plan.to_do:
            executor = executor_for(plan.options.folder, "local", self.settings or {})
            job = executor.submit(Runs([run.folder for run in plan.to_do], count, None))
            try:
                with monitoring(plan.to_do) as show:
                    while not job.done():
                        time.sleep(0.5)
                        show()
            finally:
                job.cancel()
        return {}
