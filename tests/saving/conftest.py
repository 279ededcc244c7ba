import pytest

from tests.helpers import DOCUMENTS


@pytest.fixture
def saved(cli, here):
    """The folder of a model for the demo's reviews, whose run is in multirun/default."""
    cli(f"{DOCUMENTS} full_data=false")
    cli("save multirun/default -o model")
    return here / "model"
