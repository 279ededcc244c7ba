"""The real Dockerfile is built, and used as docs/docker.md says. See buildah.py for how."""

import os
import re
import shlex
import shutil
import signal
import subprocess
from contextlib import contextmanager

import pytest
import requests

from tests.helpers import ROOT, outcomes, wait_for
from tests.launchers.cluster import free_ports
from tests.project.playing import SMALL, documents, write_texts
from tests.project.screen.serving import Client
from tests.repository.buildah import Image

pytestmark = pytest.mark.image

OWN, STRANGER = 1000, 4321  # the image's user, and one with neither a name nor a home in it


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    folder = tmp_path_factory.mktemp("image")
    try:
        (image := Image(folder)).build()
        yield image
    finally:
        shutil.rmtree(folder)


def run(image, words, **options):
    done = subprocess.run(image.command(shlex.split(words), **options), capture_output=True)
    printed = (done.stdout + done.stderr).decode()
    assert done.returncode == 0, printed
    assert not re.search("Traceback|WARNING|\\wWarning|Permission|not up to date", printed), printed
    return printed


def test_its_own_user_runs_a_sweep_and_writes_a_report(image, here):
    assert "commands" in run(image, "")
    assert run(image, "-c 'touch file && id -u'", entrypoint="sh").strip() == str(OWN)
    os.chown(here, OWN, OWN)
    sweep = "strategy=random,atlas learner=bilstm_cnn_crf -m seed=0-1 launcher.workers=1"
    sweep += " encoding=hashing learner.max_epochs=1 budget.episodes=2 full_data=false"
    assert "4 finished" in run(image, sweep, work=here)
    assert "report/index.html" in run(image, "report", work=here)
    assert len(outcomes("multirun/default")) == 4
    for name in ("mlflow.db", "default/report/index.html", "default/report/figures/curves.pdf"):
        assert (here / "multirun" / name).stat().st_uid == OWN


def test_any_other_user_tunes_a_transformer_and_saves_it(image, here, word_model):
    shutil.copytree(word_model, "bert")
    for path in (here, *here.rglob("*")):
        os.chown(path, STRANGER, STRANGER)
    as_them = {"work": here, "user": STRANGER}
    tuning = "data=demo_documents learner=finetune learner.model=bert learner.max_steps=2"
    assert "1 finished" in run(image, f"{tuning} budget.episodes=1 full_data=false", **as_them)
    run(image, "save multirun/default -o model", **as_them)
    assert (here / "model/alsweep.json").stat().st_uid == STRANGER


@contextmanager
def serving(command, log):
    with log.open("w") as file:
        process = subprocess.Popen(command, stdout=file, stderr=file, start_new_session=True)
    try:
        wait_for(lambda: "token=" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        yield Client(re.search(r"http://\S+", log.read_text())[0], "a1")
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGTERM)
        process.wait()


@pytest.mark.parametrize("user", [None, STRANGER])
def test_it_serves_the_screen_and_keeps_the_answers(image, here, user):
    truth, (port,), as_them = documents(20), free_ports(1), {"work": here, "user": user}
    write_texts("texts.txt", truth)
    os.chown(here, user or OWN, user or OWN)
    run(image, f"project new reviews data.path=texts.txt {SMALL}", **as_them)
    documented = re.search(r"alsweep (label .*)", (ROOT / "docs/docker.md").read_text())[1]
    words = documented.replace("8000", str(port)).replace("reviews.csv", "reviews").split()
    with serving(image.command(words, **as_them), here / "log") as client:
        assert client.origin == f"http://127.0.0.1:{port}"
        page = requests.get(client.link, timeout=60).text
        script = re.search(r'src="/?(static/.*?)"', page)[1]
        assert requests.get(f"{client.origin}/{script}", timeout=60).ok
        assert requests.get(f"{client.origin}/api/next", timeout=60).status_code == 401
        labelled = client.label(truth, 3)
    exported = run(image, "export reviews", **as_them)
    assert len(labelled) == 3 and all(item["text"] in exported for item in labelled)
    with pytest.raises(requests.ConnectionError):
        requests.get(client.link, timeout=60)
