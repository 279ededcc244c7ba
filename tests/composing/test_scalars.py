"""Text stays as it was typed, in any script, on the command line and in YAML."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from alsweep.composing.grammar import values_of, written
from alsweep.composing.scalars import as_declared
from tests.helpers import DOCUMENTS, plan, write

pytestmark = pytest.mark.usefixtures("here")

NAMES = ["1.10", "007", "1e3", "true", "null", "1_000", "2024", "实验"]
PRESET = "# @package _global_\n"


def corpus(path, labels):
    rows = (f"text number {n},{labels[n % len(labels)]}\n" for n in range(40))
    write(path, "text,label\n" + "".join(rows))


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.slow
def test_a_name_is_text_as_typed(here, name):
    write("conf/experiment/mine.yaml", f"{PRESET}name: {name}\noutput_dir: {name}\n")
    for given_as in (f"name={name} output_dir={name}", "experiment=mine"):
        assert plan(f"{DOCUMENTS} {given_as}").options.folder == here / name / name


@pytest.mark.parametrize(
    "preset",
    [
        "data: {path: 2024.10, labels: [1.10, true]}",
        "data: {<<: {path: 2024.10}, labels: [1.10, true]}",
        "variants: [[data.path=2024.10, 'data.labels=[1.10,true]']]",
        "hydra: {sweeper: {params: {data.path: 2024.10, data.labels: '[1.10,true]'}}}",
    ],
)
def test_so_are_paths_and_labels(here, preset):
    corpus("2024.10", ["1.10", "true"])
    write("conf/experiment/mine.yaml", PRESET + preset)
    node = plan("data=file data.format=csv experiment=mine").runs[0].config["data"]
    assert (node["path"], node["labels"]) == (str(here / "2024.10"), ["1.10", "true"])


def test_a_choice_keeps_its_spelling():
    runs = plan(f"{DOCUMENTS} price.unit=choice(1.10,1.1,true)").runs
    assert [run.config["price"]["unit"] for run in runs] == ["1.10", "1.1", "true"]


def test_numbers_stay_numbers_and_null_stays_nothing():
    config = plan(f"{DOCUMENTS} learner.C=1e1 price.unit=null full_data=False").runs[0].config
    assert (config["learner"]["C"], config["price"]["unit"], config["full_data"]) == (
        10,
        None,
        False,
    )


def test_labels_and_options_in_any_script_can_be_swept(cli):
    corpus("评论.csv", ["0", "1"])
    corpus("отзывы.csv", ["好", "坏"])
    write("conf/experiment/实验.yaml", PRESET + "name: 实验\n")
    names = "data.label_names={0:差评,1:好评},{0:плохо,1:хорошо}"
    planned = plan(f"experiment=实验 data=file data.path=评论.csv {names}")
    assert planned.options.name == "实验"
    assert [run.context.corpus.plain_labels for run in planned.runs] == [
        ("差评", "好评"),
        ("плохо", "хорошо"),
    ]
    shown = cli("data inspect data=file data.path=отзывы.csv 'data.labels=[好, 坏, तटस्थ]'")
    assert "तटस्थ" in shown


WORD = st.text(st.characters(categories=["L", "M", "N", "So"]), min_size=1, max_size=5)
WORDS = st.lists(WORD | st.sampled_from([*NAMES, "_u00597d", "+5", "inf"]), min_size=2, max_size=3)


@given(WORDS)
def test_words_come_back_from_a_sweep_a_list_and_a_table(words):
    def read(text, declared):
        return as_declared(values_of("key", text, ()), list[declared])

    table = dict.fromkeys(words[:1], words[1])
    assert read(",".join(words), str) == words
    assert read(f"[{', '.join(words)}]", tuple[str, ...]) == [words]
    assert read(written(table), dict[str, str]) == [table]
