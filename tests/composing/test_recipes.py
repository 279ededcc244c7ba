import pytest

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
