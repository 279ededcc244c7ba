"""What a bundle says of itself: `bundle.json` for alsweep, and `README.md` for its reader."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from alsweep.utils.errors import InputError
from alsweep.utils.files import read_json
from alsweep.utils.wording import counted

FORMAT = 1
MANIFEST, README, REQUIREMENTS, RESULTS = "bundle.json", "README.md", "requirements.txt", "results"


@dataclass(frozen=True)
class InputFile:
    """A file or folder that the runs read."""

    settings: tuple[str, ...]  # that name it, such as data.path
    place: str  # where it is, or belongs, in the bundle
    sha256: str | None  # None for what a checksum would not describe, or might give away
    is_packed: bool

    @property
    def is_corpus(self) -> bool:
        return any(setting.startswith("data.") for setting in self.settings)


@dataclass(frozen=True)
class Manifest:
    sweep: str  # its folder's name under `results`
    command: str
    runs: list[str]  # the ids of those that the command repeats
    not_repeated: dict[str, str]  # the other runs' ids, each with the reason
    corpora: dict[str, str]  # the option of `data`, by the fingerprint of what was read
    inputs: list[InputFile]
    libraries: dict[str, list[str]]  # with Python and alsweep; every version that a run had
    format: int = FORMAT

    @classmethod
    def here(cls) -> "Manifest":
        """The manifest of the bundle that is the working folder."""
        if not Path(MANIFEST).is_file():
            raise InputError(
                f"There is no {MANIFEST} here. Unpack the bundle, and give this command inside it."
            )
        match stored := read_json(Path(MANIFEST)):
            case {"format": int(format)} if format > FORMAT:
                raise InputError("This bundle was made by a newer alsweep. Upgrade to repeat it.")
        try:
            return TypeAdapter(cls).validate_python(stored)
        except ValidationError:
            raise InputError(f"{MANIFEST} is damaged. Unpack the bundle again.") from None

    @property
    def results(self) -> Path:
        return Path(RESULTS, self.sweep)

    def as_json(self) -> str:
        return TypeAdapter(type(self)).dump_json(self, indent=2).decode() + "\n"

    def requirements(self) -> str:
        """Without alsweep: on a public index, that name may be anybody's. Nor with a build's tag,
        such as +cpu, which no index but its maker's knows.
        """
        return "".join(
            f"{name}=={versions[0].partition('+')[0]}\n"
            for name, versions in self.libraries.items()
            if name not in ("python", "alsweep")
        )

    def reasons(self) -> Iterator[str]:
        """A sentence for each reason why some runs cannot be repeated."""
        for reason in dict.fromkeys(self.not_repeated.values()):
            ids = [id for id, own in self.not_repeated.items() if own == reason]
            yield f"{counted(len(ids), 'run')}, such as {ids[0]}, cannot be repeated: {reason}"


def readme(manifest: Manifest, modules: Sequence[str], commands: Sequence[str]) -> str:
    results = shlex.quote(manifest.results.as_posix())
    made_with = {name: " or ".join(each) for name, each in manifest.libraries.items()}
    python = f" on Python {made_with['python']}" if "python" in made_with else ""
    code = f"It runs the author's code, so read that first: {', '.join(modules)}."
    paragraphs = [
        f"# The study {manifest.sweep}",
        f"`{results}` holds {counted(len(manifest.runs) + len(manifest.not_repeated), 'run')} of "
        f"alsweep {made_with['alsweep']}{python}. `alsweep report {results}` makes their tables "
        "and figures, and needs no corpus.",
        "## To repeat it",
        f"Install alsweep, and for the same libraries `pip install -r {REQUIREMENTS}`.",
        *(
            f"Put your copy of `{each.place}` in this folder under that name, or add "
            f"`{each.settings[0]}=PATH` to the command."
            + (f" Its SHA-256 is `{each.sha256}`." if each.sha256 else "")
            for each in manifest.inputs
            if not each.is_packed
        ),
        "Then give this command in this folder. It checks the corpus and the libraries, makes the "
        "runs again, and compares them with the author's." + (f" {code}" if modules else ""),
        f"```sh\n{manifest.command}\n```",
        *manifest.reasons(),
    ]
    if commands:
        paragraphs += ["## How it was made", "\n".join(f"    {line}" for line in commands)]
    return "\n\n".join(paragraphs) + "\n"
