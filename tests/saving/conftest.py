import pytest

from alsweep.study.launching import on_cores
from alsweep.study.runs.execution import execute
from tests.helpers import DOCUMENTS


@pytest.fixture(autouse=True)
def runs_in_this_process(monkeypatch):
    """A worker for each of these small runs would spend most of its time on imports."""

    def carry_out(plan, count):
        for run in plan.to_do:
            execute(run.folder)
        return {}

    monkeypatch.setattr(on_cores, "carry_out", carry_out)


@pytest.fixture
def saved(cli, here):
    """The folder of a model for the demo's reviews, whose run is in multirun/default."""
    cli(f"{DOCUMENTS} full_data=false")
    cli("save multirun/default -o model")
    return here / "model"
