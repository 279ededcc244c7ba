"""The Hub itself is never contacted: these are folders in its layout, read by its library."""

import os

import pytest

from alsweep.data.file import File
from alsweep.data.hub import Hub
from alsweep.utils.errors import InputError

os.environ["HF_DATASETS_OFFLINE"] = "1"
datasets = pytest.importorskip("datasets")

TAGS = ["O", "B-PER", "I-PER"]


@pytest.fixture(autouse=True)
def offline(tmp_path_factory, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path_factory.mktemp("datasets"))


def reviews(labels, split="any"):
    rows = {"sentence": [f"{split} review number {n}" for n in range(len(labels))], "stars": labels}
    names = datasets.ClassLabel(names=["bad", "good"])
    return datasets.Dataset.from_dict(rows).cast_column("stars", names)


@pytest.fixture
def repository(tmp_path):
    splits = {"train": [0, 1] * 5, "validation": [1, 0], "test": [-1] * 3}
    for split, labels in splits.items():
        reviews(labels, split).to_parquet(
            tmp_path / "reviews" / "data" / f"{split}-00000-of-00001.parquet"
        )
    return tmp_path / "reviews"


def test_splits_and_label_names_are_taken_over_and_a_hidden_test_set_is_not(repository):
    corpus = Hub(str(repository)).load()
    assert corpus.sizes == {"pool": 8, "dev": 2, "test": 2, "reserve": 0}
    assert [item.labels for item in corpus.splits["dev"]] == [("good",), ("bad",)]
    assert corpus.skipped == {"without a label": 3}
    assert corpus.fingerprint == File(repository).load().fingerprint


def test_the_splits_can_be_chosen_on_the_command_line(repository, cli):
    command = f"data inspect data=hub data.name={repository} data.dev=0 data.splits="
    printed = cli(command + "{train:train,test:validation}")
    assert "pool (10), test (2)" in printed
    assert "3 rows of the split test" in printed
    assert "Did you mean 'validation'" in cli(command + "{train:valdation}", status=2)


def test_a_saved_data_set_with_unclear_splits_asks_for_them(tmp_path):
    splits = {name: reviews([0, 1], name) for name in ("train", "test_easy", "test_hard")}
    datasets.DatasetDict(splits).save_to_disk(tmp_path)
    with pytest.raises(InputError, match=r"data\.splits"):
        Hub(str(tmp_path)).load()
    corpus = Hub(str(tmp_path), splits={"train": "train", "test": "test_hard"}, dev=0).load()
    assert corpus.labels == ("bad", "good")


@pytest.mark.parametrize(
    ("rows", "task", "labels"),
    [
        (
            {"tokens": [["Ada", "King", "ran"]], "ner_tags": [[1, 2, 0]]},
            "tagging",
            (*TAGS[1:], "O"),
        ),
        ({"text": ["one two three"], "ner_tags": [[2, 1]]}, "multilabel", ("y", "z")),
    ],
)
def test_lists_of_class_labels_in_parquet_get_their_names(tmp_path, rows, task, labels):
    names = datasets.Sequence(datasets.ClassLabel(names=TAGS if task == "tagging" else [*"xyz"]))
    datasets.Dataset.from_dict(rows).cast_column("ner_tags", names).to_parquet(
        tmp_path / "a.parquet"
    )
    corpus = File(tmp_path / "a.parquet", dev=0, test=0).load()
    assert (corpus.task, corpus.items[0].labels) == (task, labels)


def test_what_the_library_cannot_load_is_refused(tmp_path):
    with pytest.raises(InputError, match="Cannot load the data set"):
        Hub(str(tmp_path)).load()
