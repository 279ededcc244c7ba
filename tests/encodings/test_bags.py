import pytest

from alsweep.core.corpus import Corpus
from alsweep.core.items import Item
from alsweep.core.tasks import CLASSIFICATION
from alsweep.encodings.hashing import Hashing
from alsweep.encodings.tfidf import Tfidf
from alsweep.testing import check_encoding
from alsweep.utils.arrays import is_sparse
from tests.helpers import context_of


@pytest.mark.parametrize("encoding", [Hashing(), Tfidf()])
def test_the_contract(encoding):
    check_encoding(encoding)


def test_tfidf_is_sparse_and_knows_no_test_word():
    splits = {
        "pool": [Item("1", "good film", ("a",)), Item("2", "bad film", ("b",))],
        "test": [Item("3", "unseen unseen", ("a",))],
    }
    matrix = context_of(Corpus(CLASSIFICATION, splits), encoding=Tfidf(min_df=1)).encoded.matrix
    assert is_sparse(matrix) and matrix.shape == (3, 3) and matrix[[2]].nnz == 0
