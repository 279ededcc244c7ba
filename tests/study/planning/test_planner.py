import dataclasses
import shutil
from collections import defaultdict
from pathlib import Path

import pytest

from alsweep.composing.catalogue import Catalogue
from alsweep.composing.composer import Composer
from alsweep.composing.frozen import node_of
from alsweep.config.building import build
from tests.helpers import plan, write

pytestmark = pytest.mark.usefixtures("here")


def ids(overrides):
    return [run.folder.id for run in plan(overrides).runs]


@pytest.mark.parametrize(
    ("overrides", "advice"),
    [
        ("stratgy=atlas", "Did you mean 'strategy'?"),
        ("strategy=atals", "Did you mean 'atlas'?"),
        ("strategy=kmeans", "warm_start=kmeans"),
        ("learner.lrr=1", "Did you mean 'learner.lr'?"),
        ("+learner.lrr=1", "Did you mean 'learner.lr'?"),
        ("++nonsense=1", "no setting nonsense"),
        ("episodes=3", "Did you mean 'budget.episodes'?"),
        ("+tracking.url=x", "Did you mean 'tracking.uri'?"),
        ("+launcher.partiton=x launcher=slurm", "Did you mean 'launcher.partition'?"),
        ("learner.lr.x=1", "no setting learner.lr.x"),
        ("strategy.pick=likeliest", "These options have: atlas"),
        ("data.path=x.csv", "data=demo has no setting data.path"),
        ("strategy=atlas strategy.pick=likliest", "Did you mean 'likeliest'?"),
        ("learner.lr=-1", "greater than 0"),
        ("learner.lr=nan", "finite"),
        ("learner.dropout=1", "less than 1"),
        ("learner.max_epochs=many", "valid integer"),
        ("budget.batch=true", "true or false"),
        ("budget.episodes=0", "greater than or equal to 1"),
        ("strategy.subpool=0", "strategy.subpool=0"),
        ("seed=-1", "seed=-1"),
        ("seed=9-0", "a range rises"),
        ("seed=0-99999999999", "a range rises"),
        ("precision=float16", "Did you mean 'bfloat16'?"),
        ("oracle=noisy oracle.inner=glod", "Did you mean 'gold'?"),
        ("oracle=noisy oracle.inner=crowd", "single annotators"),
        ("oracle=noisy oracle.inner.votes=2", "no setting oracle.inner.votes"),
        ("threads=0", "threads=0"),
        ("device=gpu", "no device=gpu"),
        ("name=../up", "cannot name a folder"),
        ("name=a,b", "same for the whole sweep"),
        ("name=${nowhere}", "nowhere"),
        ("data=file", "add data.path="),
        ("data=aurc data.path=nowhere", "alsweep data download aurc"),
        ("encoding=glove encoding.path=nowhere.txt", "no file or folder"),
        ("learner=logreg", "Try learner=lin_crf"),
        ("encoding=tfidf", "Try encoding=minilm"),
        ("budget=prefix", "is for classifying documents"),
        ("data=demo_documents learner=lin_crf", "Try learner=logreg"),
        ("data=demo_documents strategy=subinstance_lp", "needs budget=prefix"),
        ("data=demo_documents strategy=bald", "a learner with dropout"),
        ("data=demo_documents strategy=atlas data.dev=0", "needs a dev set"),
        ("data=demo_documents oracle=abstaining data.reserve=0", "data.reserve=0.4"),
        ("data=demo_documents budget=prefix budget.sizes=[0.5]", "end with 1.0"),
        ("data=demo_documents budget=prefix budget.prices=[1,2]", "2 prices for 5 sizes"),
        ("data=demo_documents budget=prefix budget.batch=4 strategy=margin", "pays for no query"),
        ("data=demo_documents budget=prefix strategy=static_aal strategy.size=0.3", "not on offer"),
        ("oracle=crowd", "single annotators"),
        ("oracle=noisy oracle.confusion={pro:{cno:0.1}}", "no label cno"),
        ("warm_start=kmeans warm_start.embedding=sbert_bas", "Did you mean 'sbert_base'?"),
        ("launcher=slurm launcher.timeout_min=2", "leaves no time"),
        ("launcher=slurm launcher.gpus=many", "valid integer"),
        ("hydra.sweep.dir=x", "<output_dir>/<name>"),
        ("device=cuda:99", "CUDA GPU"),
        ("atlas.yaml", "key=value"),
    ],
)
def test_a_bad_command_is_refused_with_advice_before_any_work(cli, here, overrides, advice):
    assert advice in cli(f"{overrides} -m", status=2)
    assert not list(here.iterdir())


def test_several_values_need_the_flag_wherever_it_stands(cli):
    assert "Add -m" in cli("seed=0-1", status=2)
    assert "4 runs" in cli("plan strategy=random,atlas -m seed=0-2,7 strategy=atlas")


def test_a_setting_goes_to_the_options_that_have_it():
    runs = plan("strategy=random,atlas strategy.pick=random,likeliest").runs
    assert [run.config["strategy"].get("pick") for run in runs] == [None, "random", "likeliest"]


def test_the_task_and_the_corpus_bring_their_defaults():
    tagging, documents = (run.config for run in plan("data=demo,demo_documents").runs)
    assert tagging["identity"]["choices"]["encoding"] == "minilm"
    assert documents["identity"]["choices"]["learner"] == "logreg"
    assert [tagging["budget"][key] for key in ("initial", "batch", "episodes")] == [32, 32, 6]


RECORDED_IDS = {
    "": ("demo-lin_crf-minilm-random-s0-a2aa099596"),
    "strategy=atlas learner=bilstm_cnn_crf seed=3": (
        "demo-bilstm_cnn_crf-minilm-atlas-s3-8d56c30064"
    ),
    "learner=context_crf warm_start=dbscan strategy=cluster_margin budget=tokens stop=target": (
        "demo-context_crf-minilm-dbscan-cluster_margin-tokens-target-s0-42767663d3"
    ),
    "data=demo_documents budget=prefix oracle=abstaining strategy=subinstance_lp": (
        "demo_documents-logreg-tfidf-subinstance_lp-abstaining-prefix-s0-6f881feb49"
    ),
    "data=demo_documents learner=mlp oracle=noisy strategy=bald price.item=2": (
        "demo_documents-mlp-tfidf-bald-noisy-s0-742649ee53"
    ),
}


@pytest.mark.parametrize("overrides", RECORDED_IDS)
def test_ids_are_those_under_which_results_are_stored(overrides):
    """If this fails, users' finished runs would be run again: see settings.Neutral."""
    assert ids(overrides) == [RECORDED_IDS[overrides]]


def test_the_id_ignores_what_does_not_decide_the_result_and_nothing_else():
    harmless = "name=x output_dir=y device=cpu threads=2 launcher=slurm tracking.enabled=false "
    harmless += "fresh=true full_data=false budget.episodes=99 learner.lr=1e-3 price.word=0"
    assert ids(harmless) == ids("precision=bfloat16") == ids("")
    changes = [
        "",
        "seed=1",
        "learner.lr=0.01",
        "budget.batch=9",
        "strategy.subpool=99",
        "price.item=1",
    ]
    assert len({ids(change)[0] for change in changes}) == len(changes)


def test_a_wrapper_takes_an_option_of_its_group_with_that_options_settings():
    noisy = "data=demo_documents oracle=noisy"
    runs = plan(f"{noisy} oracle.inner=gold,abstaining oracle.inner.percentile=50,60").runs
    inner = [run.context.components.oracle.inner for run in runs]
    assert [getattr(oracle, "percentile", None) for oracle in inner] == [None, 50, 60]
    assert [runs[0].folder.id] == ids(noisy)


def test_a_list_of_nodes_is_reached_by_number():
    node = "_target_: sklearn.ensemble.VotingClassifier\nvoting: soft\nestimators:\n"
    write(
        "conf/learner/mine.yaml", node + "- [bayes, {_target_: sklearn.naive_bayes.MultinomialNB}]"
    )
    (run,) = plan("data=demo_documents learner=mine learner.estimators.0.1.alpha=3").runs
    assert run.context.components.learner.classifier.estimators[0][1].alpha == 3


def test_input_files_count_by_their_content():
    rows = "text,label\n" + "".join(f"text number {n},{'ab'[n % 2]}\n" for n in range(40))
    command = "data=file data.path={0}/c.csv encoding=glove encoding.path={0}/v.txt"
    write("a/c.csv", rows)
    write("a/v.txt", "text 1 2\n")
    shutil.copytree("a", "b")
    seen = ids(command.format("a"))
    assert ids(command.format("b")) == seen
    for file, content in [("b/c.csv", rows.replace("7,b", "7,a")), ("b/v.txt", "text 1 3\n")]:
        write(file, content)
        seen += ids(command.format("b"))
    assert len(set(seen)) == 3


def test_each_yaml_file_shows_every_setting_and_each_class_has_one_with_its_defaults():
    catalogue, shows_defaults = Catalogue(), defaultdict(bool)
    for group in ("learner", "encoding", "warm_start", "strategy", "oracle", "stop"):
        for name in catalogue.options[group]:
            node = node_of(Composer(catalogue).compose({group: name}).config, group)
            made = build(node, group)
            if node["_target_"].startswith("skactiveml."):  # the library documents its settings
                continue
            fields = dataclasses.fields(made)
            shown = node.keys() - {"_target_", "_citation_"}
            assert shown == {field.name for field in fields}, name
            shows_defaults[type(made)] |= all(
                field.default in (dataclasses.MISSING, getattr(made, field.name))
                for field in fields
            )
    assert [kind for kind, shown in shows_defaults.items() if not shown] == []


@pytest.mark.parametrize(
    ("preset", "data", "runs_per_seed"),
    [
        ("encodings", "demo", 3 * 5),
        ("warm_starts_cross", "demo", 3 * (1 + 21)),
        ("strategies", "demo", 3 * 11),
        ("subinstance", "demo_documents", 9),
        ("subinstance_sizes", "demo_documents", 9 * 4),
        ("subinstance_budgets", "demo_documents", 9 * 6),
    ],
)
@pytest.mark.slow
def test_presets_hold_the_papers_grids(preset, data, runs_per_seed):
    if preset.startswith(("encodings", "warm_starts")):
        pytest.importorskip("gensim", reason="word2vec needs gensim, which this Python lacks")
    runs = plan(f"+experiment={preset} data={data} seed=0").runs
    assert len(runs) == runs_per_seed and runs[0].config["name"] == preset


def test_in_the_strategies_preset_only_random_starts_cold():
    runs = plan("experiment=strategies data=demo learner=lin_crf strategy=random,atlas").runs
    choices = [run.config["identity"]["choices"] for run in runs]
    assert len(runs) == 20
    assert {(c["strategy"], c["warm_start"], c["encoding"]) for c in choices} == {
        ("random", "random", "bert_base"),
        ("atlas", "kmeans", "bert_base"),
    }


def test_a_users_preset_may_use_ranges_and_defaults_and_is_checked(cli):
    preset = "# @package _global_\ndefaults:\n  - override /learner: bilstm_crf\nseed: 0-2\n"
    write("conf/experiment/mine.yaml", preset)
    assert [run.config["learner"]["hidden"] for run in plan("experiment=mine").runs] == [200] * 3
    for mistake, advice in [
        ("learner: {hiden: 3}", "learner.hidden"),
        ("sead: 1", "seed"),
        ("a: [", "compose"),
    ]:
        write("conf/experiment/mine.yaml", preset + mistake)
        assert advice in cli("plan experiment=mine", status=2)
    assert not Path("multirun").exists()


def test_a_main_config_of_the_users_builds_on_ours(cli):
    write("conf/mine.yaml", "defaults: [config, _self_]\nname: theirs\n")
    assert "multirun/theirs" in cli("plan --config-name mine")
    write("conf/mine.yaml", "name: theirs\n")
    assert "defaults: [config, _self_]" in cli("plan -cn mine", status=2)


def test_a_file_in_the_way_of_the_results_is_refused(cli):
    write("taken", "")
    assert "taken is a file" in cli("output_dir=taken", status=2)
