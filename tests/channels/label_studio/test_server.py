"""Projects through a real Label Studio."""

import shutil
from pathlib import Path

import pytest

from alsweep.channels.label_studio.client import Client
from tests.channels.label_studio.studio import LEAD, LEGACY_TOKEN, SECOND, annotation
from tests.helpers import start, wait_for
from tests.project.playing import (
    OTHER,
    TRUTHS,
    answer,
    asked,
    documents,
    exported,
    rows_of,
    spans_in,
    status,
    write_table,
)

pytestmark = pytest.mark.label_studio

TRUTH = documents(30)


def texts_of(tasks):
    return [task["data"]["text"] for task in tasks]


def is_stored(secret):
    files = filter(Path.is_file, Path("p").rglob("*"))
    return any(secret.encode() in file.read_bytes() for file in files)


@pytest.mark.parametrize("task", TRUTHS)
def test_a_whole_project(cli, new, lead, task):
    truth = TRUTHS[task](30)
    printed = new(truth, f"data.task={task} budget.total=12 oracle.suggestions=true")
    assert f"/projects/{lead.project}/data" in printed
    first = lead.work(truth)
    cli("project next p")
    assert "4 of 4 items need a label" in cli("project next p")  # a suggestion is no answer
    suggested = [task for task in lead.tasks() if task["predictions"]]
    assert set() < set(texts_of(suggested)) < set(last := lead.work(truth))  # the audit's have none
    assert "Done" in cli("project next p")

    assert len({*first, *last}) == len(lead.tasks()) == 12
    got = spans_in(cli, "p") if task == "tagging" else exported(cli, "p")
    assert got == {text: truth[text] for text in first + last}
    assert not is_stored(LEGACY_TOKEN)


def test_skips_corrections_and_a_new_label(cli, new, lead):
    new(TRUTH, "budget.total=12")
    skipped, changed, redone, *_ = texts_of(lead.tasks())
    lead.work(TRUTH | {skipped: None})
    cli("project next p 'data.labels=[art]'")
    assert (status(cli, "p")["labelled"], status(cli, "p")["skipped"]) == (7, 1)
    assert '"art"' in lead.call("GET", f"projects/{lead.project}/")["label_config"]

    made = {task["data"]["text"]: task["annotations"] for task in lead.tasks()}
    lead.call("PATCH", f"annotations/{made[changed][0]['id']}/", annotation(changed, "art"))
    lead.call("DELETE", f"annotations/{made[redone][0]['id']}/")
    assert f"changed from {TRUTH[changed]} to art" in cli("project next p")
    assert redone not in exported(cli, "p")
    assert {redone, skipped} < set(lead.work(TRUTH | {redone: "art", skipped: "art"}))
    assert "Done" in cli("project next p")
    assert [exported(cli, "p")[text] for text in (changed, redone, skipped)] == ["art"] * 3


def test_a_deleted_annotation_no_longer_wins_the_tie(cli, new, lead, second):
    new(TRUTH, "oracle.overlap=1 budget.total=8")
    text = lead.work({text: OTHER[label] for text, label in TRUTH.items()})[0]
    second.work(TRUTH)
    cli("project next p")
    assert exported(cli, "p")[text] == OTHER[TRUTH[text]]
    (task,) = (task for task in lead.tasks() if task["data"]["text"] == text)
    lead.call("DELETE", f"annotations/{min(one['id'] for one in task['annotations'])}/")
    cli("project next p")
    assert exported(cli, "p")[text] == TRUTH[text] and len(status(cli, "p")["review"]) == 7


def test_the_work_goes_on_when_someone_leaves_with_a_task_on_the_screen(cli, new, lead, second):
    new(TRUTH, "budget.total=16")
    left_open = lead.call("GET", f"projects/{lead.project}/next/")["data"]["text"]
    assert left_open not in (answered := second.work(TRUTH)) and len(answered) == 7
    cli("project next p")
    assert second.work(TRUTH) == [left_open]
    cli("project next p")
    assert len(later := lead.work(TRUTH)) == 8 and left_open not in later


def test_only_the_control_named_label_is_read(cli, new, lead, second):
    new(TRUTH, "budget.total=8")
    page = lead.call("GET", f"projects/{lead.project}/")["label_config"]
    extra = '<Choices name="hard" toName="text"><Choice value="yes"/></Choices></View>'
    lead.call(
        "PATCH", f"projects/{lead.project}/", {"label_config": page.replace("</View>", extra)}
    )
    tasks = lead.tasks()
    for task, person in zip(tasks, [lead, second] * 4, strict=True):
        said = annotation(text := task["data"]["text"], TRUTH[text])
        said["result"].append(
            said["result"][0] | {"from_name": "hard", "value": {"choices": ["yes"]}}
        )
        person.call("POST", f"tasks/{task['id']}/annotations/", said)
    cli("project next p")
    assert exported(cli, "p") == {text: TRUTH[text] for text in texts_of(tasks)}


def test_a_copy_of_the_folder_asks_whose_the_labelling_project_is(cli, new, lead, here):
    new(TRUTH)
    lead.work(TRUTH)
    shutil.copytree("p", "q")
    printed = cli("project next q", status=2)
    assert "is a copy" in printed and len(lead.tasks()) == 8
    cli(f"project next q {printed.partition(' add ')[2]}")
    assert len(lead.tasks()) == 16
    shutil.copytree("q", "r")
    assert "is a copy" in cli("project next r", status=2)


def test_labels_can_be_renamed_and_merged_under_its_annotations(cli, new, lead):
    new(TRUTH, "'data.labels=[food,sport,art]' budget.total=16")
    first = lead.work(TRUTH | {text: "art" for text in TRUTH if "soup" in text})
    cli("project next p")
    cli("project relabel p art=meal food=meal sport=food")
    cli("project next p")
    later = lead.work(dict.fromkeys(TRUTH, "sport"))  # the page answers with each label's key
    cli("project next p")
    names = {"food": "meal", "sport": "food"}
    assert exported(cli, "p") == {t: names[TRUTH[t]] for t in first} | dict.fromkeys(later, "food")


def test_a_share_goes_to_a_second_person_and_work_does_not_wait(cli, new, lead, second):
    new(TRUTH, "oracle.overlap=0.5")
    lead.work(TRUTH)
    assert "Labelled: 8 of" in cli("project next p")
    lead.work(TRUTH)
    shared = second.work(TRUTH | {text: OTHER[TRUTH[text]] for text in TRUTH if "rice" in text})
    disputed = [text for text in shared if "rice" in text]
    cli("project next p")

    agreement = status(cli, "p")["agreement"]
    assert (agreement["items"], agreement["agreed"]) == (8, 8 - len(disputed))
    assert agreement["annotators"] == [LEAD, SECOND]
    assert sorted(row["text"] for row in rows_of("p/labels/review/review.csv")) == sorted(disputed)
    assert disputed and exported(cli, "p").items() <= TRUTH.items()


def test_a_faulty_annotation_goes_to_review(cli, new, lead):
    truth = TRUTHS["tagging"](12)
    new(truth, "data.task=tagging budget.total=8")
    faulty = texts_of(lead.tasks())[0]
    lead.work(truth | {faulty: [[0, len(faulty), "sport"], *truth[faulty]]})
    assert "Done" in cli("project next p")
    (doubt,) = status(cli, "p")["review"]
    assert doubt["text"] == faulty and "two spans share" in doubt["why"]


def test_a_personal_token_works_until_it_is_revoked(cli, new, lead, monkeypatch):
    token = lead.call("POST", "token/")["token"]
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", token)
    new(TRUTH)
    lead.work(TRUTH)
    assert not is_stored(token)

    lead.call("POST", "token/blacklist/", {"refresh": token})
    with start("project next p") as refused:  # this process still has an access token
        printed = refused.communicate()[0]
    assert refused.returncode == 2 and "refuses the token" in printed and token not in printed
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", LEGACY_TOKEN)
    assert "Labelled: 8 of" in cli("project next p")


def test_a_wrong_token_or_address_is_named(cli, new, studio, monkeypatch):
    assert "does not answer as Label Studio" in new(TRUTH, f"oracle.url={studio.url}/x", status=2)
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", "0" * 40)
    assert "refuses the token" in new(TRUTH, status=2)
    assert not Path("p").exists()


def test_watch_outlasts_a_restart_of_the_server(cli, new, studio, lead):
    new(TRUTH, "budget.total=20")
    answered = lead.work(TRUTH, most=3)
    with start("project next p --watch") as watcher:
        try:
            next(line for line in watcher.stdout if "Watching" in line)
            studio.kill()
            next(line for line in watcher.stdout if "does not answer" in line)
            assert "Nothing is lost" in cli("project next p", status=2)
            studio.start()
            while len(answered) < 20:
                answered += wait_for(lambda: lead.work(TRUTH))
            assert "Done" in watcher.communicate(timeout=120)[0]
        finally:
            watcher.kill()
    assert exported(cli, "p") == {text: TRUTH[text] for text in answered}
    assert len(lead.tasks()) == len(set(answered)) == 20


def test_a_kill_after_any_request_sends_nothing_twice(cli, new, lead, monkeypatch, capsys):
    """Each try gets one new change through to the server, and dies before it hears of that."""
    call, changes = Client.call, []

    def call_and_die(self, method, *arguments, **query):
        reply = call(self, method, *arguments, **query)
        if method != "GET" and arguments not in changes:
            changes.append(arguments)
            raise SystemExit
        return reply

    def deaths_of(command):
        try:
            command()
        except SystemExit:
            capsys.readouterr()
            return 1 + deaths_of(command)
        return 0

    projects = lead.call("GET", "projects/")["count"]
    monkeypatch.setattr(Client, "call", call_and_die)
    assert deaths_of(lambda: new(TRUTH, "oracle.overlap=0.25")) >= 4
    lead.work(TRUTH)
    assert deaths_of(lambda: cli("project next p")) >= 3
    assert lead.call("GET", "projects/")["count"] == projects + 1
    assert len(set(texts_of(tasks := lead.tasks()))) == len(tasks) == 16
    assert sum(task["overlap"] == 2 for task in tasks) == 4


def test_what_is_answered_elsewhere_or_there_twice_is_withdrawn(cli, new, lead):
    new(TRUTH)
    known, doubled, *others = lead.tasks()
    lead.call("POST", f"projects/{lead.project}/import", [{"data": doubled["data"]}])
    write_table("p/labels/by-mail.csv", [(text := known["data"]["text"], TRUTH[text])])
    cli("project next p")
    assert sorted(lead.work(TRUTH)) == sorted(texts_of([doubled, *others]))


def test_a_project_moves_between_the_server_and_files(cli, new, studio, lead):
    new(TRUTH)
    answered = lead.work(TRUTH, most=3)
    cli("project next p")
    cli("project next p oracle=human ~oracle.url")
    assert len(asked("p")) == 5 and not {*answered} & {*asked("p")}
    answer("p", TRUTH)
    cli(f"project next p oracle=label_studio oracle.url={studio.url}")
    assert not {*(later := lead.work(TRUTH))} & {*answered, *asked("p")}
    assert len(later) == 8


def test_answers_outlive_the_labelling_project(cli, new, lead):
    new(TRUTH)
    answered = lead.work(TRUTH, most=3)
    cli("project next p")
    lead.call("DELETE", f"projects/{lead.project}/")
    shutil.move("p", "q")
    assert "delete" in cli("project next q", status=2)
    Path("q/labels/kept/label-studio.json").unlink()
    cli("project next q")
    answered += lead.work(TRUTH)
    cli("project next q")
    assert sorted(exported(cli, "q")) == sorted(answered)
