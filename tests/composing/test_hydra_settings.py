"""Each setting under `hydra` works or is refused with its reason, however it is given."""

import re
from functools import reduce

import pytest
import yaml
from hydra.core.config_store import ConfigStore

from alsweep.composing.config_files import hydras_defaults
from tests.helpers import DOCUMENTS, ROOT, plan, write

pytestmark = pytest.mark.usefixtures("here")


def preset(content):
    write("conf/experiment/mine.yaml", "# @package _global_\n" + content)
    return "experiment=mine"


def as_preset(override):
    key, _, value = override.partition("=")
    if "/" in key:
        return preset(f"defaults:\n- override /{override.replace('=', ': ')}\n")
    node = reduce(lambda part, name: {name: part}, reversed(key.split(".")), yaml.safe_load(value))
    return preset(yaml.safe_dump(node))


@pytest.mark.parametrize(
    ("override", "reason"),
    [
        ("hydra.run.dir=x", "<output_dir>/<name>"),
        ("hydra.sweep.subdir=x", "named by its id"),
        ("hydra.job.chdir=true", "hydra.runtime.output_dir"),
        ("hydra.job.num=3", "filled in"),
        ("hydra.runtime.cwd=x", "filled in"),
        ("hydra.job_logging.root.level=DEBUG", "hydra.verbose"),
        ("hydra/job_logging=disabled", "run.log"),
        ("hydra/hydra_logging=colorlog", "run.log"),
        ("hydra.help.header=x", "--help"),
        ("hydra.searchpath=[x]", "--config-dir"),
        ("hydra.sweeper.max_batch_size=2", "launcher.workers"),
        ("hydra/sweeper=optuna", "no sweeper plug-in"),
        ("hydra/launcher=joblib", "submitit_slurm"),
        ("hydra.launcher.partition=x", "partition"),
        ("hydra.mode=SOMETIMES", "MULTIRUN"),
        ("hydra.verbose={a: 1}", "hydra.verbose="),
        ("hydra.verbos=true", "verbos"),
        ("hydra.output_subdir=..", "hidden folder"),
        ("hydra.job.env_copy=[NOT_SET_HERE]", "NOT_SET_HERE is not set"),
        ("hydra.callbacks.mine._target_=nowhere.Mine", "Cannot import nowhere.Mine"),
        ("hydra.callbacks.mine.path=x", "needs a `_target_"),
        ("price.unit=${hydra:runtime.output_dir}", "only callbacks"),
    ],
)
def test_a_setting_that_would_have_no_effect_is_refused(cli, override, reason):
    assert reason in cli(f"plan {DOCUMENTS} '{override}'", status=2)
    assert reason in cli(f"plan {DOCUMENTS} {as_preset(override)}", status=2)


def test_a_sweeper_plug_in_that_is_installed_is_refused_too(cli, monkeypatch):
    sweepers = ConfigStore.instance().repo["hydra"]["sweeper"]
    monkeypatch.setitem(sweepers, "clever.yaml", None)
    ConfigStore.instance().store("clever", {"_target_": "a.Clever", "trials": 9}, "hydra/sweeper")
    assert "no sweeper plug-in" in cli("hydra/sweeper=clever hydra.sweeper.trials=3 -m", status=2)


def test_hydras_node_cannot_be_deleted(cli):
    assert "hydra cannot be deleted" in cli(f"plan {DOCUMENTS} '~hydra'", status=2)


def test_the_folder_of_slurms_files_cannot_be_moved(cli):
    assert "/jobs" in cli("plan launcher=slurm hydra.launcher.submitit_folder=x", status=2)


def test_the_manual_names_every_setting_that_hydra_has():
    manual = (ROOT / "docs/usage.md").read_text()
    tree = hydras_defaults()
    for key, node in ((key, tree[key]) for key in tree.keys() - {"defaults"}):
        names = [f"{key}.{name}" for name in node] if key in ("job", "run", "sweep") else [key]
        assert all(re.search(f"`hydra[./]{name}", manual) for name in names), names


def test_values_that_say_what_happens_anyway_are_accepted():
    harmless = (
        "hydra: {job: {chdir: false}, output_subdir: null, run: {dir: '${output_dir}/${name}'}}"
    )
    assert "hydra" not in plan(f"{DOCUMENTS} {preset(harmless)}").runs[0].config


def test_the_grid_and_the_mode_can_come_from_the_command_line_or_a_main_config(cli):
    assert "2 runs" in cli(f"plan {DOCUMENTS} \"+hydra.sweeper.params.learner.C='1,2'\"")
    write("conf/mine.yaml", "defaults: [config, _self_]\nhydra: {mode: MULTIRUN}\n")
    for mode in ("-cn mine", "hydra.mode=MULTIRUN"):  # past the check for -m, to the next
        assert "learner.C=-1" in cli(f"{DOCUMENTS} learner.C=-1,2 {mode}", status=2)


def test_the_hydra_resolver_gives_each_runs_own_values():
    planned = plan(
        "data=demo_documents name=x_${hydra:runtime.choices.data}_${hydra:job.name} "
        "strategy=random,margin seed=${hydra:job.num} price.unit=${hydra:runtime.choices.learner}"
    )
    assert planned.options.name == "x_demo_documents_alsweep"
    assert [(run.config["seed"], run.config["price"]["unit"]) for run in planned.runs] == [
        (0, "logreg"),
        (1, "logreg"),
    ]


def test_a_sweep_can_be_named_after_its_overrides():
    style = "hydra.job.config.override_dirname"
    planned = plan(
        "data=demo_documents learner.C=1e1 seed=0,1 name=${hydra:job.override_dirname} "
        f"{style}.exclude_keys=[name,seed] {style}.kv_sep=-"
    )
    assert planned.options.name == "data-demo_documents,learner.C-1e1"
