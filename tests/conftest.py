import os
import shlex
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from alsweep.cli.main import main
from alsweep.utils.hardware import limited_threads

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def isolated_environment(tmp_path_factory):
    """Tests never touch the user's cache or tracking server, and each keeps to one core."""
    with pytest.MonkeyPatch.context() as patch, limited_threads(1):
        patch.setenv("ALSWEEP_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        yield


@pytest.fixture(scope="session")
def corpora():
    """The folder of the real corpora, for tests marked `corpora`."""
    folder = os.environ.get("ALSWEEP_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set ALSWEEP_DATA to the folder of the real corpora")
    return Path(folder).resolve()


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working folder. Modules imported from it are forgotten afterwards."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield tmp_path
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]


@pytest.fixture
def cli(here, capsys):
    """Runs a command line, checks its exit status, and gives all that it printed."""

    def run(arguments, status=0):
        got = main(shlex.split(arguments))
        printed = capsys.readouterr()
        assert got == status, printed.out + printed.err
        assert "Traceback" not in printed.err
        return printed.out + printed.err

    return run
