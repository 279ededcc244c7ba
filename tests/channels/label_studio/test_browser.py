"""Batches labelled with the mouse, on Label Studio's own page."""

import json

import pytest

from alsweep.channels.batch_files import label_studio_task
from alsweep.project.folder import ProjectFolder
from tests.browsing import fresh_browser
from tests.channels.label_studio.studio import LEAD, PASSWORD
from tests.helpers import wait_for, write
from tests.project.playing import exported

pytestmark = pytest.mark.label_studio

MARKUP = "<img src=x onerror=alert(1)> <b>$text</b>"
PLACE_OF_WORD = """(text, word) => {
    const nodes = document.createTreeWalker(text, NodeFilter.SHOW_TEXT);
    while (!nodes.nextNode().data.includes(word));
    const range = document.createRange(), start = nodes.currentNode.data.indexOf(word);
    range.setStart(nodes.currentNode, start);
    range.setEnd(nodes.currentNode, start + word.length);
    return range.getBoundingClientRect().toJSON();
}"""


@pytest.fixture
def page(studio):
    with fresh_browser(width=1200) as page:
        page.goto(f"{studio.url}/user/login/")
        page.fill("#email", LEAD)
        page.fill("#password", PASSWORD)
        page.keyboard.press("Enter")
        page.wait_for_url(lambda url: "login" not in url)
        yield page


def follow_directions(page, printed):
    page.goto(next(word for word in printed.split() if word.startswith("http://")))
    page.get_by_text("Label All Tasks").click()
    return page.locator(".lsf-htx-richtext")


def submit(page):
    with page.expect_response(lambda r: r.request.method == "POST" and "/annotations" in r.url):
        page.get_by_test_id("bottombar-submit-button").click()


def test_documents_with_markup_names_and_a_suggestion(cli, new, page):
    # Any three hold both labels, without which the model suggests nothing.
    cues = {"soup": "food", "goal": "sport", "rice": "food", "race": "sport"}
    truth = {f"{MARKUP} {cue}": label for cue, label in cues.items()}
    names = {"food": "meals & <drinks>", "sport": "games"}
    settings = "budget.initial=3 ~strategy.audit oracle.suggestions=true"
    settings += " \"data.label_names={food:'meals & <drinks>',sport:games}\""
    text, seen = follow_directions(page, new(truth, settings)), []
    for _ in range(3):
        wait_for(lambda: text.inner_text() in truth.keys() - seen)
        seen.append(text.inner_text())
        assert not text.locator("img, b").count()
        page.get_by_role("radio", name=names[truth[seen[-1]]]).check()
        submit(page)

    follow_directions(page, cli("project next p"))
    assert exported(cli, "p") == {shown: truth[shown] for shown in seen}
    suggested = page.get_by_role("radio", checked=True).get_attribute("name")
    submit(page)
    assert "Done" in cli("project next p")
    (last,) = truth.keys() - seen
    assert names[exported(cli, "p")[last]] == suggested


def test_a_span_after_emoji_and_a_line_break_lands_on_its_word(cli, new, lead, page):
    write("odd.json", [{"text": f"😀😀 {MARKUP}\r\na\r\nb\r\nc  soup x y z"}])
    text = follow_directions(page, new([], "data.path=odd.json data.task=tagging"))
    page.locator(".lsf-label", has_text="food").click()
    box = text.evaluate(PLACE_OF_WORD, "soup")
    page.mouse.move(box["left"] + 1, middle := box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["right"] - 1, middle, steps=4)
    page.mouse.up()
    submit(page)

    assert "Done" in cli("project next p")
    row = json.loads(cli("export p"))
    tagged = zip(row["tokens"], row["tags"], strict=True)
    assert [(word, tag) for word, tag in tagged if tag != "O"] == [("soup", "B-food")]

    store = ProjectFolder.at("p").open_store()
    (suggested,) = label_studio_task(store, 1, row["spans"])["predictions"]
    (marked,) = lead.tasks()[0]["annotations"]
    assert suggested["result"][0]["value"] == marked["result"][0]["value"]
