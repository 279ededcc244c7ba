import json
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from alsweep.cli.arguments import COMMANDS
from tests.helpers import DOCUMENTS, plan, start, write
from tests.study.report.sweeps import write_run

OPTIONS = {
    "data": "demo demo_documents file aurc aurc_cross wnut17 imdb review_polarity "
    "sentence_polarity sraa hotel_reviews movie_plots",
    "learner": "lin_crf logreg bilstm_crf bilstm_cnn_crf context_crf mlp",
    "encoding": "minilm tfidf bert_base bert_large word2vec glove fasttext hashing",
    "warm_start": "random kmeans dbscan agglomerative",
    "strategy": "random random_cheapest least_confidence margin entropy atlas cluster_random "
    "cluster_least_confidence cluster_margin cluster_entropy cluster_representative "
    "cluster_diversity subinstance_lp subinstance_greedy static_aal dynamic_aal batchrank "
    "mnlp bald badge coreset replay",
    "oracle": "gold abstaining noisy crowd human",
    "budget": "items tokens prefix",
    "stop": "never target agreement uncertainty",
    "launcher": "local slurm",
}


@pytest.mark.parametrize("group", OPTIONS)
def test_list_describes_every_released_option_and_marks_the_defaults(cli, group):
    lines = [line for line in cli(f"list {group}").splitlines() if line.startswith(" ")]
    assert {line[3:].split()[0] for line in lines} >= set(OPTIONS[group].split())
    assert all(len(line.split()) > 3 for line in lines)
    if group not in ("data", "launcher"):
        defaults = {
            run.config["identity"]["choices"][group]
            for run in plan("data=demo,demo_documents").runs
        }
        assert {line.split()[1] for line in lines if line.startswith(" *")} == defaults


@pytest.mark.parametrize(
    "arguments",
    [
        "--help",
        "list",
        "learner=bilstm_cnn_crf learner.lr=-1",
        "warm_start=kmeans strategy=atlas oracle=crowd",
        "plan",
    ],
)
def test_quick_commands_import_nothing_heavy(here, arguments):
    command = [sys.executable, "-X", "importtime", "-m", "alsweep", *arguments.split()]
    lines = subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert "alsweep.cli.main" in imported
    assert not imported & {"torch", "mlflow", "numba", "sklearn", "pandas", "transformers"}


def test_help_names_every_command():
    text = start("--help").communicate()[0]
    assert all(f"  {command} " in text for command in COMMANDS)


def test_hydras_flags_work_anywhere_and_run_nothing(cli, here):
    shown = yaml.safe_load(cli("data=demo_documents --cfg job learner.C=3 --resolve"))
    assert shown["learner"]["C"] == 3 and shown["budget"]["initial"] == 20
    assert (
        yaml.safe_load(cli("launcher=slurm -c hydra launcher.gpus=2 -p hydra.launcher"))[
            "gpus_per_node"
        ]
        == 2
    )
    assert "strategy: atlas" in start("--info defaults-tree strategy=atlas").communicate()[0]
    assert not list(here.iterdir())


def test_inspect_gives_the_contracts_json(cli):
    read = json.loads(cli("data inspect --json data=demo"))
    assert (read["task"], read["skipped"]) == ("tagging", 0)
    assert read["items"] == {"pool": 400, "dev": 120, "test": 120, "reserve": 0}


def test_a_wrong_command_flag_or_folder_gets_advice(cli):
    assert "Did you mean 'report'?" in cli("reprot", status=2)
    assert "--help" in cli("report --splitt dev", status=2)
    cli(f"{DOCUMENTS} name=mine")
    assert "multirun/mine" in cli("status", status=2)
    assert cli("status name=mine") == cli("status multirun/mine")


@pytest.mark.slow
def test_a_preset_narrowed_to_several_values_needs_no_flag(cli):
    narrowed = "data=demo_documents strategy=random,static_aal seed=0-1 budget.episodes=1"
    assert "4 finished." in cli(f"experiment=subinstance {narrowed} tracking.enabled=false")
    assert "Add -m" in cli(f"experiment=null {narrowed}", status=2)


def test_the_report_names_a_users_file_and_repeats_what_was_amiss_in_it(cli):
    rows = [f"{n} {row}" for n in range(20) for row in ("good fun,pos", "a dull hour,neg")]
    write("my reviews.csv", "\n".join(["text,label", *rows, "unread,", "loud,NEG"]))
    cli("data=file 'data.path=my reviews.csv' encoding=hashing tracking.enabled=false")
    assert cli("report").startswith("On my reviews.csv, by")
    page = Path("multirun/default/report/index.html").read_text()
    assert "Skipped: 1 without a label" in page and "spelled in two ways were merged" in page


@pytest.mark.parametrize("wrong", ["multirun/auc", "multirun"])
def test_a_folder_without_runs_is_refused_with_the_sweeps_nearby(cli, wrong):
    write_run(Path("multirun/aurc"), 0, [0.3])
    assert "Name one of these: multirun/aurc." in cli(f"report {wrong}", status=2)
    assert not Path(wrong, "report").exists()
