"""The scores of a fit on the whole pool, which the runs of a sweep share where they can."""

import logging
from pathlib import Path

from alsweep.composing.frozen import Config
from alsweep.encodings.base import commits_of
from alsweep.loop.context import RunContext
from alsweep.storage.records import Scores
from alsweep.utils.files import digest, shared_json

log = logging.getLogger(__name__)


def full_data_key(config: Config) -> str:
    """The same for all runs with the same seed, corpus, learner and encoding."""
    identity, groups = config["identity"], ("learner", "encoding")
    settings = {
        key: value
        for key, value in identity["settings"].items()
        if key.partition(".")[0] in groups or key == "data.label_names"
    }
    components = [(identity["choices"][group], identity["code"][group]) for group in groups]
    return digest([identity["seed"], identity["corpus"], components, settings])[:12]


def full_data_scores(config: Config, context: RunContext) -> dict[str, Scores | None]:
    def fit_on_everything() -> dict[str, Scores | None]:
        log.info("Fitting on the whole pool.")
        return context.scores(context.fit(context.gold("pool")))

    # These decide the scores too, though they are not in a run's identity.
    commits = commits_of(context.components.pretrained_of_fit, context.hardware)
    suffix = "" if context.hardware.precision == "float32" else f"-{context.hardware.precision}"
    suffix += f"-{digest(commits)[:12]}" if commits else ""
    name = f"full-data-{full_data_key(config)}{suffix}.json"
    return shared_json(context.folder / "shared" / name, fit_on_everything)


def forget_full_data(sweep: Path, config: Config) -> None:
    for file in sweep.glob(f"shared/full-data-{full_data_key(config)}*.json"):
        file.unlink(missing_ok=True)
