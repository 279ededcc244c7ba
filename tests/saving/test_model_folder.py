"""A model's folder is whole or absent, and runs no code of its own."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import alsweep
from alsweep.saving.model_folder import ModelFolder
from tests.helpers import DOCUMENTS, ROOT, write

KILLED_BEFORE_THE_END = """
import os, signal, sys
from alsweep.cli.main import main
from alsweep.saving.model_folder import ModelFolder

ModelFolder.seal = lambda self: os.kill(os.getpid(), signal.SIGKILL)
main(sys.argv[1:])
"""


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_only_a_model_is_overwritten_and_only_when_asked(saved, cli):
    before = contents(saved)
    assert "--overwrite" in cli("save multirun/default -o model", status=2)
    assert contents(saved) == before

    cli(f"{DOCUMENTS} name=other encoding=hashing full_data=false")
    cli("save multirun/other -o model --overwrite")
    assert "`hashing`" in (saved / "README.md").read_text()

    notes = write("mine/notes.txt", "mine")
    for name in (notes, notes.parent, "."):
        assert "no saved model" in cli(f"save multirun/other -o {name} --overwrite", status=2)
    assert notes.read_text() == "mine"


@pytest.mark.slow
def test_a_killed_save_leaves_the_old_model_and_the_next_one_tidies_up(saved, cli, here):
    before, save = contents(saved), "save multirun/default -o model --overwrite"
    command = [sys.executable, "-c", KILLED_BEFORE_THE_END, *save.split()]
    done = subprocess.run(command, env=os.environ | {"PYTHONPATH": str(ROOT)})
    assert done.returncode == -signal.SIGKILL
    assert contents(saved) == before and list(here.glob(".model*"))
    cli(save)
    assert not list(here.glob(".model*"))


def test_any_damage_is_named(saved, here):
    files = [saved / "alsweep.json", *filter(Path.is_file, (saved / "model").rglob("*"))]
    assert len(files) >= 3
    for file in files:
        whole = file.read_bytes()
        for damaged in (whole[: len(whole) // 2], b"", None):
            file.unlink() if damaged is None else file.write_bytes(damaged)
            with pytest.raises(alsweep.InputError, match=f"damaged: .*{file.name}"):
                alsweep.load_model(saved)
        file.write_bytes(whole)

    write(saved / "README.md", "Our own words.")
    write(saved / "model" / ".DS_Store", "")
    assert len(alsweep.load_model(saved).predict(["fine"])) == 1

    write(saved / "alsweep.json", {"format": 2})
    for folder, complaint in (saved, "newer alsweep"), (here, "no saved"), ("nil", "not exist"):
        with pytest.raises(alsweep.InputError, match=complaint):
            alsweep.load_model(folder)


@pytest.mark.parametrize("name", ["os:mkdir", "alsweep.encodings.checkpoints:Path", "mine:Mine"])
def test_code_that_a_folder_names_is_neither_imported_nor_run(saved, cli, here, name):
    write(saved / "mine.py", "open('ran', 'w').close()")
    sys.path.insert(0, str(saved.absolute()))
    write(saved / "model/state.json", {"kind": "object", "class": name, "of": {"path": "ran"}})
    ModelFolder(saved).seal()
    write("texts.txt", "fine")
    assert "add --trust" in cli("predict model texts.txt", status=2)
    assert not Path("ran").exists()


@pytest.mark.slow
def test_a_transformers_own_ways_to_name_code_need_trust_too(cli, word_model):
    cli(f"{DOCUMENTS} full_data=false encoding=minilm encoding.model={word_model}")
    cli("save multirun/default -o clean")
    config = json.loads(Path(word_model, "config.json").read_text())
    for number, (name, content) in enumerate(
        [("config.json", config | {"auto_map": {"AutoModel": "a.B"}}), ("pytorch_model.bin", "")]
    ):
        folder = Path(shutil.copytree("clean", str(number)))
        write(folder / "model" / "checkpoint-1" / name, content)
        ModelFolder(folder).seal()
        with pytest.raises(alsweep.InputError, match=f"{name}.*trust=True"):
            alsweep.load_model(folder)
