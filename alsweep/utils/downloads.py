"""Files from other people's servers, and the folder where they are kept."""

import logging
import os
from pathlib import Path

from platformdirs import user_data_path

from alsweep.utils.errors import InputError, one_line
from alsweep.utils.progress_bar import progress

log = logging.getLogger(__name__)


def data_folder() -> Path:
    return Path(os.environ.get("ALSWEEP_DATA") or user_data_path("alsweep")).expanduser()


def fetch(url: str, destination: Path, *, checksum: str | None, size: str) -> Path:
    """Download unless the file is there. It appears under its name only once whole and checked.

    `checksum` is a SHA-256 in hexadecimal, or `algorithm:hex`. `size` is shown, as in "80 MB".
    """
    import pooch

    def download(url: str, scratch: str, _: object) -> None:
        log.info("Downloading %s (%s) to %s", url, size, destination)
        with progress(destination.name, total=1) as bar:  # pooch sets the real total
            pooch.HTTPDownloader(progressbar=bar, chunk_size=1 << 16)(url, scratch, None)

    pooch.get_logger().setLevel(logging.ERROR)  # it would say the same in its own format
    try:
        pooch.retrieve(url, checksum, destination.name, destination.parent, downloader=download)
    except OSError as error:
        raise InputError(
            f"Could not download {url} ({one_line(error)}). Check the connection and the free "
            f"disk space, or fetch the file elsewhere and save it as {destination}."
        ) from error
    except ValueError as error:
        raise InputError(
            f"{url} does not have the checksum {checksum}, so nothing was kept. Try again; "
            "if it fails again, the file has changed on the server."
        ) from error
    return destination
