"""Getting a named corpus from its makers."""

import shutil
import tarfile
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from alsweep.data.credits import CREDITS
from alsweep.utils.downloads import data_folder, fetch
from alsweep.utils.errors import InputError, one_line, suggest


@dataclass(frozen=True)
class Remote:
    url: str
    checksum: str  # SHA-256
    size: str


_WNUT = (
    "https://raw.githubusercontent.com/leondz/emerging_entities_17/"
    "e52a2d2a71ac1a051ca2d532eef28653c5c02603"
)
_CORNELL = "https://www.cs.cornell.edu/people/pabo/movie-review-data"

REMOTES: dict[str, Sequence[Remote]] = {
    "wnut17": [
        Remote(
            f"{_WNUT}/wnut17train.conll",
            "731820e13f71af324c6b55a1575ec2ce59fbaa2a0806f8f0400b98d56cd6a7a5",
            "0.5 MB",
        ),
        Remote(
            f"{_WNUT}/emerging.dev.conll",
            "e053b752b8155113ca66e7db08af5f2f5f43ab993694e4774f1ec5bad42312d8",
            "0.1 MB",
        ),
        Remote(
            f"{_WNUT}/emerging.test.annotated",
            "2aa79b764e56ec9264a1b30fdd9b70195bd00ff400b62edd8f399d5f13c178f0",
            "0.2 MB",
        ),
    ],
    "imdb": [
        Remote(
            "https://ai.stanford.edu/~amaas/data/sentiment/aclImdb_v1.tar.gz",
            "c40f74a18d3b61f90feba1e17730e0d38e8b97c05fde7008942e91923d1658fe",
            "84 MB",
        )
    ],
    "review_polarity": [
        Remote(
            f"{_CORNELL}/review_polarity.tar.gz",
            "fc0dccc2671af5db3c5d8f81f77a1ebfec953ecdd422334062df61ede36b2179",
            "3 MB",
        )
    ],
    "sentence_polarity": [
        Remote(
            f"{_CORNELL}/rt-polaritydata.tar.gz",
            "a05befe52aafda71d458d188a1c54506a998b1308613ba76bbda2e5029409ce9",
            "0.5 MB",
        )
    ],
}

# Why each of the other corpora is not fetched, then the steps to take.
_STEPS = {
    "aurc": [
        "Its makers publish labels without text, which their script rebuilds from Common Crawl.",
        "git clone https://github.com/trtm/AURC && cd AURC",
        "In an environment of its own: pip install -r requirements.txt && sh download.sh",
        "Copy AURC_DATA.tsv, its sentence column filled, and AURC_DOMAIN_SPLITS.tsv to {folder}",
    ],
    "sraa": [
        "No checksum is known for its archive, so alsweep could not verify a download.",
        "Download https://people.cs.umass.edu/~mccallum/data/sraa.tar.gz",
        "Unpack it in {folder}",
    ],
    "hotel_reviews": [
        "Kaggle asks you to sign in.",
        "Download https://www.kaggle.com/datasets/datafiniti/hotel-reviews",
        "Unpack Datafiniti_Hotel_Reviews.csv to {folder}",
    ],
    "movie_plots": [
        "Kaggle asks you to sign in.",
        "Download https://www.kaggle.com/datasets/jrobischon/wikipedia-movie-plots",
        "Unpack wiki_movie_plots_deduped.csv to {folder}",
    ],
}


def download_corpus(name: str) -> list[str]:
    """Fetch a corpus, or say how to. Returns the lines to print."""
    if name in ("demo", "demo_documents"):
        return [f"{name} comes with alsweep; there is nothing to download."]
    corpus = "aurc" if name == "aurc_cross" else name
    if corpus not in CREDITS:
        raise InputError(f"There is no corpus called '{name}'. {suggest(name, CREDITS)}")
    folder = data_folder() / corpus
    citation = f"Please cite: {CREDITS[corpus]}"
    if corpus in _STEPS:
        reason, *steps = (line.format(folder=folder) for line in _STEPS[corpus])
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
    try:
        with tarfile.open(archive) as tar:
            tar.extractall(folder, filter="data")  # refuses devices, and whatever leads outside
    except (tarfile.TarError, EOFError) as error:
        raise InputError(f"{archive} cannot be unpacked safely: {one_line(error)}.") from error
