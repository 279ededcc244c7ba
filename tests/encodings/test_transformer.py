import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from alsweep.core.texts import Texts
from alsweep.encodings.pieces import overlapping_windows
from alsweep.encodings.sentence import SentenceModel
from alsweep.encodings.transformer import ClsToken, Transformer
from alsweep.testing import check_encoding
from alsweep.utils.errors import InputError


def sentences(*texts):
    return Texts(texts, tuple(tuple(text.split(" ")) for text in texts))


def encode(encoding, texts):
    return encoding.encode(texts, texts, "cpu")


def by_the_library(model, text):
    """The last layer for the plain text, and the mean of each word's pieces by their offsets."""
    from transformers import AutoModel, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(model, add_prefix_space=True)
    pieces = tokenizer(text, return_offsets_mapping=True, return_special_tokens_mask=True)
    network = AutoModel.from_pretrained(model)
    network = network.get_encoder() if network.config.is_encoder_decoder else network
    with torch.no_grad():
        states = network(input_ids=torch.tensor([pieces["input_ids"]])).last_hidden_state[0].numpy()
    words = np.array([text.count(" ", 0, end) for _, end in pieces["offset_mapping"]])
    words[np.array(pieces["special_tokens_mask"], bool)] = -1
    return states, np.array([states[words == n].mean(axis=0) for n in range(text.count(" ") + 1)])


@given(st.integers(1, 300), st.integers(1, 64))
def test_the_kept_parts_of_the_windows_tile_the_text(length, width):
    windows = list(overlapping_windows(length, width))
    assert [piece for _, kept in windows for piece in kept] == list(range(length))
    assert all(len(shown) <= width and set(kept) <= set(shown) for shown, kept in windows)


def test_words_documents_and_cls_come_from_the_last_layer(tiny_bert):
    states, words = by_the_library(tiny_bert, "ab c def")
    texts = sentences("a much longer one", "ab c def")
    np.testing.assert_allclose(encode(Transformer(tiny_bert), texts)[4:], words, atol=1e-5)
    documents = Texts(texts.strings)
    np.testing.assert_allclose(
        encode(Transformer(tiny_bert), documents)[1], words.mean(0), atol=1e-5
    )
    np.testing.assert_allclose(encode(ClsToken(tiny_bert), documents)[1], states[0], atol=1e-5)


@pytest.mark.parametrize("kind", [Transformer, ClsToken, SentenceModel])
def test_the_end_of_a_long_document_counts(tiny_bert, kind):
    first, second = encode(kind(tiny_bert), Texts(("abc " * 40 + "xx", "abc " * 40 + "zz")))
    assert np.abs(first - second).max() > 1e-6


def test_every_word_gets_a_vector_however_long_or_strange(tiny_bert):
    rows = encode(Transformer(tiny_bert), sentences("abc " * 40 + "\u200b " + "x" * 60 + " 😀"))
    assert len(rows) == 43 and np.abs(rows).sum(axis=1).all()


def test_transformers_keep_the_contract(tiny_bert):
    check_encoding(Transformer(tiny_bert))


def test_a_folder_without_a_model_is_refused(tmp_path):
    with pytest.raises(InputError, match="Cannot load the model"):
        encode(Transformer(str(tmp_path)), sentences("a"))


@pytest.mark.models
@pytest.mark.parametrize(
    "model",
    ["sentence-transformers/all-MiniLM-L6-v2", "distilbert/distilgpt2", "google-t5/t5-small"],
)
def test_wordpiece_bpe_and_sentencepiece_give_one_vector_per_word(model):
    text = "Unbelievably misspeled words don't matter"
    rows = encode(Transformer(model), sentences(text, "word " * 600 + "\u200b"))
    assert len(rows) == 5 + 601 and np.abs(rows).sum(axis=1).all()
    np.testing.assert_allclose(rows[:5], by_the_library(model, text)[1], atol=1e-3)


@pytest.mark.models
def test_a_sentence_model_gives_its_own_vectors():
    from sentence_transformers import SentenceTransformer

    name, texts = (
        "sentence-transformers/all-MiniLM-L6-v2",
        ("Zoos teach children.", "Cash is dying."),
    )
    expected = SentenceTransformer(name).encode(list(texts))
    np.testing.assert_allclose(encode(SentenceModel(name), Texts(texts)), expected, atol=1e-5)
