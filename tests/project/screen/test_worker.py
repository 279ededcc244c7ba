"""The whole command, with the process that learns."""

import io
import os
import signal
import zipfile
from pathlib import Path

import pytest

import alsweep
from tests.helpers import write
from tests.project.playing import (
    LABELS,
    answer,
    documents,
    history,
    rows_of,
    write_texts,
)
from tests.project.screen.serving import Command, until

pytestmark = pytest.mark.slow

TRUTH = documents(400)
HELD_UP = """
import time
from pathlib import Path

from alsweep.encodings.hashing import Hashing


class HeldUp(Hashing):
    def rows(self, *arguments):
        while not Path("go").exists():
            time.sleep(0.05)
        if Path("go").read_text():
            raise OSError("no disk")
        return super().rows(*arguments)
"""


def is_running(process):
    status = Path(f"/proc/{process}/status")
    try:
        return "zombie" not in status.read_text()
    except OSError:
        return False


def test_the_model_learns_beside_the_screen_and_everything_can_be_taken_away(here, cli):
    write_texts("texts.txt", TRUTH)
    with Command(f"texts.txt {LABELS} budget.batch=16") as command:
        owner = command.owner
        owner.wait_for_model()
        assert "no labels yet" in owner("export/model", status=400)["error"]
        owner("settings", {"suggestions": True})
        owner.label(TRUTH, 130)
        assert "of 100 new texts" in until(lambda: owner("state")["estimate"])
        until(lambda: (here / "texts-project/status.html").exists())
        items = until(lambda: [i for i in owner.label(TRUTH, 10) if "suggestion" in i])
        assert all(item["suggestion"] in ("food", "sport") for item in items)
        assert {entry.draw for entry in history("texts-project")} == {"random", "strategy"}
        assert not (here / "texts-project/labels").exists()

        cli("project next texts-project")
        answer("texts-project", TRUTH)
        cli("project next texts-project")
        assert sum(entry.channel == "file" for entry in history("texts-project")) == 16
        for by in ("words", "text"):
            assert "soup" in owner("search", {"by": by, "what": "soup"})["items"][0]["text"]
        assert owner("search", {"by": "item", "what": items[0]["id"]})["items"]
        assert "not a label" in owner("search", {"by": "label", "what": "x"}, status=400)["error"]

        for what, count in [("labelled", owner("state")["labelled"]), ("all", 400)]:
            (here / "rows.csv").write_bytes(owner.send(f"export/{what}").content)
            assert len(rows := rows_of("rows.csv")) == count
            assert sum(row["label"] == TRUTH[row["text"]] for row in rows) > 0.95 * count
        zipfile.ZipFile(io.BytesIO(owner.send("export/model").content)).extractall()
        predicted = alsweep.load_model("model").predict(["goal match", "soup rice"])
        assert list(predicted.label) == ["sport", "food"]
        command.process.send_signal(signal.SIGINT)
        assert command.process.wait(60) == 0


def test_people_go_on_while_the_texts_are_encoded_or_the_model_fails_or_dies(here):
    write_texts("texts.txt", TRUTH)
    write("held_up.py", HELD_UP)
    write("conf/encoding/held_up.yaml", "_target_: held_up.HeldUp\n")
    with Command("texts.txt data.labels=[food,sport] encoding=held_up") as command:
        owner = command.owner

        def is_at(stage):
            return owner("state")["activity"]["stage"] == stage

        until(lambda: is_at("encoding"))
        assert len(owner.label(TRUTH, 40)) == 40
        assert owner("search", {"by": "words", "what": "soup"})["items"]
        assert "encoded" in owner("search", {"by": "text", "what": "soup"}, status=400)["error"]
        write("go", "fail")
        until(lambda: is_at("trouble"))
        assert "no disk" in owner("state")["activity"]["message"] and "no disk" in command.log
        assert len(owner.label(TRUTH, 5)) == 5
        write("go", "")
        for child in command.children:
            if "spawn_main" in Path(f"/proc/{child}/cmdline").read_text():
                os.kill(child, signal.SIGKILL)
        assert "of 100 new texts" in until(lambda: owner("state")["estimate"])
        children = command.children
        command.kill()
        until(lambda: not any(map(is_running, children)))
        assert children and len(history("texts-project")) == 45
