import shutil

import pytest

from tests.channels.label_studio.studio import LEAD, LEGACY_TOKEN, SECOND, Annotator, Studio
from tests.project.playing import SMALL, write_texts


@pytest.fixture(scope="session")
def studio(tmp_path_factory):
    program = shutil.which("label-studio")
    assert program, "`make test-label-studio` installs Label Studio, and runs these tests"
    server = Studio(program, tmp_path_factory.mktemp("label-studio"))
    try:
        server.start()
        yield server
    finally:
        server.kill()


@pytest.fixture
def lead(studio, monkeypatch):
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", LEGACY_TOKEN)
    return Annotator(studio, LEAD)


@pytest.fixture(scope="session")
def second(studio):
    return Annotator(studio, SECOND, way_in="signup")


@pytest.fixture
def new(cli, studio, lead):
    """Starts the project p on these texts."""

    def start(texts, settings="", status=0):
        write_texts("texts.txt", texts)
        oracle = f"oracle=label_studio oracle.url={studio.url}"
        return cli(f"project new p data.path=texts.txt {SMALL} {oracle} {settings}", status)

    return start
