"""A model is saved as it was scored, and computes where and how it is told to."""

import json
import shutil
from pathlib import Path

import pytest

import alsweep
from alsweep.core.tasks import TASKS
from alsweep.learners.tuning.finetune import Finetune
from alsweep.loop import components, context
from alsweep.saving import placement
from alsweep.storage.predictions import read_held_out, read_predictions
from alsweep.storage.run_folder import find_runs
from alsweep.study.runs import weights
from alsweep.testing.cases import planted_corpus
from alsweep.utils import hardware
from alsweep.utils.streams import stream
from tests.helpers import write

SMALL = "data=file recipe=paper budget.initial=30 budget.batch=20 budget.episodes=2 full_data=false"
SMALL += " tracking.enabled=false"
BILSTM = f"{SMALL} data.path=tagging.jsonl encoding=hashing encoding.dim=16 learner=bilstm_crf"
BILSTM += " learner.hidden=4 learner.max_epochs=1"
SWEEP = Path("multirun/default")


@pytest.fixture(autouse=True)
def records(here):
    """Of each task's file, by their ids."""
    found = {}
    for name, task in TASKS.items():
        splits = planted_corpus(task).splits.items()
        rows = [task.record(item) | {"split": split} for split, items in splits for item in items]
        write(f"{name}.jsonl", "\n".join(map(json.dumps, rows)))
        found[name] = {row["id"]: row for row in rows}
    return found


@pytest.fixture
def tuned(word_model):
    settings = f"learner=finetune learner.model={word_model} learner.max_steps=6 learner.lr=0.01"
    return f"{SMALL} data.path=classification.jsonl {settings}"


@pytest.fixture
def other_hardware(monkeypatch):
    """From now on a training takes another course, as it does after other rounding errors."""
    return lambda: monkeypatch.setattr(context, "stream", lambda seed, name: stream(seed + 1, name))


def has_bfloat16(monkeypatch, has):
    monkeypatch.setattr(hardware, "cpu_features", lambda: {"amx_bf16"} if has else set())


def scored_and_saved(records):
    """For the test items: the run's own labels, the saved model's, and the gold ones."""
    (run,) = find_runs(SWEEP)
    test = read_held_out(SWEEP, run.identity()["corpus"], "test")
    ids, labels = (
        read_predictions(run, run.episodes(), "test")[-1],
        run.summary()["corpus"]["labels"],
    )
    texts = [records["classification"][id]["text"] for id in test.ids]
    saved = alsweep.load_model("model").predict(texts)["label"].tolist()
    return [labels[id] for id in ids], saved, [labels[id] for id in test.labels]


def test_a_fine_tuned_model_is_saved_without_being_fitted_again(cli, tuned, records, monkeypatch):
    cli(tuned)
    monkeypatch.setattr(Finetune, "fit", lambda *_: pytest.fail("fitted again"))
    assert "Warning" not in cli("save multirun/default -o model")
    scored, saved, _ = scored_and_saved(records)
    assert scored == saved and len(set(scored)) > 1
    assert cli("predict multirun/default classification.jsonl") == cli(
        "predict model classification.jsonl"
    )


@pytest.mark.parametrize("loss", ["never kept", "damaged"])
def test_another_model_is_never_saved_under_the_runs_scores(
    cli, tuned, records, other_hardware, loss
):
    cli(f"{tuned} keep_weights={int(loss != 'never kept')}")
    for file in SWEEP.glob("weights/*/arrays.safetensors"):
        file.write_bytes(b"")
    assert "not the model" not in cli("save multirun/default -o model")
    other_hardware()
    for command in ("save {} -o model --overwrite", "predict {} classification.jsonl"):
        assert "not the model that the run scored" in cli(command.format(SWEEP))
    scored, saved, gold = scored_and_saved(records)
    accuracy = 100 * sum(map(str.__eq__, gold, saved)) / len(gold)
    card = Path("model/README.md").read_text()
    assert scored != saved and "not the model that the run scored" in card
    assert f"{accuracy:.1f}" == card.partition("| test |")[2].split("|")[2].strip()


def test_a_sweep_keeps_its_latest_weights_within_its_limit(cli):
    def kept():
        runs = find_runs(SWEEP)
        found = [r.identity()["seed"] for r in runs if weights.weights_of(r, r.episodes()[-1])]
        assert len(found) == len(list(SWEEP.glob("weights/*")))
        return found

    cli(f"{BILSTM} seed=0")
    size = sum(file.stat().st_size for file in SWEEP.glob("weights/*/*"))
    cli(f"{BILSTM} seed=1-3 keep_weights={2.5 * size / 1e9:.12f} -m")
    assert kept() == [2, 3]
    cli(f"{BILSTM} seed=3 budget.episodes=3")
    assert kept() == [2, 3]
    cli(f"{BILSTM} seed=0 fresh=true keep_weights=1e-12")
    assert kept() == [0]
    cli(f"{SMALL} data.path=classification.jsonl name=cheap")
    assert not Path("multirun/cheap/weights").exists()


def test_a_full_disk_costs_the_weights_and_not_the_run(cli, monkeypatch):
    def pack(model, folder):
        write(folder / "half", "")
        raise OSError("No space left on device")

    monkeypatch.setattr(weights, "pack", pack)
    cli(BILSTM)
    assert not list(SWEEP.glob("weights/*"))
    assert "were not kept" in find_runs(SWEEP)[0].log.read_text()


@pytest.mark.parametrize("kind", ["transformer", "bilstm", "encoder"])
def test_a_model_saved_in_bfloat16_takes_what_suits_the_machine(
    cli, kind, tuned, word_model, monkeypatch
):
    encoder = f"{SMALL} data.path=classification.jsonl encoding=minilm encoding.model={word_model}"
    settings = {"transformer": tuned, "bilstm": BILSTM, "encoder": encoder}[kind]
    cli(f"{settings} precision=bfloat16")
    cli("save multirun/default -o model")
    cli("save multirun/default -o exact precision=float32")
    assert "| precision | `float32` |" in Path("exact/README.md").read_text()

    def confidences(folder="model", **given):
        texts = ["any1 any2 any3", "any4 any0", "any5 any2 any2 any1"]
        return alsweep.load_model(folder, **given).predict(texts)["confidence"].tolist()

    rough, exact = confidences(precision="bfloat16"), confidences(precision="float32")
    assert rough != exact and rough == pytest.approx(exact, abs=0.05)
    has_bfloat16(monkeypatch, False)
    assert confidences() == exact
    has_bfloat16(monkeypatch, True)
    assert confidences() == rough
    assert confidences("exact") == confidences("exact", precision="float32")
    write("new.txt", "any1 any2 any3\n")
    assert f'"confidence": {exact[0]}' in cli("predict model new.txt precision=float32")


def test_each_command_asks_for_the_device_that_it_is_told(cli, monkeypatch):
    cli(BILSTM)
    cli("save multirun/default -o model")
    settings = "encoding=hashing learner=bilstm_crf learner.max_epochs=1 recipe=paper"
    cli(f"project new p data.path=tagging.jsonl {settings}")
    write("new.txt", "any1 any2 any3\n")
    for command in ("predict model", "predict multirun/default", "predict p"):
        assert "sees no CUDA GPU" in cli(f"{command} new.txt device=cuda:1", status=2)
    for folder in ("multirun/default", "p"):
        assert "sees no CUDA GPU" in cli(f"save {folder} -o other device=cuda", status=2)
    assert "device" not in Path("p/settings.txt").read_text()

    asked = []
    for module in (placement, components):
        monkeypatch.setattr(module, "chosen_device", lambda wanted: asked.append(wanted) or "cpu")
    alsweep.load_model("model")
    cli("predict model new.txt device=cpu")
    shutil.rmtree(SWEEP / "weights")
    cli("predict multirun/default new.txt")  # a processor trained it
    assert asked == ["auto", "cpu", "cpu"]


def test_a_model_without_a_network_takes_no_card(saved, monkeypatch):
    monkeypatch.setattr(placement, "chosen_device", pytest.fail)
    assert len(alsweep.load_model(saved).predict(["Good."])) == 1


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("predict model new.txt device=gpu", "no device=gpu"),
        ("predict model new.txt device=0", "no device=0"),
        ("predict model new.txt precision=float16", "Did you mean"),
        ("save multirun/default -o other seed=1", "It takes: device, precision"),
        ("save model -o other precision=float32", "only copied"),
    ],
)
def test_what_cannot_be_honoured_is_refused(saved, cli, command, said):
    assert said in cli(command, status=2)
