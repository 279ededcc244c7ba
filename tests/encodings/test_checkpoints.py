import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest

import alsweep
from alsweep.core.texts import Texts
from alsweep.encodings.base import encoded
from alsweep.encodings.checkpoints import Checkpoint
from alsweep.encodings.sentence import SentenceModel
from alsweep.encodings.transformer import Transformer
from alsweep.utils.errors import InputError
from alsweep.utils.hardware import Hardware
from alsweep.warm_starts import cluster_map

NAME, OLD, NEW = "owner/model", "a" * 40, "b" * 40
TEXTS = Texts(("ab cd", "ef"))
RUN = {
    "data": "demo_documents",
    "encoding": "minilm",
    "encoding.model": NAME,
    "encoding.layers": [0],
}
RUN |= {"tracking.enabled": False, "full_data": False, "budget.episodes": 1}
CLUSTERED = {"warm_start": "dbscan", "warm_start.embedding": "encoding"}


@pytest.fixture
def main_branch(tmp_path, monkeypatch, save_model, empty_cache):
    """Hugging Face's cache with two commits of a model, and no network. Gives the file for main."""
    from huggingface_hub import constants

    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    model = tmp_path / "hub" / "models--owner--model"
    for seed, commit in enumerate([OLD, NEW]):
        save_model(folder=model / "snapshots" / commit, seed=seed)
    (model / "refs").mkdir()
    (model / "refs" / "v1").write_text(OLD)
    (model / "refs" / "main").write_text(OLD)
    return model / "refs" / "main"


def test_commits_are_kept_apart_in_the_cache(main_branch):
    def rows(revision=None):
        return encoded(Transformer(NAME, revision), TEXTS, TEXTS, Hardware())

    old = rows()
    main_branch.write_text(NEW)
    assert not np.allclose(rows(), old)
    np.testing.assert_array_equal(rows(NEW), rows())
    np.testing.assert_array_equal(rows(OLD), old)
    np.testing.assert_array_equal(rows("v1"), old)


def test_a_resumed_run_keeps_the_commit_that_it_began_with(main_branch, here):
    def run(name, episodes):
        results = alsweep.run(RUN | {"budget.episodes": episodes}, name=name)
        (file,) = Path("multirun", name).rglob("summary.json")
        commits = json.loads(file.read_text())["model_commits"]
        return results.run[0], commits, results.test_f1.tolist()

    unbroken = run("unbroken", 3)
    run("resumed", 1)
    main_branch.write_text(NEW)
    assert run("resumed", 3) == unbroken and unbroken[1] == {NAME: OLD}
    run_id, commits, scores = run("later", 3)
    assert run_id == unbroken[0] and commits == {NAME: NEW} and scores != unbroken[2]


def test_a_run_is_not_held_to_the_full_data_score_of_another_commit(main_branch, here):
    def full_data(name, strategy):
        results = alsweep.run(RUN | {"full_data": True, "strategy": strategy}, name=name)
        (file,) = Path("multirun", name).glob(f"**/{results.run[0]}/summary.json")
        return json.loads(file.read_text())["full_data"]

    old = full_data("both", "random")
    main_branch.write_text(NEW)
    assert full_data("both", "margin") == full_data("new", "margin") != old


def test_a_run_does_not_take_the_clusters_of_another_commit(main_branch, here, monkeypatch):
    monkeypatch.setattr(cluster_map, "project", lambda vectors: vectors[:, :2])

    def points(name, seed):
        results = alsweep.run(RUN | CLUSTERED | {"seed": seed}, name=name)
        (file,) = Path("multirun", name).glob(f"**/{results.run[0]}/summary.json")
        clusters = Path("multirun", name, json.loads(file.read_text())["clusters"])
        return json.loads(clusters.read_text())["points"]

    old = points("both", 0)
    main_branch.write_text(NEW)
    assert points("both", 1) == points("new", 1) != old


@pytest.mark.slow
def test_cached_vectors_need_no_torch_and_still_get_the_warning(main_branch, here):
    alsweep.run(RUN)
    again = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "alsweep", "name=again"]
        + [f"{key}={value}" for key, value in RUN.items()],
        env=os.environ | {"PYTHONPATH": str(Path(alsweep.__file__).parents[1])},
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in again.stderr.splitlines()}
    assert "numpy" in imported and not imported & {"torch", "transformers"}
    assert "recipe=multilingual" in again.stdout + again.stderr


@pytest.mark.parametrize("revision", ["v2", "c" * 40])
def test_a_revision_that_cannot_be_had_is_named(main_branch, revision):
    with pytest.raises(InputError, match=f"'{NAME}' at revision {revision}"):
        Transformer(NAME, revision).encode(TEXTS, TEXTS, "cpu")


@pytest.fixture
def hub(main_branch, monkeypatch):
    """A stand-in for the hub on loopback. Its `status` and `code` are its answer to everything."""
    from huggingface_hub import constants

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            server.requests += 1
            if server.status:  # or else the connection is dropped
                self.send_response(server.status)
                self.send_header("X-Error-Code", server.code)
                self.end_headers()

        do_GET = do_HEAD

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.status, url = 0, None, f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("name", ["owner/absent", NAME])
@pytest.mark.parametrize("kind", [Transformer, SentenceModel])
def test_without_a_network_one_try_leads_to_what_needs_no_download(hub, main_branch, name, kind):
    next(main_branch.parents[1].glob(f"snapshots/{OLD}/*.safetensors")).unlink()
    with pytest.raises(InputError, match=r"cannot be reached.*\n.*recipe=paper.*encoding=hashing"):
        kind(name).encode(TEXTS, TEXTS, "cpu")
    assert hub.requests == 1


def test_a_model_that_is_here_asks_the_hub_nothing(hub):
    assert Transformer(NAME).encode(TEXTS, TEXTS, "cpu").shape == (2, 8) and not hub.requests


def test_a_sentence_models_pooling_is_not_guessed_offline(main_branch):
    with pytest.raises(InputError, match="HF_HUB_OFFLINE is set"):
        SentenceModel(NAME).encode(TEXTS, TEXTS, "cpu")


@pytest.mark.parametrize("name", ["owner/absent", NAME])
@pytest.mark.parametrize(
    ("code", "advice"), [("GatedRepo", "gated. Accept its terms"), ("RepoNotFound", "spelling")]
)
def test_a_gated_or_unknown_model_says_what_to_do(hub, main_branch, name, code, advice):
    next(main_branch.parents[1].glob(f"snapshots/{OLD}/*.safetensors")).unlink()
    hub.status, hub.code = 401, code
    with pytest.raises(InputError, match=f"{advice}.*hf auth login"):
        Transformer(name).encode(TEXTS, TEXTS, "cpu")


def test_a_folder_takes_no_revision(tiny_bert, cli):
    said = cli(f"encoding=minilm encoding.model={tiny_bert} encoding.model_revision=v1", status=2)
    assert "is a folder" in said


def test_a_model_without_its_tokenizer_is_refused(save_model):
    for file in (folder := Path(save_model())).glob("tokenizer*"):
        file.unlink()
    with pytest.raises(InputError, match="no tokenizer"):
        Transformer(str(folder)).encode(TEXTS, TEXTS, "cpu")


@pytest.mark.models
def test_a_first_use_fetches_all_it_needs_of_the_hubs_commit(tmp_path, monkeypatch, empty_cache):
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_url

    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    name = "sentence-transformers/all-MiniLM-L6-v2"
    assert Transformer(name).encode(TEXTS, TEXTS, "cpu").shape == (2, 384)
    lengths = np.linalg.norm(SentenceModel(name).encode(TEXTS, TEXTS, "cpu"), axis=1)
    np.testing.assert_allclose(lengths, 1, atol=1e-5)  # by its own last module
    commit = get_hf_file_metadata(hf_hub_url(name, "config.json")).commit_hash
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert Checkpoint.of(name).commit == commit
