import numpy as np
import pytest

from alsweep.core.needs import Need, stated
from alsweep.core.tasks import DOCUMENT_TASKS
from alsweep.core.texts import Texts
from alsweep.encodings.base import encoded
from alsweep.encodings.joined import Joined
from alsweep.encodings.tfidf import Tfidf
from alsweep.encodings.transformer import Transformer
from alsweep.testing import check_encoding
from alsweep.utils.hardware import Hardware

TEXTS = Texts(("ab cd", "cd ef", "ab ef gh"))


def test_the_parts_stand_side_by_side_and_are_not_encoded_again(
    tiny_bert, save_model, read_windows
):
    parts = [Transformer(tiny_bert, layers=(1, 2), scaled=True), Transformer(save_model("mpnet"))]
    hardware = Hardware("cpu", "bfloat16")
    alone = [encoded(part, TEXTS, TEXTS, hardware) for part in parts]
    np.testing.assert_array_equal(encoded(Joined(parts), TEXTS, TEXTS, hardware), np.hstack(alone))
    assert len(read_windows) == 2 * len(TEXTS)


def test_it_needs_and_provides_what_its_parts_do(tiny_bert):
    dense, mixed = Joined([Transformer(tiny_bert)]), Joined([Transformer(tiny_bert), Tfidf(1)])
    assert Need.DENSE in stated(dense, "provides") and Need.DENSE not in stated(mixed, "provides")
    assert Need.PRECISION in stated(mixed, "uses") and not stated(Joined([Tfidf()]), "uses")
    assert tuple(mixed.tasks) == DOCUMENT_TASKS
    rows = encoded(mixed, TEXTS, TEXTS, Hardware()).toarray()
    np.testing.assert_allclose(rows[:, 8:], Tfidf(1).encode(TEXTS, TEXTS, "cpu").toarray())


def test_it_keeps_the_contract(tiny_bert):
    check_encoding(Joined([Transformer(tiny_bert, layers=(0, 1), scaled=True, with_topic=True)]))


def test_a_parts_folder_counts_in_the_run_id_by_its_content(save_model):
    first, same, other = (
        Joined([Transformer(save_model(seed=seed))]).input_names() for seed in (0, 0, 1)
    )
    assert first == same != other


def test_a_name_in_place_of_a_part_is_refused():
    with pytest.raises(ValueError, match="_target_"):
        Joined(["minilm"])
