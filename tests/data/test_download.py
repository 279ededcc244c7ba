import hashlib
import io
import logging
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from alsweep.data import download
from alsweep.data.documents import ReviewPolarity
from alsweep.data.download import CREDITS, Remote, download_corpus
from alsweep.utils.downloads import data_folder, fetch
from alsweep.utils.errors import InputError


@pytest.fixture
def publish(save, tmp_path, monkeypatch):
    """Serve a file on loopback, as the only remote of review_polarity. No real address is left."""
    monkeypatch.setenv("ALSWEEP_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "REMOTES", {})
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()

        def serve(name, content):
            save(f"served/{name}", content)
            url = f"http://127.0.0.1:{server.server_port}/{name}"
            remote = Remote(url, hashlib.sha256(content).hexdigest(), "1 kB")
            download.REMOTES["review_polarity"] = [remote]
            return remote

        yield serve
        server.shutdown()


def archive(*names):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w:gz") as tar:
        for name in names:
            member = tarfile.TarInfo(name)
            member.size = len(name)
            if " -> " in name:
                member.name, member.linkname = name.split(" -> ")
                member.type, member.size = tarfile.SYMTYPE, 0
            tar.addfile(member, io.BytesIO(name.encode()))
    return out.getvalue()


def test_fetch_announces_the_size_and_downloads_once(publish, tmp_path, caplog):
    remote, destination = publish("a.bin", b"content"), tmp_path / "new" / "a.bin"
    with caplog.at_level(logging.INFO):
        for _ in range(2):
            fetch(remote.url, destination, checksum=remote.checksum, size=remote.size)
    assert destination.read_bytes() == b"content"
    assert caplog.text.count("(1 kB)") == 1


@pytest.mark.parametrize(
    ("suffix", "checksum", "message"), [("", "0" * 64, "checksum"), (".gone", None, "404")]
)
def test_a_failed_fetch_leaves_nothing(publish, tmp_path, suffix, checksum, message):
    url = publish("a.bin", b"content").url + suffix
    with pytest.raises(InputError, match=message):
        fetch(url, tmp_path / "new" / "a.bin", checksum=checksum, size="1 kB")
    assert not list(tmp_path.glob("new/*"))


def test_a_downloaded_corpus_loads(publish):
    publish("r.tar.gz", archive("txt_sentoken/pos/1.txt", "txt_sentoken/neg/1.txt"))
    assert "Pang and Lee" in download_corpus("review_polarity")[-1]
    corpus = ReviewPolarity(data_folder() / "review_polarity", dev=0, test=0).load()
    assert corpus.labels == ("neg", "pos")
    assert "already" in download_corpus("review_polarity")[0]


@pytest.mark.parametrize("way", ["upwards", "absolute", "link"])
def test_an_archive_cannot_write_outside_its_folder(publish, tmp_path, way):
    names = {
        "upwards": ["../../escaped.txt"],
        "absolute": [f"{tmp_path}/escaped.txt"],
        "link": [f"door -> {tmp_path}", "door/escaped.txt"],
    }
    publish("r.tar.gz", archive("fine.txt", *names[way]))
    with pytest.raises(InputError, match="safely"):
        download_corpus("review_polarity")
    assert not list(tmp_path.rglob("escaped.txt"))
    assert not (data_folder() / "review_polarity").exists()


@pytest.mark.parametrize("name", ["aurc_cross", *sorted(CREDITS.keys() - download.REMOTES.keys())])
def test_the_other_corpora_come_with_steps(name):
    text = "\n".join(download_corpus(name))
    assert str(data_folder()) in text
    assert "Please cite" in text


def test_a_mistyped_name():
    with pytest.raises(InputError, match="Did you mean 'imdb'"):
        download_corpus("imbd")
