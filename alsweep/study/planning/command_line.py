"""The command that repeats a study, as it is recorded with the runs."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from alsweep.composing.grid import Axes, as_overrides
from alsweep.composing.hydra_settings import GRID
from alsweep.utils.wording import seed_ranges

_OF_THIS_PLACE = ("fresh", "hydra", "hydra/launcher", "launcher", "output_dir", "tracking")


def command_line(command: Axes, config_dirs: Sequence[Path], config_name: str) -> str:
    """Without what only says where the runs go and who carries them out."""
    study = {
        key: values
        for key, values in command.items()
        if key.startswith(GRID) or key.partition(".")[0] not in _OF_THIS_PLACE
    }
    words = as_overrides(study)
    if all(isinstance(seed, int) for seed in study.get("seed", [None])):
        words[list(study).index("seed")] = f"seed={seed_ranges(study['seed'])}"
    words += [f"--config-dir={folder}" for folder in config_dirs]
    words += [f"--config-name={config_name}"] * (config_name != "config")
    return shlex.join(["alsweep", *words, "-m"])
