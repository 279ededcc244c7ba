import sys

import pytest

from alsweep.encodings.vector_files import check_readable, read_vectors
from alsweep.utils.errors import InputError
from tests.helpers import write


@pytest.fixture(autouse=True)
def without_gensim(here):
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "gensim", None)
        yield


def test_without_gensim_only_binary_files_are_refused(tmp_path):
    text, binary = write(tmp_path / "v.txt", "1 1\na 1\n"), tmp_path / "v.bin"
    binary.write_bytes(b"1 1\na \x00\x00\x80\x3f")
    check_readable(text)
    assert read_vectors(text, ["a"])["a"].tolist() == [1]
    for use in (check_readable, lambda file: read_vectors(file, ["a"])):
        with pytest.raises(InputError, match="pip install gensim"):
            use(binary)


@pytest.mark.parametrize("use", ["encoding", "warm_start=kmeans warm_start.embedding"])
def test_the_options_that_need_it_are_refused_before_any_work(cli, here, use):
    assert "pip install gensim" in cli(f"{use}=word2vec", status=2)
    assert "1 to run" in cli(f"plan {use}=glove")
    assert not list(here.iterdir())
