"""Our composition and interpolation give what Hydra's and OmegaConf's own do."""

from itertools import product

import pytest
from hydra import compose, initialize_config_dir
from hypothesis import given
from hypothesis import strategies as st
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from alsweep.composing.catalogue import BUILT_IN, Catalogue
from alsweep.composing.config_files import ConfigFiles, config_files
from alsweep.composing.interpolation import Interpolations
from alsweep.utils.errors import InputError
from tests.helpers import DOCUMENTS, plan, write

GLOBAL = "# @package _global_\n"
FILES = {
    "strategy/based": "defaults: [margin, _self_]\nsubpool: 7\n",
    "strategy/global": GLOBAL + "strategy: {_target_: a.B}\nlearner: {C: 9}\nprice: {item: 2}\n",
    "experiment/fixed": GLOBAL + "defaults:\n- override /oracle: noisy\nstrategy: {subpool: 3}\n",
    "learner/tuned": "defaults:\n- mlp\n- optional /tuning: ${oracle}\n",
    "tuning/noisy": "# @package learner\ndropout: 0.25\n",
}


@pytest.mark.parametrize(
    "grid",
    [
        {"strategy": ["random", "atlas", "based", "global"], "experiment": ["fixed"]},
        {"strategy": ["margin", "bald"], "oracle": ["gold", "crowd"], "experiment": ["fixed"]},
        {"learner": ["tuned"], "oracle": ["gold", "noisy"], "stop": ["never", "target"]},
        {"data": ["demo", "file"], "launcher": ["local", "slurm"], "experiment": ["strategies"]},
    ],
)
def test_each_choice_of_options_is_composed_as_hydra_composes_it(here, grid):
    for name, content in FILES.items():
        if name != "learner/tuned" or "learner" in grid:  # with it, every choice goes to Hydra
            write(f"conf/{name}.yaml", content)
    files = config_files(Catalogue(), "config")
    for options in product(*grid.values()):
        names = dict(zip(grid, options, strict=True))
        overrides = [f"hydra.searchpath=['{here}/conf']", *map("=".join, names.items())]
        with initialize_config_dir(str(BUILT_IN), version_base="1.3"):
            hydras = OmegaConf.to_container(compose("config", overrides, return_hydra_config=True))
        ours, choices = files.composed(names)
        our_node, hydras_node = ours.pop("hydra"), hydras.pop("hydra")
        assert ours == hydras
        assert choices == hydras_node["runtime"]["choices"]
        assert our_node["launcher"] == hydras_node["launcher"]


def test_hydra_is_asked_once_for_each_option_and_not_for_each_run(here, monkeypatch):
    write("conf/notes.txt", "With a folder of the user's, each plan starts anew.")
    questions = []

    def count(owner, name):
        ask = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given: questions.append(name) or ask(*given))

    count(ConfigFiles, "_ask_hydra")
    count(Interpolations, "_ask_omegaconf")
    grid = "strategy=random,margin,entropy learner=logreg,mlp,kernel_ridge encoding=tfidf,hashing"
    assert len(plan(f"{DOCUMENTS} {grid} seed=0-4").runs) == 90
    assert questions.count("_ask_hydra") <= 2 + 3 + 3 + 2
    assert questions.count("_ask_omegaconf") <= 2


def test_the_hydra_of_an_app_that_calls_us_is_left_alone(here):
    write("theirs/config.yaml", "answer: 42\n")
    write("conf/strategy/based.yaml", FILES["strategy/based"])
    with initialize_config_dir(str(here / "theirs"), version_base="1.3"):
        assert plan(f"{DOCUMENTS} strategy=based").runs[0].config["strategy"]["subpool"] == 7
        assert compose("config").answer == 42


KEYS = st.sampled_from(["a", "b", "t", "t.x", "t.y", "t.0", "nowhere"])
FORMS = ["${%s}", "n${%s}", "${oc.select:%s,5}", "${oc.select:%s,${b}}", "${t.${%s}}", "${.%s}"]
VALUES = st.sampled_from([0, 1, None, "x", "y"]) | st.builds(
    str.__mod__, st.sampled_from(FORMS), KEYS
)
TABLES = st.dictionaries(st.sampled_from(["x", "y", "0"]), st.sampled_from([2, 3, None, "${b}"]))
CONFIGS = st.fixed_dictionaries({"a": VALUES, "b": st.sampled_from([0, 1, "x", "y"]), "t": TABLES})


@given(VALUES, st.lists(CONFIGS, min_size=2, max_size=4))
def test_a_remembered_interpolation_is_never_stale(asked, configs):
    interpolations = Interpolations()
    for config in configs:
        config["asked"] = asked
        try:
            expected = OmegaConf.create(config).asked
            if OmegaConf.is_config(expected):
                expected = OmegaConf.to_container(expected, resolve=True)
        except OmegaConfBaseException:
            with pytest.raises(InputError):
                interpolations.resolved(config, "asked")
        else:
            assert interpolations.resolved(config, "asked") == expected


def test_a_setting_can_follow_the_seed_and_the_time_stands_still(here):
    planned = plan(DOCUMENTS + " seed=0-2 data.split_seed=${seed} name=${now:%f}_${.threads}")
    assert [run.config["data"]["split_seed"] for run in planned.runs] == [0, 1, 2]
    assert len({run.context.corpus.fingerprint for run in planned.runs}) == 3
