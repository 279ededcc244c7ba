"""Runs that a release stored must open, and go on as if there had been no upgrade."""

import json
import re
import shutil
import subprocess
from pathlib import Path
from pkgutil import resolve_name

import pytest
import yaml

import alsweep
from alsweep.storage.run_folder import find_runs
from tests.helpers import ROOT, outcomes
from tests.released.make import FIRST_RELEASE, OUTDATED_SWEEPS, SWEEPS, answer_batches, made_by

RELEASES = (FIRST_RELEASE, "249f443")
GOING_ON = [
    (c, name) for c in RELEASES for name in SWEEPS if (c, name) != (FIRST_RELEASE, "chinese")
]
OUTDATED = [(c, name) for c in RELEASES for name in OUTDATED_SWEEPS] + [(FIRST_RELEASE, "chinese")]
REASONS = {"duplicates": "split", "overlap": "split", "apostrophes": "words", "chinese": "words"}
EVERY_SWEEP = SWEEPS | OUTDATED_SWEEPS


def run_here(name):
    """Without worker processes, which take most of such a short sweep's time."""
    settings = {k: yaml.safe_load(v) for k, v in (s.split("=") for s in EVERY_SWEEP[name].split())}
    by_people = settings.get("oracle") == "human"
    for seed in (0, 0) if by_people else (0, 1):
        answer_batches(f"stored/{name}")
        alsweep.run(
            settings | {"tracking.enabled": False}, name=name, output_dir="stored", seed=seed
        )


def labelled_texts(lines):
    """For sentences, the tag of each character, which does not depend on how words are cut."""
    found = []
    for row in map(json.loads, lines.splitlines()):
        if "tokens" in row:
            pairs = zip(row["tokens"], row["tags"], strict=True)
            found.append(
                [(c, tag.removeprefix("B-").removeprefix("I-")) for w, tag in pairs for c in w]
            )
        else:
            found.append((row["text"], row["label"]))
    return found


def check_opens(cli, name):
    sweep = f"stored/{name}"
    runs = find_runs(Path(sweep))
    assert len(alsweep.load_results(sweep)) == sum(run.episode_count() for run in runs) > 0
    assert alsweep.compare(sweep) or "people" in name
    exported = cli(f"export {runs[0].path} -o now.jsonl") and Path("now.jsonl").read_text()
    assert labelled_texts(exported) == labelled_texts(Path(f"expected/{sweep}.jsonl").read_text())
    saving = cli(f"save {runs[0].path} -o model")
    assert cli("predict model pool.txt").count("confidence") >= 30
    return saving


@pytest.mark.parametrize(("commit", "name"), GOING_ON)
@pytest.mark.slow
def test_runs_open_and_go_on(commit, name, released, cli):
    released(commit, name)
    runs = find_runs(Path("stored", name))
    before = [run.episodes() for run in runs]
    check_opens(cli, name)
    run_here(name)
    assert find_runs(Path("stored", name)) == runs
    for run, begun, unbroken in zip(runs, before, find_runs(Path("unbroken", name)), strict=True):
        assert run.summary()["status"] == "finished"
        assert run.episodes()[: len(begun)] == begun
        assert run.episode_count() == unbroken.episode_count()


@pytest.mark.parametrize(("commit", "name"), OUTDATED)
@pytest.mark.slow
def test_runs_with_a_wrong_split_or_words_open_and_say_why_they_end(
    commit, name, released, cli, caplog
):
    released(commit, name)
    runs = find_runs(Path("stored", name))
    before = [run.episodes() for run in runs]
    check_opens(cli, name)
    assert REASONS[name] in Path("model/README.md").read_text().partition("## Scores")[2]
    run_here(name)
    assert re.search(f"cannot go on.* {REASONS[name]}", caplog.text)
    assert [run.episodes() for run in runs] == before
    assert len(find_runs(Path("stored", name))) == 4


@pytest.mark.parametrize("commit", RELEASES)
@pytest.mark.slow
def test_commands_that_need_no_corpus(commit, released, cli):
    released(commit, "documents")
    assert "1 finished, 1 died" in cli("status stored/documents", 1)
    assert "index.html" in cli("report unbroken/documents")
    assert "2 runs up to date" in cli("sync stored/documents")


@pytest.mark.slow
@pytest.mark.parametrize("commit", RELEASES)
def test_every_target_that_a_release_offered_still_imports(commit):
    search = ["git", "grep", "-hoE", r"alsweep(\.\w+)+$", commit, "--", "conf"]
    targets = set(subprocess.check_output(search, cwd=ROOT, text=True).split())
    assert len(targets) > 50
    assert all(callable(resolve_name(target)) for target in targets)


@pytest.mark.slow
@pytest.mark.parametrize("commit", RELEASES)
def test_runs_go_on_to_the_very_results_of_unbroken_ones(commit, tmp_path, cli, monkeypatch):
    """Made anew from the git history, since another processor would round differently."""
    monkeypatch.chdir(made_by(commit, tmp_path, "sweeps"))
    for name in (name for release, name in GOING_ON if release == commit):
        run_here(name)
        assert outcomes(f"stored/{name}") == outcomes(f"unbroken/{name}"), name


@pytest.mark.parametrize(
    ("commit", "name"), list(zip(RELEASES, ["numbered_labels", "own_subclass"], strict=True))
)
def test_a_bundle_of_their_runs_gives_the_same_ids(commit, name, released, cli, monkeypatch):
    released(commit, name)
    ids = [run.id for run in find_runs(Path("unbroken", name))]
    cli(f"bundle unbroken/{name} -o study.zip --with-corpus")
    shutil.unpack_archive("study.zip", "elsewhere")
    monkeypatch.chdir("elsewhere")
    cli("repeat --trust tracking.enabled=false launcher.workers=1")
    assert [run.id for run in find_runs(Path("multirun", name))] == ids
