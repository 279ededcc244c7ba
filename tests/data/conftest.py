import json

import pytest

from alsweep.data.file import File


@pytest.fixture
def save(tmp_path):
    """Write text, bytes, or a list of records as JSON Lines."""

    def write(name, content):
        if isinstance(content, list):
            content = "".join(json.dumps(record) + "\n" for record in content)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def load(save):
    """A saved file as a corpus with no drawn splits, so that items keep their order."""
    return lambda name, content, **settings: File(
        save(name, content), **{"dev": 0, "test": 0, **settings}
    ).load()
