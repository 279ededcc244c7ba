import string

import pytest


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    """A random BERT that spells words letter by letter, with a window of 24 pieces."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    folder = tmp_path_factory.mktemp("tiny-bert")
    letters = string.ascii_lowercase + string.digits
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{c}" for c in letters)]
    BertTokenizer(vocab={piece: n for n, piece in enumerate(pieces)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {
        "hidden_size": 8,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "intermediate_size": 8,
    }
    BertModel(
        BertConfig(vocab_size=len(pieces), max_position_embeddings=24, **sizes)
    ).save_pretrained(folder)
    return str(folder)
