"""Which results a command means: a folder, or the `name=` and `output_dir=` that made them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from alsweep.cli.output import shown
from alsweep.storage.run_folder import RunFolder, find_runs
from alsweep.utils.errors import InputError, suggest


@dataclass(frozen=True)
class Place:
    folder: Path | None
    settings: dict[str, str]

    @classmethod
    def of(cls, words: Sequence[str], keys: Sequence[str] = ("name", "output_dir")) -> "Place":
        folders = [Path(word) for word in words if "=" not in word or Path(word).exists()]
        settings = dict(word.split("=", 1) for word in words if Path(word) not in folders)
        if unknown := [key for key in settings if key not in keys]:
            raise InputError(
                f"This command has no setting {unknown[0]}. {suggest(unknown[0], keys)}"
            )
        if len(folders) > 1:
            raise InputError("Give one folder.")
        return cls(folders[0].expanduser() if folders else None, settings)

    @property
    def output_dir(self) -> Path:
        return Path(self.settings.get("output_dir", "multirun")).expanduser()

    def sweep(self) -> Path:
        sweep = self.folder or self.output_dir / self.settings.get("name", "default")
        if not find_runs(sweep):
            nearby = _sweeps_in(sweep) or _sweeps_in(sweep.parent) or _sweeps_in(self.output_dir)
            names = ", ".join(map(shown, nearby[:10]))
            advice = f"Name one of these: {names}." if nearby else "Name a sweep's folder."
            raise InputError(f"There are no runs in {shown(sweep)}. {advice}")
        return sweep

    def runs(self) -> list[RunFolder]:
        """The runs of the sweep that is named, or else of all sweeps in the folder."""
        sweeps = [] if "name" in self.settings else _sweeps_in(self.folder or self.output_dir)
        return [run for sweep in sweeps or [self.sweep()] for run in find_runs(sweep)]


def _sweeps_in(folder: Path) -> list[Path]:
    runs = folder.glob("*/*/config.yaml")
    return sorted({file.parents[1] for file in runs if (file.parent / "summary.json").exists()})
