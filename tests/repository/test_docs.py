"""The README and the docs: their links lead somewhere, and their commands and examples run."""

import os
import re
import shlex
import subprocess
import sys

import pytest

from alsweep.cli.arguments import parse
from alsweep.cli.sweep import request
from tests.helpers import ROOT, write
from tests.repository.pages import BLOCK, PAGES, TUTORIALS

ONLY_PLANNED = "reproduction.md"  # hours of work; the presets are run small elsewhere
ALSWEEP = re.compile(r"(?:python -m |\.venv/bin/)?alsweep (.*)")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_make_targets_exist(page):
    text = page.read_text()
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
    for name in re.findall(r"(?:^|`)make ([\w-]+)", text, re.MULTILINE):
        assert f"\n{name}:" in (ROOT / "Makefile").read_text()
    assert page.name in (ROOT / "README.md").read_text() or page.name == "README.md"


@pytest.mark.corpora
@pytest.mark.xdist_group("docs")
@pytest.mark.parametrize("page", sorted({*PAGES} - {*TUTORIALS}), ids=lambda page: page.name)
def test_commands_and_examples_run(page, corpora, cli):
    for language, title, body in BLOCK.findall(page.read_text()):
        if title:
            write(title, body)
        elif language == "python":
            subprocess.run([sys.executable, "-c", body], check=True)
        elif language == "sh":
            for line in body.replace("\\\n", "").splitlines():
                if line.startswith("printf"):
                    subprocess.run(line, shell=True, check=True)
                elif match := ALSWEEP.fullmatch(line):
                    words = shlex.split(os.path.expandvars(match[1]), comments=True)
                    (plan_command if page.name == ONLY_PLANNED else try_command)(cli, words)


def plan_command(cli, words):
    command, arguments = parse(words)
    if command == "run":
        assert arguments.multirun or any(word.startswith("experiment=") for word in words)
        if "data=sraa" in words:  # we lack SRAA; a data.path on the line overrules this one
            words = [f"data.path={os.environ['ALSWEEP_DATA']}/newsgroups", *words]
        assert " to run." in cli(shlex.join(["plan", *words, "seed=0"]))


def try_command(cli, words):
    """A sweep's first seed is planned as typed, and then run at a small size on this machine."""
    command, arguments = parse(words)
    if command == "ui":  # it would serve for ever; a browser test covers it
        return
    if command == "run" and not arguments.cfg:
        planner, axes = request(arguments)
        runs = planner.plan(axes | {"seed": [0]}, multirun=arguments.multirun).runs
        assert arguments.multirun or "seed" not in axes
        words = [word for word in words if not word.startswith("launcher")]
        words += ["seed=0", "budget.episodes=2", "full_data=false", "tracking.enabled=false"]
        if runs[0].context.corpus.task == "tagging" or {"encoding", "recipe"} & axes.keys():
            words += ["encoding=hashing"]
        if any("max_epochs" in run.config["learner"] for run in runs):
            words += ["learner.max_epochs=1"]
        if any("max_steps" in run.config["learner"] for run in runs):
            words += ["learner.max_steps=1"]
    cli(shlex.join(words))
