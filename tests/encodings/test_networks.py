import numpy as np
import pytest
import torch

from alsweep.encodings import bert
from alsweep.encodings.checkpoints import Checkpoint
from alsweep.encodings.networks import ForwardPass, Padded
from alsweep.utils.hardware import Hardware

QUICK = ["bert", "roberta", "xlm-roberta", "camembert", "mpnet", "distilbert"]
OTHERS = [("albert", {}), ("gpt2", {}), ("bert", {"hidden_act": "relu"})]
LAYERS = [3, 0, 2]


def windows_of(lengths, pieces):
    generator = torch.Generator().manual_seed(0)
    return [torch.randint(2, pieces, (length,), generator=generator) for length in lengths]


def by_the_library(name, windows, layers):
    """Each window alone, so that there is no padding to get wrong."""
    from transformers import AutoModel

    model = AutoModel.from_pretrained(name)
    outputs = [model(input_ids=ids[None], output_hidden_states=True) for ids in windows]
    return torch.stack([torch.cat([o.hidden_states[n][0] for o in outputs]) for n in layers])


def cosines(ours, theirs):
    return torch.cosine_similarity(torch.stack(ours), theirs, dim=-1)


@pytest.mark.parametrize(("family", "settings"), [*((name, {}) for name in QUICK), *OTHERS])
@torch.inference_mode()
def test_both_precisions_give_the_librarys_layers(save_model, family, settings):
    name, windows = save_model(family, **settings), windows_of([24, 9, 9, 9, 4, 1], 70)
    expected = by_the_library(name, windows, LAYERS)
    exact, quick = (
        ForwardPass(Checkpoint.of(name), LAYERS, Hardware("cpu", precision)).forward
        for precision in ("float32", "bfloat16")
    )
    assert isinstance(exact, Padded if (family, settings) in OTHERS else bert.Unpadded)
    np.testing.assert_allclose(torch.stack(exact(windows)), expected, atol=1e-4)
    assert cosines(quick(windows), expected).min() > 0.99
    assert not torch.allclose(quick(windows)[0], expected[0], atol=1e-4)


@pytest.mark.parametrize(("precision", "least"), [("float32", 0.99999), ("bfloat16", 0.99)])
@torch.inference_mode()
def test_the_products_that_a_gpu_or_another_processor_takes_agree(
    save_model, monkeypatch, precision, least
):
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: False)
    name, windows = save_model("mpnet"), windows_of([12, 5, 5], 70)
    forward = ForwardPass(Checkpoint.of(name), LAYERS, Hardware("cpu", precision)).forward
    assert cosines(forward(windows), by_the_library(name, windows, LAYERS)).min() > least


@torch.inference_mode()
def test_no_tensor_is_left_on_the_cpu_when_the_model_is_elsewhere(save_model):
    network = ForwardPass(Checkpoint.of(save_model("mpnet")), [2], Hardware("meta", "bfloat16"))
    (states,) = network.forward(windows_of([7, 3, 3], 70))
    assert states.is_meta and states.shape == (13, 8)


def test_layers_above_the_last_one_read_are_left_out(tiny_bert):
    assert len(ForwardPass(Checkpoint.of(tiny_bert), [1, 0], Hardware()).forward.blocks) == 1


@pytest.mark.models
@pytest.mark.parametrize(
    "name", ["sentence-transformers/all-MiniLM-L6-v2", "FacebookAI/roberta-base"]
)
@torch.inference_mode()
def test_trained_models_give_the_librarys_layers(name):
    from transformers import AutoTokenizer

    texts = ["Nuclear power is safe, they say, but who keeps the waste? " * 4, "Zoos teach."]
    windows = list(map(torch.tensor, AutoTokenizer.from_pretrained(name)(texts)["input_ids"]))
    expected = by_the_library(name, windows, [3, 6])
    for precision, least in [("float32", 0.99999), ("bfloat16", 0.999)]:
        forward = ForwardPass(Checkpoint.of(name), [3, 6], Hardware("cpu", precision)).forward
        assert cosines(forward(windows), expected).min() > least
