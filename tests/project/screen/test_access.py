"""Who gets in, what each link allows, and how bad requests are refused."""

import json
import socket
import stat

import pytest
import requests
from hypothesis import given
from hypothesis import strategies as st
from platformdirs import user_config_path

from alsweep.project.screen import server
from alsweep.project.screen.access import Address, Link, Links
from tests.project.playing import LABELS, documents, history, sentences
from tests.project.screen.serving import Client

TRUTH = documents(30)


def calls(*routers):
    for route in (route for router in routers for route in router.routes):
        path = route.path.removeprefix("/api/").replace("{what}", "labelled")
        yield path, {} if "POST" in route.methods else None


def test_every_call_needs_the_secret_in_its_header(serve):
    owner, _ = serve(TRUTH)
    token = owner.link.partition("=")[2]
    for wrong in ("", "é", token[:-1]):
        stranger = Client(f"{owner.origin}/?token={wrong}")
        for path, body in calls(server.anyone, server.reviewers, server.owner):
            assert "secret" in stranger(path, body, status=401, token=token)["error"]
        assert requests.get(stranger.link).status_code == 401
    policy = requests.get(owner.link).headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'none'") and "unsafe" not in policy


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9"}, 200),  # as through an SSH tunnel
        ({"Host": "label.example", "Origin": "https://label.example"}, 200),
        ({"Origin": "https://label.example"}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "127.0.0.1.other.example"}, 403),
        ({"Host": "["}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:9"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_only_our_own_host_and_origin_are_served(serve, headers, status):
    owner, _ = serve(TRUTH, public="https://label.example")
    reply = requests.get(f"{owner.origin}/api/next", headers=owner.headers | headers)
    assert reply.status_code == status


def test_a_shared_screen_answers_to_this_machines_names_and_gives_others_links_to_them():
    address, name = Address("0.0.0.0", 80), socket.gethostname()
    assert address.is_shared and not Address("::1", 80).is_shared
    assert address.answers_to(f"{name}:80") and address.answers_to("192.0.2.1:80")
    assert not address.answers_to("other.example")
    assert not Address("127.0.0.1", 80).answers_to("192.0.2.1:80")
    assert address.link(Link("t", "owner")) == "http://127.0.0.1:80/?token=t"
    assert address.link(Link("t", "annotator", "a1")) == f"http://{name}:80/?token=t"


def test_an_invited_link_cannot_change_the_project_or_take_its_data(serve):
    owner, project = serve(TRUTH)
    annotator, reviewer = owner.invited("A1"), owner.invited("a2", "reviewer")
    for path, body in calls(server.owner):
        reviewer(path, body, status=403)
    for path, body in calls(server.owner, server.reviewers):
        annotator(path, body, status=403)
    (owners,) = owner.label(TRUTH, 1)
    own, _ = annotator("next", count=100)["items"]
    for body in (
        {"id": owners["id"]},
        {"id": project.store.id_of(list(project.store.scan_in_random_order())[-1])},
        {"id": own["id"], "annotator": "a2"},
        {"id": own["id"], "via": "review"},
    ):
        annotator("answers", body | {"label": "food"}, status=403)
    annotator.named("annotator")("history", status=403)
    annotator("history", everyone=True, status=403)
    seen = json.dumps([annotator(path) for path in ("state", "progress", "history")])
    assert not any(text in seen for text in TRUTH) and str(project.folder.path) not in seen
    annotator("answers", {"id": own["id"], "label": "food"})
    assert [entry.by for entry in history("texts-project")] == ["annotator", "a1"]


def test_links_outlive_the_server_outside_the_project_until_they_are_revoked(serve, here):
    owner, project = serve(TRUTH)
    a1, a2 = owner.invited("a1"), owner.invited("a2")
    assert "already" in owner("links", {"name": "A1"}, status=400)["error"]
    owner("revocations", {"name": "a1"})
    a1("next", status=401)
    a2("next")
    links = Links(project.folder.path)
    assert [link.name for link in links.all] == [None, "a2"]
    files = b"".join(file.read_bytes() for file in here.rglob("*") if file.is_file())
    assert not any(link.token.encode() in files for link in links.all)
    assert stat.S_IMODE((user_config_path("alsweep") / "screens").stat().st_mode) == 0o700
    links.renew()
    for person in (owner, a2):
        person("next", status=401)


def test_malformed_and_oversized_requests_are_refused_with_their_cause(serve):
    owner, _ = serve(TRUTH)
    id = json.dumps(owner("next")["items"][0]["id"])
    for content, status, cause in [
        ("{", 400, "malformed"),
        ("[" * 100_000, 400, "body"),
        (b"\xff\xfe{", 400, "body"),
        (f'{{"id": {id}}}', 400, "label: Field required"),
        (f'{{"id": {id}, "label": "food", "lable": 1}}', 400, "lable"),
        (f'{{"id": {id}, "label": "fod"}}', 400, "Did you mean 'food'"),
        (f'{{"id": {id}, "label": "\\ud83d"}}', 400, "not a label"),
        ('{"id": "1 OR 1=1", "label": "food"}', 400, "No text to label"),
        (f'{{"id": {id}, "label": "{"x" * 3_000_000}"}}', 413, "1 MB"),
        (iter([b" " * 500_000] * 3), 413, "1 MB"),  # with no length given
    ]:
        reply = requests.post(f"{owner.origin}/api/answers", content, headers=owner.headers)
        assert (reply.status_code, cause in reply.json()["error"]) == (status, True), reply.text
    assert "count" in owner("next", count=0, status=400)["error"]
    assert not history("texts-project")
    form = {"Content-Type": "application/x-www-form-urlencoded"}  # as curl -d sends it
    content = f'{{"id": {id}, "label": "food"}}'
    assert requests.post(f"{owner.origin}/api/answers", content, headers=owner.headers | form).ok


def test_no_label_makes_the_server_fail_and_one_that_it_takes_is_stored_as_it_came(serve):
    owner, _ = serve(sentences(3), f"{LABELS} data.task=tagging")
    id = owner("next")["items"][0]["id"]
    atoms = st.none() | st.booleans() | st.integers(-1, 30) | st.sampled_from(["food", "", "O"])
    values = st.recursive(
        atoms, lambda v: st.lists(v, max_size=3) | st.dictionaries(st.just("end"), v)
    )
    spans = st.lists(
        st.tuples(st.integers(-1, 12), st.integers(0, 40), st.just("food")).map(list), max_size=2
    )

    @given(values | spans)
    def check(label):
        status = owner.send("answers", {"id": id, "label": label}).status_code
        assert status in (200, 400)
        if status == 200:
            assert set(map(tuple, owner("history")["items"][0]["label"])) == set(map(tuple, label))

    check()
    assert history("texts-project")
