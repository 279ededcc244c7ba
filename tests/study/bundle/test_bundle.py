"""A bundle gives the same runs elsewhere, and holds nothing that should have stayed at home."""

import hashlib
import json
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from zipfile import ZipFile

import pytest
import yaml

import alsweep
from alsweep.storage.run_folder import find_runs
from alsweep.study.bundle.redaction import REMOVED, Redactor, untracked
from alsweep.study.planning.plan import prepare
from alsweep.study.runs.execution import execute
from tests.helpers import outcomes, plan, start, write
from tests.oracles.models.server import KEY, error, serving
from tests.project.playing import documents, write_table

TRUTH = documents(60)
SMALL = "data=file recipe=paper budget.initial=6 budget.batch=6 budget.episodes=3"
SMALL += " tracking.enabled=false"
STUDY = f"{SMALL} data.path=all.csv"
UNTRACKED = "tracking.enabled=false"
PLUG_IN = """\
from dataclasses import dataclass
from pathlib import Path

import yaml
from tools.sizes import sizes

Path("imported").touch()

@dataclass
class Longest:
    words: Path | None = None
    api_key: str = ""

    def select(self, pool, allowance, rng):
        return allowance.fill(pool.ranked_by(sizes(pool)))
"""


@pytest.fixture
def author(here, monkeypatch):
    """A working folder in their home, with a corpus and a plug-in. Runs stay in this process."""

    def launch_once(planned):
        prepare(planned.to_do)
        planned.freeze(planned.to_do)
        for run in planned.to_do:
            execute(run.folder)
        return {}

    monkeypatch.setattr("alsweep.study.launching.launch.launch_once", launch_once)
    monkeypatch.setenv("HOME", str(here / "home"))
    write("home/work/longest.py", PLUG_IN)
    monkeypatch.chdir("home/work")
    write("tools/__init__.py", "from . import setup\n")
    write("tools/setup.py", "")
    write("tools/sizes.py", "def sizes(pool):\n    return pool.lengths\n")
    write("conf/strategy/longest.yaml", "_target_: longest.Longest\n")
    write_table("all.csv", TRUTH.items())
    return Path.cwd()


@pytest.fixture
def send(cli, here, monkeypatch):
    """Bundles a sweep, and moves to where a colleague has unpacked it. Gives its files' texts."""

    def send(arguments="multirun/default"):
        send.printed = cli(f"bundle {arguments} -o {here}/study.zip")
        with ZipFile(here / "study.zip") as archive:
            archive.extractall(here / "theirs")
            files = {name: archive.read(name).decode() for name in archive.namelist()}
        if (here / "home").exists():
            (here / "home").rename(here / "gone")
        monkeypatch.chdir(here / "theirs")
        monkeypatch.setenv("XDG_CONFIG_HOME", str(here / "colleague"))
        monkeypatch.setattr(sys, "path", [p for p in sys.path if not p.startswith(str(here))])
        for name, module in list(sys.modules.items()):
            if str(vars(module).get("__file__")).startswith(str(here)):
                del sys.modules[name]
        return files

    return send


def journals(sweep):
    def without_times(line):
        return {key: value for key, value in line.items() if key not in ("time", "seconds")}

    return {run.id: list(map(without_times, run.episodes())) for run in find_runs(Path(sweep))}


@pytest.mark.slow
def test_a_sweep_of_several_commands_is_repeated_in_a_new_process(author, cli, send, here):
    write("conf/experiment/study.yaml", "# @package _global_\nseed: 0-1\n")
    cli(f"{STUDY} experiment=study strategy=longest")
    write("conf/experiment/study.yaml", "# @package _global_\nseed: 5  # edited since\n")
    write("../lab/conf/strategy/last.yaml", "_target_: last.Last\n")
    code = "class Last:\n def select(self, pool, allowance, rng): return allowance.fill(ids(pool))"
    write("../lab/conf/last.py", f"from order import ids\n{code}")
    write("../lab/order.py", "def ids(pool): return pool.ids[::-1]")
    cli(f"{STUDY} strategy=last --config-dir ../lab/conf")
    settings = {k: yaml.safe_load(v) for k, v in (word.split("=") for word in STUDY.split())}
    alsweep.run(settings, strategy=sys.modules["longest"].Longest(), seed=2)
    write("conf/strategy/unpublished.yaml", "_target_: idea.Idea\n")
    write("idea.py", "")
    made = journals("multirun/default")

    files = send()
    assert {name for name in files if not name.startswith("results/")} == {
        *("README.md", "bundle.json", "requirements.txt", "longest.py"),
        *("conf/experiment/study.yaml", "conf/strategy/longest.yaml"),
        *("tools/__init__.py", "tools/setup.py", "tools/sizes.py"),
        *("folder-1/conf/last.py", "folder-1/conf/strategy/last.yaml", "folder-1/order.py"),
    }
    required = {line.partition("==")[0] for line in files["requirements.txt"].split()}
    assert {"numpy", "PyYAML"} <= required and "alsweep" not in required
    shutil.copy(here / "gone/work/all.csv", ".")
    command = re.search(r"```sh\nalsweep (.*)", files["README.md"])[1]
    process = start(f"{command} {UNTRACKED} launcher.workers=1")
    printed = process.communicate()[0]
    assert process.returncode == 0 and "4 of 4 runs" in printed, printed
    assert journals("multirun/default") == made == journals("results/default")
    assert outcomes("multirun/default") == outcomes("results/default")


def test_no_text_key_address_or_path_is_in_it(author, cli, send, here, monkeypatch):
    monkeypatch.setenv("LAB_TOKEN", token := "0123456789abcdefghij")
    preset = f"""# @package _global_
# export HF_TOKEN={token}
tracking:
  uri: "https://jo:hunter22@mlflow.invalid"
data:
  path: {author}/all.csv
hydra:
  verbose: true
  job: {{env_set: {{DB_PASSWORD: open sesame}}}}
"""
    write("conf/experiment/mine.yaml", preset)
    write("conf/strategy/longest.yaml", f"_target_: longest.Longest\napi_key: {KEY}\n")
    write("tools/setup.py", 'PASSWORD = "swordfish"\n')
    mistaken = "a text that slipped into the column of labels"
    monkeypatch.setattr(
        "alsweep.data.inspection.warnings_of", lambda _: [f"Row 3 says '{mistaken}'. Mend it."]
    )
    cli(f"{SMALL} experiment=mine strategy=longest,random")
    write("multirun/default/labels/batch-1.csv", "\n".join(TRUTH))
    write("multirun/default/report/index.html", str(author))

    files = send()
    everything = "\n".join([*files, *files.values()])
    secrets = (token, "hunter22", "mlflow.invalid", "open sesame", KEY, "swordfish", mistaken)
    assert not [each for each in (*secrets, *TRUTH, str(here)) if each in everything]
    assert "Row 3 says '…'. Mend it." in everything
    assert "taken out of tools/setup.py" in send.printed
    assert yaml.safe_load(files["conf/experiment/mine.yaml"])["tracking"] == {"uri": None}

    repeat = f"repeat --trust {UNTRACKED} data.path={here}/gone/work/all.csv"
    assert "strategy.api_key=..." in cli(repeat, status=2)
    printed = cli(f"{repeat} strategy.api_key=their-own")
    assert "Other ids, for 1 run" in printed and "2 of 2 runs" in printed


@pytest.mark.parametrize(
    "line",
    [
        "api_key: abcdefgh",
        "client(token='abcdefgh12345678')",
        'os.environ["MY_SECRET"] = "abcdefgh"',
        "mlflow.set_tracking_uri('http://abcdefgh.invalid')",
        "headers: {Authorization: Bearer abcdefgh}",
        "- [tracking.uri=http://abcdefgh.invalid, seed=1]",
        "postgresql://jo:abcdefgh@db.invalid",
        "# sk-abcdefgh0123456789012345",
    ],
)
def test_keys_are_found_however_they_are_written(line):
    redactor = Redactor({})
    redactor.read_text(line)
    assert "abcdefgh" not in redactor.without_secrets(line)


@pytest.mark.parametrize(
    "line",
    ["mask_token = '[MASK]'", "sorted(x, key='length')", "api_key = os.environ['MY_API_KEY']"],
)
def test_what_only_looks_like_a_key_stays(line):
    redactor = Redactor({})
    redactor.read_text(line, is_code=True)
    assert redactor.without_secrets(line) == line
    assert untracked(f"url: {REMOVED}") == f"url: {REMOVED}"


def test_a_colleague_learns_whether_their_corpus_and_libraries_match(author, cli, send, here):
    cli(STUDY)
    run = find_runs(Path("multirun/default"))[0]
    environment = run.summary()["environment"] | {"numpy": "1.0"}
    run.write_summary(run.summary() | {"environment": environment})
    checksum = hashlib.sha256(Path("all.csv").read_bytes()).hexdigest()

    files = send()
    assert checksum in files["README.md"] and "--trust" not in files["README.md"]
    assert "without all.csv" in cli("repeat", status=2)
    printed = cli("repeat --check data.path=../gone/work/all.csv")
    assert "has the author's checksum" in printed and "(the author had 1.0)" in printed
    assert not Path("multirun").exists()
    rows = [{"text": text, "label": label} for text, label in TRUTH.items()]
    write("mine.jsonl", "\n".join(map(json.dumps, rows)))
    assert "but gives the same texts" in cli(f"repeat data.path=mine.jsonl {UNTRACKED}")
    assert journals("multirun/default") == journals("results/default")
    write("mine.jsonl", "\n".join(map(json.dumps, rows[1:])))
    assert "59 items, and theirs had 60" in cli("repeat data.path=mine.jsonl", status=2)
    assert "another study" in cli("repeat learner.C=3", status=2)
    assert "index.html" in cli("report results/default")


def test_runs_that_come_out_otherwise_are_named(author, cli, send):
    cli(f"{STUDY} -m seed=0-2")
    send("--with-corpus")
    first, second, _ = find_runs(Path("results/default"))
    lines = first.episodes()
    lines[1]["queries"].reverse()
    misscored = [line | {"test": {"f1": 0.123}} for line in second.episodes()]
    for run, episodes in ((first, lines), (second, misscored)):
        run.journal.write_text("".join(json.dumps(episode) + "\n" for episode in episodes))
    assert "1 of 1 run" in cli(f"repeat seed=2 {UNTRACKED}")
    printed = cli(f"repeat {UNTRACKED}", status=1)
    assert f"{first.id} buys other labels from episode 1" in printed
    assert re.search(f"{second.id} scores otherwise .* against 12.3", printed)
    assert "1 of 3 runs" in printed


def test_its_code_runs_only_once_it_is_trusted(author, cli, send):
    cli(f"{STUDY} strategy=longest")
    send("--with-corpus")
    assert "longest.Longest" in cli("repeat --check", status=2)
    cli("status results/default")
    assert not Path("imported").exists() and str(Path.cwd()) not in sys.path
    cli("repeat --check --trust")
    cli(f"repeat {UNTRACKED}")


def test_an_untrusted_bundle_gets_no_callback_and_stays_off_the_import_path(author, cli, send):
    cli(STUDY)
    send("--with-corpus")
    (run,) = find_runs(Path("results/default"))
    callback = {"_target_": "subprocess.getoutput", "cmd": "touch ran"}
    run.write_config(run.config() | {"hydra": {"callbacks": {"a": callback}}})
    cli(f"repeat {UNTRACKED}")
    assert not Path("ran").exists() and str(Path.cwd()) not in sys.path


def test_a_models_answers_are_not_bought_again(author, cli, send):
    write("rules.md", "Label each text by its subject.")
    with serving() as server:
        settings = f"{STUDY} oracle=llm oracle.url={server.url} oracle.model=m"
        server.knows(plan(settings).runs[0].context.corpus)
        server.fault = lambda text, _: error(400, f"Too long: {text}") if "7" in text else None
        cli(f"{settings} oracle.guidelines=rules.md")
        stored = Path("multirun/default/model-answers/llm.jsonl").read_text()
        assert any(text in stored for text in TRUTH)  # in a refusal
        asked, files = len(server.requests), send()
        assert not [each for each in (server.url, *TRUTH) if each in "".join(files.values())]
        repeat = f"repeat {UNTRACKED} data.path=../gone/work/all.csv"
        cli(repeat)
        assert journals("multirun/default") == journals("results/default")
        assert len(server.requests) == asked
        Path("results/default/model-answers/llm.jsonl").unlink()
        assert "Give oracle.url" in cli(f"{repeat} name=asked", status=2)
        cli(f"{repeat} name=asked oracle.url={server.url}")
        assert len(server.requests) > asked


@pytest.mark.parametrize(("words", "is_packed"), [("soup bread", True), (min(TRUTH), False)])
def test_a_small_input_goes_along_unless_it_quotes_the_corpus(author, cli, send, words, is_packed):
    write("../words.txt", words)
    cli(f"{STUDY} strategy=longest strategy.words=../words.txt")
    assert ("inputs/words.txt" in send()) == is_packed
    given = "data.path=../gone/work/all.csv" + " strategy.words=../gone/words.txt" * (not is_packed)
    cli(f"repeat --trust {UNTRACKED} {given}")
    assert journals("multirun/default") == journals("results/default")


def test_a_replay_brings_the_runs_that_it_replays(author, cli, send, here):
    cli(f"{STUDY} strategy=margin name=first")
    cli(f"{STUDY} strategy=replay strategy.source=multirun/first learner.C=1")
    files = send("--with-corpus")
    assert str(here) not in "".join(files.values())
    assert not [name for name in files if name.endswith(".log")]
    cli(f"repeat {UNTRACKED}")
    assert journals("multirun/default") == journals("results/default")


@dataclass
class InANotebook:
    def select(self, pool, allowance, rng):
        return allowance.fill(pool.ids)


def test_runs_that_cannot_be_repeated_are_named_and_no_bundle_is_only_those(
    author, cli, send, monkeypatch
):
    cli(f"{STUDY} strategy=longest")
    write("tools/sizes.py", "def sizes(pool):\n    return -pool.lengths\n")
    assert "the code of the strategy changed" in cli("bundle -o a.zip", status=2)
    assert not Path("a.zip").exists()
    monkeypatch.setattr(InANotebook, "__module__", "__main__")
    monkeypatch.setattr(sys.modules["__main__"], "InANotebook", InANotebook, raising=False)
    cli(f"{STUDY} strategy=random")
    write("conf/strategy/typed.yaml", "_target_: __main__.InANotebook\n")
    cli(f"{STUDY} strategy=typed")
    planned = plan(f"{STUDY} seed=1")
    planned.freeze(planned.runs)

    files = send("--with-corpus")
    assert "1 unfinished run stayed out" in send.printed
    for said in (send.printed, files["README.md"], cli(f"repeat {UNTRACKED}")):
        assert "code of the strategy changed" in said and "a notebook" in said
    assert len(journals("results/default")) == 3 and len(journals("multirun/default")) == 1


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("bundle -o all.csv", "zip file"),
        ("bundle name=other -o a.zip", "no runs"),
        ("repeat", "Unpack the bundle"),
        ("repeat study.zip", "Unpack the bundle"),
    ],
)
def test_mistakes_are_named(author, cli, command, said):
    cli(STUDY)
    assert said in cli(command, status=2)


def test_ids_that_are_the_texts_are_not_given_away(author, cli):
    write("all.csv", "id,text,label\n" + "".join(f"{t},{t},{a}\n" for t, a in TRUTH.items()))
    cli(STUDY)
    assert "give the corpus away" in cli("bundle -o a.zip", status=2)
    cli("bundle -o a.zip --with-corpus")
