// The frame: the pages, the keys that hold everywhere, and what to say when the server is away.

/** @import {Part} from "./types.js" */
import {
  attempt,
  button,
  byId,
  counted,
  dialog,
  field,
  h,
  isTyping,
  number,
  offerKey,
  refill,
} from "./dom.js";
import {
  call,
  chosenName,
  events,
  flush,
  isOwner,
  mayReview,
  outbox,
  refresh,
  setName,
  state,
  trouble,
} from "./server.js";
import { historyView } from "./views/history.js";
import { labelView } from "./views/label.js";
import { labelsView } from "./views/labels.js";
import { progressView } from "./views/progress.js";
import { reviewView } from "./views/review.js";
import { searchView } from "./views/search.js";
import { setupView } from "./views/setup.js";
import { teamView } from "./views/team.js";

const POLL = 1500; // milliseconds

/** @type {{id: string, title: string, view: () => Part, isAllowed?: () => boolean}[]} */
const PAGES = [
  { id: "label", title: "Label", view: labelView },
  { id: "search", title: "Search", view: searchView, isAllowed: mayReview },
  { id: "history", title: "History", view: historyView },
  { id: "review", title: "Review", view: reviewView, isAllowed: mayReview },
  { id: "guidelines", title: "Guidelines", view: labelsView },
  { id: "progress", title: "Progress", view: progressView },
  { id: "team", title: "Team", view: teamView, isAllowed: isOwner },
];

const pages = () => (state.questions ? [] : PAGES.filter((page) => page.isAllowed?.() ?? true));
const currentPage = () => pages().find(({ id }) => location.hash === `#${id}`) ?? pages()[0];

let shown = /** @type {{id: string, part: Part} | null} */ (null);
let refusals = /** @type {string[]} */ ([]);

function show() {
  if (!state) return;
  const page = currentPage();
  const id = `${page?.id} ${page && state.me.name}`;
  if (shown?.id === id) shown.part.update?.();
  else {
    shown = { id, part: page ? page.view() : setupView() };
    byId("view").replaceChildren(shown.part.element);
    byId("view").focus({ preventScroll: true });
    document.title = [page?.title, state.project, "alsweep"].filter(Boolean).join(" · ");
    scrollTo(0, 0);
    shown.part.enter?.();
  }
  if (page) showHeader(page.id);
}

/** @param {string} current */
function showHeader(current) {
  refill(byId("project"), state.project, () => [state.project]);
  refill(byId("pages"), current, () =>
    pages().map(({ id, title }) =>
      h(
        "a",
        { href: `#${id}`, "aria-current": id === current ? "page" : null },
        title,
        id === "review" && badge,
      ),
    ),
  );
  badge.textContent = state.to_review ? number(state.to_review) : "";
  refill(byId("tools"), state.me.name, () => [
    isOwner()
      ? button(chosenName() ? state.me.name : "Your name", askName, { kind: "quiet" })
      : h("bdi", {}, state.me.name),
    button("Keys", showKeys, { key: "?", kind: "quiet for-keyboards" }),
  ]);
}

const badge = h("span", { class: "badge" });

function showBanners() {
  const waiting = outbox().length;
  refill(byId("banners"), [trouble?.message, trouble && waiting, refusals], () => {
    const kept = waiting
      ? `${counted(waiting, "answer")} ${waiting === 1 ? "is" : "are"} kept in this browser until then.`
      : state
        ? "All your answers are saved."
        : "";
    const advice = trouble?.status === 0 ? " This page goes on by itself when it is back." : "";
    const dismiss = () => {
      refusals = [];
      showBanners();
    };
    return [
      trouble && h("p", { class: "banner" }, h("b", {}, trouble.message), `${advice} ${kept}`),
      refusals.length > 0 &&
        h(
          "p",
          { class: "banner" },
          h("b", {}, "An answer was not saved. "),
          refusals.join(" "),
          button("Dismiss", dismiss),
        ),
    ];
  });
}

function askName() {
  const input = h("input", {
    value: chosenName(),
    maxlength: 100,
    required: true,
    autocomplete: "nickname",
  });
  /** @param {Event} event */
  async function onsubmit(event) {
    event.preventDefault();
    close();
    if (!(await attempt(() => call("state", { query: { annotator: input.value } })))) return;
    setName(input.value);
    refresh();
  }
  const advice = `Your answers are stored under it from now on. Earlier ones stay under “${state.me.name}”.`;
  const save = h("div", {}, h("button", { class: "button primary" }, "Save"));
  const element = h("form", { class: "stack", onsubmit }, field("Name", input, advice), save);
  const close = dialog("Who is labelling?", { element, enter: () => input.select() });
}

function showKeys() {
  const isTagging = state.task === "tagging";
  const keys = [
    isTagging && ["← → ↑ ↓", "Move through the words"],
    isTagging && ["Shift →", "Select more words"],
    [
      "1 to 9",
      {
        classification: "Give that label, and go on",
        multilabel: "Tick that label",
        tagging: "Mark the selection",
      }[state.task],
    ],
    state.labels.length > 9 && ["a to z", "Find a label; Enter takes it"],
    isTagging && ["Delete", "Remove the span under the cursor"],
    isTagging && [".", "Select by letter, or by word again"],
    ["Enter", state.task === "classification" ? "Accept the suggestion" : "Save, and go on"],
    ["Space", "Skip a text that cannot be labelled"],
    ["Backspace", "Undo"],
    ...pages().map(({ title }) => [`Alt ${title[0]}`, `Go to ${title}`]),
  ].filter((row) => row !== false);
  const caps = (/** @type {string} */ names) =>
    names.split(" ").map((key) => (key === "to" ? key : h("kbd", {}, key)));
  const rows = keys.map(([names, does]) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, h("span", { class: "row" }, caps(names))),
      h("td", {}, does),
    ),
  );
  dialog("Keys", { element: h("table", { class: "keys" }, h("tbody", {}, rows)) });
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (!shown || state.questions || document.querySelector("dialog[open]")) return;
  if (/** @type {HTMLElement} */ (event.target).closest("dialog")) return; // the key has just closed it
  // With Alt, some keyboards type letters, which must still reach a box for typing.
  const isForPage =
    event.altKey && !event.ctrlKey && (!isTyping(event) || /^[a-z]$/.test(event.key));
  const page = isForPage && pages().find(({ title }) => event.code === `Key${title[0]}`);
  if (page) location.hash = page.id;
  else if (event.key === "?" && !isTyping(event)) showKeys();
  else return offerKey(event, shown.part);
  event.preventDefault();
}

addEventListener("keydown", onKey);
addEventListener("hashchange", show);
addEventListener("beforeunload", (event) => trouble && outbox().length && event.preventDefault());
events.addEventListener("state", show);
events.addEventListener("connection", showBanners);
events.addEventListener("refused", (event) => {
  refusals = [...refusals.slice(-2), /** @type {CustomEvent} */ (event).detail.reason];
  showBanners();
});

for (;;) {
  await flush();
  if (!document.hidden || !state) await refresh();
  await new Promise((resolve) => setTimeout(resolve, POLL));
}
