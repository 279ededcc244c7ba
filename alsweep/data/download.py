"""Getting a named corpus from its makers."""

import shutil
import tarfile
import tempfile
import zlib
from collections.abc import Sequence
from pathlib import Path

from alsweep.data.credits import CREDITS
from alsweep.data.remotes import REMOTES, STEPS, Remote
from alsweep.utils.downloads import data_folder, fetch
from alsweep.utils.errors import InputError, one_line, suggest


def download_corpus(name: str) -> list[str]:
    """Fetch a corpus, or say how to. Returns the lines to print."""
    if name in ("demo", "demo_documents"):
        return [f"{name} comes with alsweep; there is nothing to download."]
    corpus = "aurc" if name == "aurc_cross" else name
    if corpus not in CREDITS:
        raise InputError(f"There is no corpus called '{name}'. {suggest(name, CREDITS)}")
    folder = data_folder() / corpus
    citation = f"Please cite: {CREDITS[corpus]}"
    if corpus in STEPS:
        reason, *steps = (line.format(folder=folder) for line in STEPS[corpus])
        steps.append(f"Check it: alsweep data inspect data={name}")
        numbered = [f"  {number}. {step}" for number, step in enumerate(steps, 1)]
        return [f"{name} has to be fetched by hand. {reason}", *numbered, citation]
    if folder.is_dir() and any(folder.iterdir()):
        return [f"{name} is already in {folder}. Delete that folder to fetch it again.", citation]
    try:
        _install(REMOTES[corpus], folder)
    except OSError as error:
        raise InputError(
            f"Could not write {folder} ({one_line(error)}). "
            "Free some space, or set ALSWEEP_DATA to another folder."
        ) from error
    return [f"{name} is now in {folder}. Use it with data={name}.", citation]


def _install(remotes: Sequence[Remote], folder: Path) -> None:
    """The folder appears whole or not at all. Checked downloads are kept until it does."""
    downloads = folder.parent / "downloads" / folder.name
    files = [
        fetch(r.url, downloads / r.url.rpartition("/")[2], checksum=r.checksum, size=r.size)
        for r in remotes
    ]
    with tempfile.TemporaryDirectory(dir=downloads) as scratch:
        unpacked = Path(scratch) / folder.name
        unpacked.mkdir()
        for file in files:
            if file.name.endswith(".tar.gz"):
                _unpack(file, unpacked)
            else:
                shutil.copyfile(file, unpacked / file.name)
        unpacked.replace(folder)
    shutil.rmtree(downloads)


def _unpack(archive: Path, folder: Path) -> None:
    """Plain files only, and without tarfile's `filter=`, which Python 3.11.2 lacks."""
    try:
        with tarfile.open(archive) as tar:
            for member in tar:
                target = folder / member.name
                inside = target.resolve().is_relative_to(folder.resolve())
                if not inside or not (member.isfile() or member.isdir()):
                    raise tarfile.TarError(f"{member.name} is not a plain file inside its folder")
                if content := tar.extractfile(member):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    with target.open("wb") as file:
                        shutil.copyfileobj(content, file)
    except (tarfile.TarError, EOFError, zlib.error) as error:
        raise InputError(f"{archive} cannot be unpacked safely: {one_line(error)}.") from error
