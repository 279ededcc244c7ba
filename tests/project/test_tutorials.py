import re
import sys
from pathlib import Path

import pytest

from tests.project.pages import TUTORIALS, follow


@pytest.mark.models
@pytest.mark.parametrize("page", TUTORIALS, ids=lambda page: page.name)
def test_a_tutorial_works_as_typed(page, here):
    follow(page, Path(sys.executable).parent)
    for name in re.findall(r"`([\w/]+/[\w]+\.(?:html|pdf|tex))`", page.read_text()):
        assert any(here.rglob(name)), name
