import os
import shlex
import string
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from alsweep.cli.main import main
from alsweep.launchers import local
from alsweep.storage import database
from alsweep.testing.cases import LABELS
from alsweep.utils.hardware import limited_threads
from tests.warm_workers import WarmWorkers

LETTERS = string.ascii_lowercase + string.digits
PIECES = ["[CLS]", "[PAD]", "[UNK]", "[SEP]", "[MASK]", ":", *LETTERS, *(f"##{c}" for c in LETTERS)]

UNMARKED = {"parametrize", "usefixtures", "hypothesis", "filterwarnings", "skipif", "xdist_group"}

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def isolated_environment(tmp_path_factory):
    """Tests never touch the user's cache, trust or tracking server, and each keeps to one core."""
    with pytest.MonkeyPatch.context() as patch, limited_threads(1):
        patch.setenv("ALSWEEP_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        yield


@pytest.fixture(autouse=True)
def in_a_hurry(request, monkeypatch):
    """Quick tests have warm workers and do not wait for the disk. Marked ones run as users do."""
    if {mark.name for mark in request.node.iter_markers()} <= UNMARKED:
        monkeypatch.setattr(local, "PROCESSES", WarmWorkers())
        monkeypatch.setattr(database, "SYNCHRONOUS", "OFF")
        monkeypatch.setattr(os, "fsync", lambda file: None)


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


@pytest.fixture(scope="session")
def save_model(tmp_path_factory):
    """Saves a random model of three layers that spells words out, with a window of 24 pieces."""

    def save(family="bert", folder=None, seed=0, words=(), **settings):
        import torch
        from transformers import AutoConfig, AutoModel, BertTokenizer

        folder, pieces = folder or tmp_path_factory.mktemp(family), [*PIECES, *words]
        vocabulary = {piece: n for n, piece in enumerate(pieces)}
        BertTokenizer(vocab=vocabulary, model_max_length=24).save_pretrained(folder)
        sizes = {"hidden_size": 8, "num_hidden_layers": 3, "num_attention_heads": 2}
        sizes |= {"intermediate_size": 16, "hidden_dim": 16, "max_position_embeddings": 26}
        config = AutoConfig.for_model(
            family, vocab_size=len(pieces), pad_token_id=1, **sizes | settings
        )
        torch.manual_seed(seed)
        model = AutoModel.from_config(config)
        for parameter in model.parameters():  # new biases are zero, which would hide a lost one
            parameter.data += 0.3 * torch.randn_like(parameter)
        model.save_pretrained(folder)
        return str(folder)

    return save


@pytest.fixture(scope="session")
def word_model(save_model):
    """A random model of one layer, which knows the words of `planted_corpus` and can learn it."""
    words = [f"{stem}{number}" for stem in (*LABELS, "any") for number in range(6)]
    return save_model(words=words, hidden_size=32, num_hidden_layers=1)
