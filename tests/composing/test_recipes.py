import pytest

from alsweep.composing.configurator import Configurator
from alsweep.composing.frozen import source_of
from alsweep.composing.recipes import english_share, recipe_for
from alsweep.core.texts import Texts
from alsweep.encodings.encoded_corpus import EncodedCorpus
from alsweep.utils.errors import InputError
from tests.helpers import DOCUMENTS, plan, write

pytestmark = pytest.mark.usefixtures("here")

RECIPE = "classification: {learner: mlp, encoding: hashing, strategy: margin}\n"


def chosen(overrides):
    choices = plan(f"{DOCUMENTS} {overrides}").runs[0].config["identity"]["choices"]
    return [choices[group] for group in ("learner", "encoding", "warm_start", "strategy")]


def ids(overrides):
    return [run.folder.id for run in plan(f"{DOCUMENTS} {overrides}").runs]


def test_a_recipe_chooses_what_the_command_line_and_the_preset_leave_open():
    write("conf/recipe/mine.yaml", RECIPE)
    preset = "# @package _global_\ndefaults:\n- override /encoding: tfidf\n"
    write("conf/experiment/mine.yaml", preset + "variants: [[strategy=entropy]]\n")
    assert chosen("recipe=mine") == ["mlp", "hashing", "random", "margin"]
    assert chosen("recipe=mine learner=logreg") == ["logreg", "hashing", "random", "margin"]
    assert chosen("recipe=mine experiment=mine") == ["mlp", "tfidf", "random", "entropy"]
    assert (
        plan(f"{DOCUMENTS} recipe=mine learner.dropout=0.3").runs[0].config["learner"]["dropout"]
        == 0.3
    )


def test_only_the_resolved_choices_are_in_the_id():
    write("conf/recipe/mine.yaml", RECIPE)
    assert ids("recipe=paper") == ids("") == ids("learner=logreg encoding=tfidf strategy=random")
    assert ids("recipe=mine") == ids("learner=mlp encoding=hashing strategy=margin")
    assert ids("recipe=paper,mine learner=logreg encoding=tfidf strategy=random") == ids("")


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        ("tagging: {learner: lin_crf}", "no entry for classification"),
        ("clasification: {learner: mlp}", "Did you mean 'classification'?"),
        ("classification: {lerner: mlp}", "Did you mean 'learner'?"),
        ("classification: {oracle: noisy}", "cannot choose 'oracle'"),
        ("classification: {learner: mpl}", "Did you mean 'mlp'?"),
        ("classification: {learner: lin_crf}", "is for tagging"),
        ("classification: mlp", "dictionary"),
        ("- mlp", "dictionary"),
        ("classification: {", "Cannot compose"),
    ],
)
def test_a_bad_recipe_file_is_refused(cli, content, advice):
    write("conf/recipe/mine.yaml", content)
    assert advice in cli(f"plan {DOCUMENTS} recipe=mine", status=2)


ENGLISH = ["Oil Prices Slide After Summit", "lol cant wait 4 the game 2nite #bears @sam"]
GERMAN = ["Ölpreis fällt nach Gipfel", "freu mich so aufs spiel heute abend #bvb @sam"]


@pytest.mark.parametrize(
    ("texts", "recipe"),
    [
        (ENGLISH[:1], "quick"),
        (ENGLISH[1:], "quick"),
        (["stainless steel kettle 1.7l", "WIRELESS MOUSE, BLACK"], "quick"),
        (["it is 3e+00 -4.109375021", "see https://t.co/Xq7zK3vWpn", "12345"], "quick"),
        (GERMAN[:1], "multilingual"),
        (GERMAN[1:], "multilingual"),
        (["房间很干净，但是没有窗户。", "Номер чистый, но без окна."], "multilingual"),
        (ENGLISH * 5 + GERMAN[:1], "quick"),
        (ENGLISH * 2 + GERMAN, "multilingual"),
        (ENGLISH * 1000 + GERMAN * 1000, "multilingual"),
    ],
)
def test_auto_stands_for_the_recipe_of_the_language(texts, recipe):
    assert recipe_for(Texts(tuple(texts))) == recipe


@pytest.mark.corpora
@pytest.mark.parametrize(
    ("data", "is_english"),
    [
        ("trec", True),
        ("banking77", True),
        ("wnut17", True),
        ("file data.path={}/ag_news/test.csv data.label_column=1 data.text_column=2", True),
        ("file data.path={}/germeval", False),
        ("file data.path={}/waimai", False),
    ],
)
def test_real_corpora_are_far_from_the_threshold(corpora, data, is_english):
    (run,) = plan(f"data={data.format(corpora)} recipe=paper").runs
    share = english_share(run.context.encoded_corpus.pool)
    assert share > 0.9 if is_english else share < 0.1


def own_file(texts):
    write("a.tsv", "text\tlabel\n" + "".join(f"{texts[n % 2]} {n}\tc{n % 2}\n" for n in range(60)))
    return "data=file data.path=a.tsv"


@pytest.mark.parametrize(("texts", "recipe"), [(ENGLISH, "quick"), (GERMAN, "multilingual")])
def test_a_users_file_gets_the_run_of_the_recipe_that_auto_names(cli, texts, recipe):
    data = own_file(texts)
    assert cli(f"plan {data} seed=0,1").count(f"recipe=auto chose recipe={recipe},") == 1
    (unnamed,), (named,) = plan(data).runs, plan(f"{data} recipe={recipe}").runs
    assert unnamed.folder == named.folder
    assert unnamed.config | {"command": ""} == named.config | {"command": ""}


def test_presets_and_named_corpora_keep_the_papers_choices_unless_auto_is_named():
    write("conf/experiment/mine.yaml", "# @package _global_\nname: mine\n")
    for overrides, recipe in [
        (f"{own_file(ENGLISH)} experiment=mine", "paper"),
        (f"{own_file(ENGLISH)} experiment=mine recipe=auto", "quick"),
        ("data=demo_documents", "paper"),
        ("data=demo_documents recipe=auto", "quick"),
    ]:
        assert plan(overrides).runs[0].config["recipe"]["name"] == recipe


def test_a_project_chooses_once(cli):
    own_file(GERMAN)
    assert "chose recipe=multilingual" in cli("project new p data.path=a.tsv encoding=hashing")
    assert "chose" not in cli("project next p")


def test_one_run_is_configured_for_a_corpus_at_hand(here):
    configurator = Configurator()
    point = {"data": "file", "data.path": "a.tsv", "encoding": "hashing"}
    (planned,) = plan(f"{own_file(ENGLISH)} encoding=hashing").runs
    corpus = EncodedCorpus(source_of({"data": configurator.node(point, "data")}).load())
    run = configurator.freeze(configurator.compose(point, corpus), corpus, here)
    assert run.config["identity"] == planned.config["identity"]
    with pytest.raises(InputError, match=r"Did you mean 'data\.labels'"):
        configurator.node(point | {"data.lables": ["a"]}, "data")
    mistyped = point | {"budget.bach": 3}
    with pytest.raises(InputError, match=r"Did you mean 'budget\.batch'"):
        configurator.composer.check_keys([configurator.compose(mistyped, corpus)], mistyped)
