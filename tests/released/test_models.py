"""Models that a release saved must predict what they did then."""

import json
from pathlib import Path

import pytest

from tests.released.make import MODELS


@pytest.mark.parametrize("name", MODELS)
def test_a_saved_model_predicts_as_it_did(name, released, cli):
    released("249f443", name)
    cli(f"predict models/{name} pool.txt --trust -o now.jsonl")
    now = list(map(json.loads, Path("now.jsonl").read_text().splitlines()))
    then = list(map(json.loads, Path(f"expected/models/{name}.jsonl").read_text().splitlines()))
    assert len(now) == len(then) == 30
    for new, old in zip(now, then, strict=True):
        assert new.get("tags", new.get("label")) == old.get("tags", old.get("label"))
        assert new["confidence"] == pytest.approx(old["confidence"], abs=1e-3)
