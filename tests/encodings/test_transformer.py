from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from alsweep.core.texts import Texts
from alsweep.encodings.base import as_encoding, encoded
from alsweep.encodings.hashing import Hashing
from alsweep.encodings.joined import Joined
from alsweep.encodings.pieces import overlapping_windows
from alsweep.encodings.sentence import SentenceModel
from alsweep.encodings.transformer import ClsToken, Transformer
from alsweep.testing import check_encoding
from alsweep.utils.errors import InputError
from alsweep.utils.hardware import Hardware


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
@pytest.mark.parametrize("start", ["abc " * 40, "外卖" * 40])
def test_the_end_of_a_long_document_counts(tiny_bert, kind, start):
    first, second = encode(kind(tiny_bert), Texts((start + "xx", start + "zz")))
    assert np.abs(first - second).max() > 1e-6


def test_every_word_gets_a_vector_however_long_or_strange(tiny_bert):
    rows = encode(Transformer(tiny_bert), sentences("abc " * 40 + "\u200b " + "x" * 60 + " 😀"))
    assert len(rows) == 43 and np.abs(rows).sum(axis=1).all()


def layers_of(model, text):
    """Layers by pieces by dimensions, without the special tokens."""
    from transformers import AutoModel, AutoTokenizer

    pieces = AutoTokenizer.from_pretrained(model)(text, return_tensors="pt")
    with torch.no_grad():
        output = AutoModel.from_pretrained(model)(**pieces, output_hidden_states=True)
    return torch.cat(output.hidden_states)[:, 1:-1].numpy()


def test_a_word_averages_the_layers_and_a_document_has_them_side_by_side(tiny_bert):
    states = layers_of(tiny_bert, "abc d")[[2, 0]]
    encoding = Transformer(tiny_bert, layers=(2, 0), document_mean="pieces")
    words = [states[:, :3].mean(axis=(0, 1)), states[:, 3].mean(axis=0)]
    np.testing.assert_allclose(encode(encoding, sentences("abc d")), words, atol=1e-5)
    document = states.mean(axis=1).ravel()
    np.testing.assert_allclose(encode(encoding, Texts(("abc d",)))[0], document, atol=1e-5)


def test_the_topic_is_read_but_gets_no_rows(tiny_bert):
    texts = replace(sentences("c d", "c d", "c d"), topics=("ab", "x", None))
    rows = encoded(Transformer(tiny_bert, with_topic=True), texts, texts, Hardware())
    expected = [layers_of(tiny_bert, text)[-1, -2:] for text in ("ab : c d", "x : c d", "c d")]
    np.testing.assert_allclose(rows, np.concatenate(expected), atol=1e-5)
    np.testing.assert_allclose(encode(Transformer(tiny_bert), texts)[:2], rows[4:], atol=1e-5)
    others = replace(texts, topics=("x", "x", "x"))
    again = encoded(Transformer(tiny_bert, with_topic=True), others, others, Hardware())
    np.testing.assert_array_equal(again[:2], rows[2:4])


def test_every_window_of_a_long_text_has_the_topic_and_every_piece_counts_once(
    tiny_bert, read_windows
):
    texts = Texts(("abc " * 40,), topics=("x" * 50,))
    encode(Transformer(tiny_bert, with_topic=True, document_mean="pieces"), texts)
    assert len(read_windows) > 5 and len({tuple(w.pieces[:7]) for w in read_windows}) == 1
    weights = np.concatenate([window.weights for window in read_windows])
    np.testing.assert_allclose(weights[weights > 0], [1 / 120] * 120)


def test_a_prefix_is_read_in_every_window_but_gets_no_rows(tiny_bert, read_windows):
    texts = sentences("c d")
    encode(Transformer(tiny_bert), texts)
    rows = encode(Transformer(tiny_bert, prefix="q:"), texts)
    np.testing.assert_allclose(rows, layers_of(tiny_bert, "q: c d")[-1, -2:], atol=1e-5)
    encode(Transformer(tiny_bert, prefix="q:"), Texts(("abc " * 40,)))
    assert len(read_windows) > 5 and len({tuple(w.pieces[:3]) for w in read_windows[1:]}) == 1
    with pytest.raises(InputError, match="Shorten it to 6"):
        encode(Transformer(tiny_bert, prefix="passage:"), texts)


def test_a_sentence_model_reads_its_prefix(tiny_bert):
    prefixed = encode(SentenceModel(tiny_bert, prefix="q:"), Texts(("c d",)))
    np.testing.assert_allclose(prefixed, encode(SentenceModel(tiny_bert), Texts(("q: c d",))))


@pytest.mark.parametrize("make", [sentences, lambda *texts: Texts(texts)])
def test_scaling_is_learnt_from_the_pool_alone_which_is_read_once(tiny_bert, read_windows, make):
    from sklearn.preprocessing import StandardScaler, normalize

    pool, new = make("ab c", "d ef g", "hi", "j k"), make("xyz 1", "ab c")
    plain, scaled = (Transformer(tiny_bert, layers=(1, 3), scaled=s) for s in (False, True))
    scaler = StandardScaler(with_std=pool.task.labels_words).fit(encode(plain, pool))
    expected = scaler.transform(encode(plain, new))
    if not pool.task.labels_words:
        expected = np.hstack([normalize(layer) for layer in np.hsplit(expected, 2)])
    np.testing.assert_allclose(encoded(scaled, new, pool, Hardware()), expected, rtol=0.02)
    assert not np.allclose(encoded(scaled, new, new, Hardware()), expected, rtol=0.02)
    assert len(read_windows) == 5


@pytest.mark.parametrize("texts", [sentences("a", "a"), Texts(("a", "a"))])
def test_a_pool_that_does_not_vary_scales_to_zero(tiny_bert, texts):
    assert not encode(Transformer(tiny_bert, scaled=True), texts).any()


def test_precisions_are_kept_apart_in_the_cache(tiny_bert):
    texts = sentences("ab c", "d ef g")
    exact, quick = (
        encoded(Transformer(tiny_bert), texts, texts, Hardware("cpu", precision))
        for precision in ("float32", "bfloat16")
    )
    assert 1e-4 < np.abs(exact - quick).max() < 0.1


class Doubled(Transformer):
    def encode(self, texts, pool, device):
        rows = super().encode(texts, pool, device)
        rows *= 2
        return rows

    def without_pool(self, pool):
        return Hashing(dim=len(pool))


def test_a_subclass_keeps_its_own_encode_and_without_pool(tiny_bert):
    texts = sentences("ab c")
    doubled = encoded(Doubled(tiny_bert), texts, texts, Hardware())
    np.testing.assert_array_equal(doubled, 2 * encode(Transformer(tiny_bert), texts))
    joined = as_encoding(Joined([Doubled(tiny_bert)]))
    np.testing.assert_array_equal(joined.rows(texts, texts, Hardware()), doubled)
    assert joined.encoder(texts, Hardware()).rows(texts).shape == (2, 1)


def test_a_layer_that_the_model_lacks_is_refused(tiny_bert):
    with pytest.raises(InputError, match=r"no layer 4.* to 3"):
        encode(Transformer(tiny_bert, layers=(1, 4)), sentences("a"))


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
def test_a_document_is_tokenised_as_the_model_expects():
    model, text = "FacebookAI/roberta-base", "Zoos teach.\n\nCash  is dying (外卖)."
    rows = encode(Transformer(model, layers=(2,), document_mean="pieces"), Texts((text,)))
    np.testing.assert_allclose(rows[0], layers_of(model, text)[2].mean(axis=0), atol=1e-4)


@pytest.mark.models
def test_a_sentence_model_gives_its_own_vectors():
    from sentence_transformers import SentenceTransformer

    name, texts = (
        "sentence-transformers/all-MiniLM-L6-v2",
        ("Zoos teach children.", "Cash is dying."),
    )
    expected = SentenceTransformer(name).encode(list(texts))
    np.testing.assert_allclose(encode(SentenceModel(name), Texts(texts)), expected, atol=1e-5)
