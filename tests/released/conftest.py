import tarfile
from pathlib import Path

import pytest

from tests.released.make import HOME, moved


@pytest.fixture
def released(here):
    """Unpacks a release's working folder, with only the named sweeps, models and projects."""

    def unpack(commit, *wanted):
        with tarfile.open(Path(__file__).with_name(f"{commit}.tar.xz")) as archive:
            for member in filter(tarfile.TarInfo.isfile, archive):
                path = Path(member.name)
                if len(path.parts) < 3 or path.parts[0] not in KINDS or path.parts[1] in wanted:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(archive.extractfile(member).read())
        moved(here, HOME, str(here))

    return unpack


KINDS = ("stored", "unbroken", "models", "projects")
