"""The named corpora: whose they are, where they can be had, and fetching them."""

import shutil
import tarfile
import tempfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from alsweep.utils.downloads import data_folder, fetch
from alsweep.utils.errors import InputError, one_line, suggest

CREDITS = {
    "aurc": "AURC, by Trautmann, Daxenberger, Stab, Schütze and Gurevych (2020): "
    "Fine-Grained Argument Unit Recognition and Classification.",
    "wnut17": "WNUT 2017 (CC BY 4.0), by Derczynski, Nichols, van Erp and Limsopatham (2017): "
    "Results of the WNUT2017 Shared Task on Novel and Emerging Entity Recognition.",
    "imdb": "IMDB reviews, by Maas, Daly, Pham, Huang, Ng and Potts (2011): "
    "Learning Word Vectors for Sentiment Analysis.",
    "review_polarity": "Review polarity 2.0, by Pang and Lee (2004): A Sentimental Education.",
    "sentence_polarity": "Sentence polarity 1.0, by Pang and Lee (2005): Seeing Stars.",
    "sraa": "SRAA (simulated/real aviation/auto Usenet posts), gathered by Andrew McCallum.",
    "hotel_reviews": "Hotel Reviews, by Datafiniti.",
    "movie_plots": "Wikipedia Movie Plots, by Wikipedia's authors, compiled by J. Robischon.",
    "trec": "TREC questions, by Li and Roth (2002): Learning Question Classifiers.",
    "ag_news": "AG News (non-commercial use only), gathered by Antonio Gulli and compiled by "
    "Zhang, Zhao and LeCun (2015): Character-level Convolutional Networks for Text Classification.",
    "banking77": "Banking77 (CC BY 4.0), by Casanueva, Temčinas, Gerz, Henderson and Vulić (2020): "
    "Efficient Intent Detection with Dual Sentence Encoders.",
    "goemotions": "GoEmotions (Apache 2.0), by Demszky, Movshovitz-Attias, Ko, Cowen, Nemade and "
    "Ravi (2020): GoEmotions: A Dataset of Fine-Grained Emotions.",
}


class Remote(NamedTuple):
    url: str
    checksum: str  # SHA-256
    size: str


_WNUT = (
    "https://raw.githubusercontent.com/leondz/emerging_entities_17/"
    "e52a2d2a71ac1a051ca2d532eef28653c5c02603"
)
_CORNELL = "https://www.cs.cornell.edu/people/pabo/movie-review-data"
_TREC = "https://cogcomp.seas.upenn.edu/Data/QA/QC"
_AG_NEWS = (
    "https://raw.githubusercontent.com/mhjabreel/CharCnn_Keras/"
    "555590db4219b1243abb1918effd6a7425a2d75f/data/ag_news_csv"
)
_BANKING = (
    "https://raw.githubusercontent.com/PolyAI-LDN/task-specific-datasets/"
    "57ec275d8078af65b7731c2a98be812d844a6d6b/banking_data"
)
_GOEMOTIONS = (
    "https://raw.githubusercontent.com/google-research/google-research/"
    "db336cdca06c1bed170c672c20f00a1559e6242b/goemotions/data"
)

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
    "trec": [
        Remote(
            f"{_TREC}/train_5500.label",
            "9e4c8bdcaffb96ed61041bd64b564183d52793a8e91d84fc3a8646885f466ec3",
            "0.3 MB",
        ),
        Remote(
            f"{_TREC}/TREC_10.label",
            "033f22c028c2bbba9ca682f68ffe204dc1aa6e1cf35dd6207f2d4ca67f0d0e8e",
            "23 kB",
        ),
    ],
    "ag_news": [
        Remote(
            f"{_AG_NEWS}/train.csv",
            "76a0a2d2f92b286371fe4d4044640910a04a803fdd2538e0f3f29a5c6f6b672e",
            "about 30 MB",
        ),
        Remote(
            f"{_AG_NEWS}/test.csv",
            "521465c2428ed7f02f8d6db6ffdd4b5447c1c701962353eb2c40d548c3c85699",
            "2 MB",
        ),
    ],
    "banking77": [
        Remote(
            f"{_BANKING}/train.csv",
            "b06e26ac675513959a63135f11b94ea7786ed02da65db93a5650d8838cbc664b",
            "0.8 MB",
        ),
        Remote(
            f"{_BANKING}/test.csv",
            "d12d6e3bc4c3103966ae786dc435913c0c563dfa328f5a3646d0e62cfeeb474d",
            "0.2 MB",
        ),
    ],
    "goemotions": [
        Remote(
            f"{_GOEMOTIONS}/train.tsv",
            "1c254a142be5c00e80d819b9ae1bbd36d94b2eeb8f4b1271846508d57e57d9c5",
            "about 4 MB",
        ),
        Remote(
            f"{_GOEMOTIONS}/dev.tsv",
            "575489c079c9de1097062a01738f998590d6b7ead66dd1c9fd1d2ba01fd8bc62",
            "0.4 MB",
        ),
        Remote(
            f"{_GOEMOTIONS}/test.tsv",
            "0587b2dd8b27b97352adbfc3fb083d46005c8946657fdc2b1ca8b1cc7f1f8be4",
            "0.4 MB",
        ),
        Remote(
            f"{_GOEMOTIONS}/emotions.txt",
            "45c3ef86782d2a4d7fedcd6d8c111aa0d0e94720689bd164fac94fefb4495a89",
            "1 kB",
        ),
    ],
}

# Why each of the other corpora is not fetched, then the steps to take.
STEPS = {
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
