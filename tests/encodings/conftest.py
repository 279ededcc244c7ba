import pytest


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
    from alsweep.encodings.networks import ForwardPass

    read, pooled = [], ForwardPass.pooled

    def recording(network, windows, *arguments, **options):
        read.extend(windows)
        return pooled(network, windows, *arguments, **options)

    monkeypatch.setattr(ForwardPass, "pooled", recording)
    return read
