import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def isolated_environment(tmp_path_factory):
    """Tests never touch the user's cache or tracking server."""
    with pytest.MonkeyPatch.context() as patch:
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
