"""The README and the docs: their links lead somewhere, and their commands and examples run."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from string import Template

import pytest

from alsweep.cli.arguments import parse
from alsweep.cli.sweep import request
from alsweep.composing.configurator import Configurator
from alsweep.composing.grid import parse_overrides, points_of
from tests.helpers import ROOT, outcomes, write
from tests.repository.pages import BLOCK, PAGES, TUTORIALS, follow

ONLY_PLANNED = ("benchmark.md", "reproduction.md")  # hours of work; presets are run small elsewhere
NOTHING_TO_RUN = {
    "bundles.md": "the study tutorial runs its commands",
    "development.md": "it has only targets of make",
    "docker.md": "test_docker.py and test_image.py cover it",
    "estimates.md": "its one command is a long study",
    "glossary.md": "it has no commands",
    "label-studio.md": "the tests marked label_studio cover it",
    "screen.md": "its command serves for ever; tests/project/screen covers it",
    "performance.md": "it has only targets of make",
}
RUN_HERE = [page for page in PAGES if page not in TUTORIALS and page.name not in NOTHING_TO_RUN]
ALSWEEP = re.compile(r"(?:\$ )?(?:python -m |\.venv/bin/)?alsweep (.*)")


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


def commands_in(body):
    """The words of each call of alsweep in a block, with or without a prompt."""
    body = body.replace("\\\n", "")
    variables = os.environ | dict(re.findall(r'^(?:\$ )?(\w+)="([^"]*)"', body, re.MULTILINE))
    for line in body.splitlines():
        if match := ALSWEEP.fullmatch(line):
            yield shlex.split(Template(match[1]).safe_substitute(variables), comments=True)


def only_shown(page):
    """The commands in `console` blocks, which need the reader's own files or servers."""
    blocks = BLOCK.findall(page.read_text())
    return list(commands_in("\n".join(body for kind, _, body in blocks if kind == "console")))


def can_be_run(page):
    return any(
        not title and (language == "python" or (language == "sh" and any(commands_in(body))))
        for language, title, body in BLOCK.findall(page.read_text())
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_has_something_to_run_or_a_reason_why_not(page):
    assert can_be_run(page) != (page.name in NOTHING_TO_RUN), "add an sh block, or mend that list"


@pytest.mark.parametrize("page", list(filter(only_shown, PAGES)), ids=lambda page: page.name)
def test_commands_that_are_only_shown_have_known_flags_options_and_settings(page, here):
    for _, title, body in BLOCK.findall(page.read_text()):
        if title:
            write(title, body)
    composer = Configurator().composer
    for words in only_shown(page):
        command, arguments = parse(words)
        corpus = ["data=file"] * (command in ("advise", "project", "label"))
        axes = parse_overrides([*corpus, *vars(arguments).get("overrides", ())], composer.catalogue)
        compositions = [composer.compose(point) for point in points_of(axes | {"seed": [0]})]
        by_recipe = [key for key in axes if composer.owners(key)]  # if no option is chosen yet
        composer.check_keys(compositions, axes.keys() - by_recipe)


@pytest.mark.corpora
@pytest.mark.xdist_group("docs")
@pytest.mark.parametrize("page", RUN_HERE, ids=lambda page: page.name)
def test_commands_and_examples_run(page, corpora, cli):
    carry_out, done = plan_command if page.name in ONLY_PLANNED else try_command, []
    for language, title, body in BLOCK.findall(page.read_text()):
        if title:
            write(title, body)
        elif language == "python":
            done.append(subprocess.run([sys.executable, "-c", body], check=True))
        elif language == "sh":
            for line in body.replace("\\\n", "").splitlines():
                if line.startswith("printf"):
                    subprocess.run(line, shell=True, check=True)
                done += [carry_out(cli, words) for words in commands_in(line)]
    assert any(done), "every command of this page was passed over"


@pytest.mark.slow
def test_the_study_tutorial_gives_its_table_and_a_bundle_that_repeats(here, capfd, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    follow(page := ROOT / "docs/tutorial-study.md", Path(sys.executable).parent)
    printed, report = capfd.readouterr().out, Path("multirun/reviews/report")

    def without_figures(text):  # another processor may round otherwise
        return " ".join(re.sub(r"[-+]?\d+\.\d+", "", text).split())

    for language, _, body in BLOCK.findall(page.read_text()):
        for line in body.splitlines() if language == "text" else ():
            assert without_figures(line) in without_figures(printed)
    assert "Thrifty & " in (report / "tables/budgets.tex").read_text()
    assert (report / "figures/curves.pdf").stat().st_size
    assert not list(Path("reviewer").rglob("*.csv"))
    assert len(made := outcomes("multirun/reviews")) == 30
    assert outcomes("reviewer/multirun/reviews") == made


def plan_command(cli, words):
    command, arguments = parse(words)
    if command == "run":
        assert arguments.multirun or any(word.startswith("experiment=") for word in words)
        if "data=sraa" in words:  # we lack SRAA; a data.path on the line overrules this one
            words = [f"data.path={os.environ['ALSWEEP_DATA']}/newsgroups", *words]
        assert " to run." in cli(shlex.join(["plan", *words, "seed=0"]))
    return command == "run"


def try_command(cli, words):
    """A sweep's first seed is planned as typed, and then run at a small size on this machine."""
    command, arguments = parse(words)
    if command == "ui":  # it would serve for ever; a browser test covers it
        return False
    if command == "advise":
        words += ["encoding=hashing", "seed=0", "budget.episodes=2", "tracking.enabled=false"]
    if command == "run" and not arguments.cfg:
        planner, axes = request(arguments)
        runs = planner.plan(axes | {"seed": [0]}, multirun=arguments.multirun).runs
        assert arguments.multirun or "seed" not in axes
        words = [word for word in words if not word.startswith("launcher")]
        words += ["seed=0", "budget.episodes=2", "full_data=false", "tracking.enabled=false"]
        is_paper = runs[0].config["recipe"]["name"] == "paper" and "recipe" not in axes
        if runs[0].context.corpus.task == "tagging" or "encoding" in axes or not is_paper:
            words += ["encoding=hashing"]
        if any("max_epochs" in run.config["learner"] for run in runs):
            words += ["learner.max_epochs=1"]
        if any("max_steps" in run.config["learner"] for run in runs):
            words += ["learner.max_steps=1"]
    cli(shlex.join(words))
    return True
