"""Models unlike BERT: each gives the library's own vectors, or is refused with the reason."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch

from alsweep.core.texts import Texts
from alsweep.encodings.checkpoints import Checkpoint
from alsweep.encodings.pieces import Splitter
from alsweep.encodings.sentence import SentenceModel
from alsweep.encodings.transformer import Transformer
from alsweep.learners.tuning.finetune import Finetune
from alsweep.learners.tuning.setfit import SetFit
from alsweep.utils.errors import InputError

TEXTS = Texts(("ab cd", "ef"))
RUNNING = "Apple's shares (up 3%) rose in l'Allemagne."
WORDS = ("Apple", "'s", "shares", "(", "up", "3", "%", ")", "rose", "in", "l'", "Allemagne", ".")
READERS = [Transformer, SentenceModel, Finetune, SetFit]


def encode(encoding, texts=TEXTS):
    return encoding.encode(texts, texts, "cpu")


def edit_json(file, **changes):
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def edit_weights(folder, change):
    from safetensors.torch import load_file, save_file

    weights = load_file(file := Path(folder, "model.safetensors"))
    save_file({name: tensor.clone() for name, tensor in change(weights).items()}, file)
    return folder


@pytest.mark.parametrize("kind", READERS)
def test_weights_under_other_names_are_refused(save_model, kind):
    folder = edit_weights(save_model(), lambda ws: {f"ctx.{name}": w for name, w in ws.items()})
    with pytest.raises(InputError, match=r"other names or shapes\. They would be random"):
        kind(folder).download()


@pytest.mark.parametrize(
    "change",
    [
        lambda ws: {name: w for name, w in ws.items() if "layer.1.output.dense.bias" not in name},
        lambda ws: ws | {"encoder.layer.1.output.dense.bias": torch.zeros(3)},
    ],
)
def test_one_lost_or_misshapen_weight_is_named_and_nothing_is_cached(
    save_model, empty_cache, change
):
    with pytest.raises(InputError, match=r"lack 1 .*layer\.1\.output\.dense\.bias"):
        encode(Transformer(edit_weights(save_model(), change)))
    assert not list(empty_cache.rglob("*.npy"))


def test_a_model_needs_no_pooler(save_model):
    whole, folder = save_model(), save_model()
    edit_weights(folder, lambda ws: {name: w for name, w in ws.items() if "pooler" not in name})
    np.testing.assert_array_equal(encode(Transformer(folder)), encode(Transformer(whole)))


@pytest.mark.parametrize(
    ("side", "reason"), [("Context", "would be random"), ("Question", "no vector for each piece")]
)
def test_dpr_encoders_are_refused(save_model, side, reason):
    import transformers

    config = transformers.AutoConfig.from_pretrained(folder := save_model("dpr"))
    getattr(transformers, f"DPR{side}Encoder")(config).save_pretrained(folder)
    with pytest.raises(InputError, match=reason):
        encode(Transformer(folder))


def test_vectors_that_are_not_finite_are_refused(save_model):
    folder = edit_weights(save_model(), lambda ws: {name: w * np.inf for name, w in ws.items()})
    with pytest.raises(InputError, match="not finite"):
        encode(Transformer(folder))


def with_tokenizer(folder, style):
    """Gives the model a BPE tokenizer that is built as ModernBERT's, Gemma's or Llama 2's is."""
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, trainers
    from transformers import PreTrainedTokenizerFast

    tokenizer = Tokenizer(models.BPE(unk_token="<unk>"))
    if style == "modernbert":
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    else:
        marks = [normalizers.Prepend("▁")] * (style == "llama") + [normalizers.Replace(" ", "▁")]
        tokenizer.normalizer = normalizers.Sequence(marks)
    corpus = [*WORDS, *(f" {word}" for word in WORDS), "query:", " zoo", " :"]
    trainer = trainers.BpeTrainer(
        vocab_size=75, special_tokens=["<unk>", "<pad>"], show_progress=False
    )
    tokenizer.train_from_iterator(corpus, trainer)
    for file in Path(folder).glob("tokenizer*"):
        file.unlink()
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, unk_token="<unk>").save_pretrained(folder)
    return tokenizer


@pytest.fixture(scope="module", params=["modernbert", "gemma"])
def space_reader(request, save_model):
    """A model whose tokenizer knows where a word starts only by the space before it."""
    settings = {"max_position_embeddings": 128, "bos_token_id": 0, "eos_token_id": 0}
    if request.param == "gemma":
        settings |= {"num_key_value_heads": 2, "head_dim": 4}
    folder = save_model(request.param, **settings)
    return folder, with_tokenizer(folder, request.param)


@pytest.mark.parametrize("text", [RUNNING, " ".join(WORDS)])
def test_words_get_the_pieces_of_the_running_text(space_reader, empty_cache, text):
    from transformers import AutoModel

    folder, tokenizer = space_reader
    pieces = tokenizer.encode(text)
    with torch.no_grad():
        states = AutoModel.from_pretrained(folder)(torch.tensor([pieces.ids])).last_hidden_state[0]
    letters_before = [len(text[:start].replace(" ", "")) for start, _ in pieces.offsets]
    word_of = np.searchsorted(np.cumsum(list(map(len, WORDS))), letters_before, "right")
    expected = [states.numpy()[word_of == word].mean(axis=0) for word in range(len(WORDS))]
    both = Texts((text, RUNNING), (WORDS, WORDS))  # equal words, which the cache must tell apart
    np.testing.assert_allclose(encode(Transformer(folder), both)[: len(WORDS)], expected, atol=1e-4)


@pytest.mark.parametrize("pooling", ["word", "words", "pieces", "cls"])
def test_a_prefix_and_a_topic_are_part_of_the_running_text(space_reader, pooling):
    folder, tokenizer = space_reader
    texts = Texts((RUNNING,), (WORDS,) if pooling == "word" else None, ("zoo",))
    (window,) = Splitter.of(Checkpoint.of(folder), pooling).windows(texts, 128, "query: ")
    assert window.pieces.tolist() == tokenizer.encode(f"query: zoo : {RUNNING}").ids


def test_a_tokenizer_that_marks_words_itself_gets_no_second_mark(save_model):
    tokenizer = with_tokenizer(folder := save_model(), "llama")
    pieces, _ = Splitter.of(Checkpoint.of(folder), "word").split(" ".join(WORDS), WORDS)
    assert pieces == tokenizer.encode(" ".join(WORDS)).ids


def without_window(folder):
    edit_json(Path(folder, "tokenizer_config.json"), model_max_length=10**30)
    return folder


@pytest.mark.parametrize(
    ("family", "positions", "window"),
    [("roberta", 130, 128), ("mpnet", 130, 128), ("bert", 130, 130), ("xlnet", None, 512)],
)
def test_a_long_text_is_read_in_the_windows_that_the_model_has(
    save_model, read_windows, family, positions, window
):
    from transformers import AutoConfig, AutoModel

    folder = without_window(
        save_model(family if positions else "bert", max_position_embeddings=130)
    )
    if family == "xlnet":
        sizes = {"d_model": 8, "n_layer": 1, "n_head": 2, "d_inner": 8, "vocab_size": 80}
        AutoModel.from_config(AutoConfig.for_model(family, **sizes)).save_pretrained(folder)
    assert encode(Transformer(folder), Texts(("abc " * 200, "a"))).shape == (2, 8)
    assert max(len(each.pieces) for each in read_windows) == window


@pytest.mark.parametrize("kind", READERS)
@pytest.mark.parametrize(
    ("file", "changes"),
    [
        ("config.json", {"model_type": "new", "auto_map": {"AutoConfig": "own.Own"}}),
        ("config.json", {"auto_map": {"AutoModel": "own.Own"}}),
    ],
)
def test_a_models_own_code_is_never_run_or_offered(save_model, monkeypatch, kind, file, changes):
    folder = Path(save_model())
    (folder / "own.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
    edit_json(folder / file, **changes)
    monkeypatch.setattr("builtins.input", lambda *_: "y")
    with pytest.raises(InputError, match="code from its own repository"):
        kind(str(folder)).download()
    assert not (folder / "ran").exists()


@pytest.fixture
def model2vec(save_model):
    """A folder laid out as model2vec saves it, and its table."""
    folder, table = Path(save_model()), torch.randn(78, 4)
    edit_weights(folder, lambda _: {"embeddings": table})
    (folder / "tokenizer_config.json").unlink()
    (folder / "config.json").write_text(json.dumps({"model_type": "model2vec", "hidden_dim": 4}))
    module = {
        "idx": 0,
        "name": "0",
        "path": ".",
        "type": "sentence_transformers.models.StaticEmbedding",
    }
    (folder / "modules.json").write_text(json.dumps([module]))
    return str(folder), table


def test_model2vec_encodes_documents(model2vec):
    from tokenizers import Tokenizer

    folder, table = model2vec
    ids = (
        Tokenizer.from_file(f"{folder}/tokenizer.json")
        .encode("ab cd", add_special_tokens=False)
        .ids
    )
    np.testing.assert_allclose(encode(SentenceModel(folder))[0], table[ids].mean(0), atol=1e-6)
    assert SentenceModel(folder).coverage(TEXTS) is None


@pytest.mark.parametrize("kind", [Transformer, Finetune, SetFit])
def test_model2vec_is_no_transformer(model2vec, kind):
    with pytest.raises(InputError, match="encoding=sentence_model"):
        kind(model2vec[0]).download()
