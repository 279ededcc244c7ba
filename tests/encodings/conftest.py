import string

import pytest

LETTERS = string.ascii_lowercase + string.digits
PIECES = ["[CLS]", "[PAD]", "[UNK]", "[SEP]", "[MASK]", ":", *LETTERS, *(f"##{c}" for c in LETTERS)]


@pytest.fixture(scope="session")
def save_model(tmp_path_factory):
    """Saves a random model of three layers that spells words out, with a window of 24 pieces."""

    def save(family="bert", folder=None, seed=0, words=(), **settings):
        import torch
        from transformers import AutoConfig, AutoModel, BertTokenizer

        folder, pieces = folder or tmp_path_factory.mktemp(family), [*PIECES, *words]
        vocabulary = {piece: n for n, piece in enumerate(pieces)}
        BertTokenizer(vocab=vocabulary, model_max_length=24).save_pretrained(folder)
        sizes = {"hidden_size": 8, "num_hidden_layers": 3, "num_attention_heads": 2}
        sizes |= {"intermediate_size": 16, "hidden_dim": 16, "max_position_embeddings": 26}
        config = AutoConfig.for_model(
            family, vocab_size=len(pieces), pad_token_id=1, **sizes | settings
        )
        torch.manual_seed(seed)
        model = AutoModel.from_config(config)
        for parameter in model.parameters():  # new biases are zero, which would hide a lost one
            parameter.data += 0.3 * torch.randn_like(parameter)
        model.save_pretrained(folder)
        return str(folder)

    return save


@pytest.fixture(scope="session")
def tiny_bert(save_model):
    return save_model()


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ALSWEEP_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def read_windows(empty_cache, monkeypatch):
    """Every window that a model is given from here on."""
    from alsweep.encodings.networks import Network

    read, pooled = [], Network.pooled

    def recording(network, windows, *arguments, **options):
        read.extend(windows)
        return pooled(network, windows, *arguments, **options)

    monkeypatch.setattr(Network, "pooled", recording)
    return read
