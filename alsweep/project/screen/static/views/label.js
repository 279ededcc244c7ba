// The page Label: one text, and beside it how things stand.

/** @import {Goal, Label, Part} from "../types.js" */
import { chips, directionOf, namesIn, titleOf } from "../display.js";
import { attempt, button, counted, fill, h, notice, number, refill, speak } from "../dom.js";
import { editor } from "../editor.js";
import { answer, keepFilled, queue, restart, undo } from "../queue.js";
import { call, isOwner, mayReview, refresh, state, trouble } from "../server.js";
import { searchLike } from "./search.js";

const RECENT = 5;

/** @type {Record<string, [title: string, advice: string]>} */
const ENDINGS = {
  pool: ["Every text is done", "No text is left to ask about."],
  total: ["The budget is spent", "As many texts are labelled as were planned."],
  episodes: ["The last batch is in", "To go on, start the screen with a larger budget.episodes."],
  stop: [
    "The model is good enough",
    "The stop rule is met. To go on, start the screen with stop=never.",
  ],
  goal: [
    "Every row is labelled",
    "The goal is met. Progress has the certificate and the data set.",
  ],
  skips: [
    "The goal cannot be met as things stand",
    "More texts were skipped than may be wrong. Label some of them under History, or choose a looser goal under Progress.",
  ],
  strategy: ["Nothing is left to ask", "To go on, start the screen with another strategy."],
};

/** @returns {Part} */
export function labelView() {
  const stage = h("section", { class: "stage", "aria-label": "The text to label" });
  const [standing, activity, recent] = [h("section"), h("section"), h("section")];
  const element = h(
    "div",
    { class: "with-side" },
    h("h1", { class: "unseen" }, "Label"),
    stage,
    h("aside", {}, standing, activity, isOwner() && suggestionSwitch(), recent),
  );
  let current = /** @type {ReturnType<typeof editor> | null} */ (null);
  let isReady = false;

  function showItem() {
    const item = isReady ? queue.items[0] : undefined;
    const labels = state.labels.map(({ name, title, description }) => [name, title, description]);
    const disabled = !queue.answered.length && !item?.words;
    const undoButton = () =>
      button("Undo", () => current?.undo() || undo(), { key: "Backspace", disabled });
    const facts = item
      ? [item.id, item.start, item.label, labels, queue.answered.length > 0]
      : [queue.ending, !trouble, state.total];
    let isNew = false;
    refill(stage, facts, () => {
      isNew = true;
      current = item ? editorOf(item, undoButton()) : null;
      return [current?.element ?? nothingToLabel(undoButton())];
    });
    if (!isNew || document.querySelector("dialog[open]")) return;
    scrollTo(0, 0);
    current?.enter();
    const last = queue.answered.at(-1);
    const said = last
      ? `${namesIn(last.label).map(titleOf).join(", ") || (last.label ? "None" : "Skipped")}. `
      : "";
    const part = item?.end
      ? `Judge: ${Array.from(item.text).slice(item.start, item.end).join("")}. `
      : "";
    speak(said + part + (item?.text ?? stage.querySelector("h2")?.textContent ?? ""));
  }

  function render() {
    if (!element.isConnected) return;
    showItem();
    showStanding(standing);
    showActivity(activity);
    const last = queue.answered.slice(-RECENT).reverse();
    refill(recent, [last, state.labels.map(({ title }) => title)], () => [
      last.length > 0 && h("h2", {}, h("a", { href: "#history" }, "Your last answers")),
      ...last.map(({ text, label }) =>
        h(
          "p",
          { class: "recent" },
          h("span", { dir: directionOf(text) }, text.slice(0, 200)),
          chips(label, 1),
        ),
      ),
    ]);
  }

  return {
    element,
    async enter() {
      queue.onChange = render;
      const started = restart();
      render();
      await started;
      isReady = true;
      render();
    },
    update() {
      if (isReady) keepFilled();
      render();
    },
    onKey(event) {
      if (current?.onKey(event)) return true;
      if (event.key === "Backspace") undo();
      return event.key === "Backspace";
    },
  };
}

/** Marks that are not saved yet outlast a look at another page, and a change to the guidelines. */
let draft = /** @type {{id: string, start?: number, label: Label} | null} */ (null);

/**
 * @param {(typeof queue.items)[number]} item
 * @param {HTMLElement} undoButton
 */
function editorOf(item, undoButton) {
  const similar = button("Find similar", () => searchLike(item), { kind: "quiet" });
  return editor({
    item,
    label: draft?.id === item.id && draft.start === item.start ? draft.label : item.label,
    onDraft(label) {
      draft = { id: item.id, start: item.start, label };
    },
    onAnswer(label) {
      draft = null;
      answer(label);
    },
    actions: mayReview() ? [undoButton, similar] : [undoButton],
  });
}

/** @param {HTMLElement} undoButton */
function nothingToLabel(undoButton) {
  if (trouble)
    return notice(
      "Waiting for the server",
      h("p", {}, "The next text comes as soon as it is back."),
      undoButton,
    );
  if (queue.ending === undefined)
    return h("div", { class: "card notice waiting", "aria-busy": true });
  const [title, advice] = ENDINGS[queue.ending ?? ""] ?? [
    "Nothing for you just now",
    "The open texts are with other people, or the model is choosing the next. They will appear here.",
  ];
  const more = Math.ceil((state.total ?? 0) / 2);
  const canRaise = queue.ending === "total" && isOwner();
  return notice(
    title,
    h("p", {}, advice),
    h(
      "div",
      { class: "row" },
      undoButton,
      canRaise &&
        button(`Add ${number(more)} ${state.unit}`, () =>
          change({ total: Math.ceil(state.spent) + more }),
        ),
      h("a", { class: "button primary", href: "#progress" }, "See the progress"),
    ),
  );
}

/** @param {Goal} goal */
function workLeft({ met, stage, left, promise }) {
  if (met) return `With the model's labels, the data set is complete: ${promise}.`;
  if (left === null) return `Goal: every row labelled, ${promise}.`;
  const texts = counted(left, "more text");
  if (stage === "finishing") return `The check is done. ${texts} to go.`;
  if (stage === "checking") return `The model is being checked. About ${texts} to go.`;
  return `About ${texts} to go, until the model can label the rest.`;
}

/** @param {HTMLElement} section */
function showStanding(section) {
  const { labelled, pool, spent, total, unit, estimate, goal } = state;
  const outlook = goal ? workLeft(goal) : estimate;
  const own = state.people.find(({ name }) => name === state.counts_as)?.answers ?? 0;
  refill(section, [labelled, pool, spent, total, own, outlook, goal?.left], () => [
    h(
      "p",
      { class: "figure" },
      number(labelled),
      " ",
      h("small", {}, `of ${number(pool)} labelled`),
    ),
    h("progress", {
      value: total ? spent : labelled,
      max: total ?? (goal?.left == null ? pool : labelled + goal.left),
      "aria-label": "Progress",
    }),
    h(
      "p",
      { class: "small" },
      `${counted(own, "answer")} by you.`,
      total && ` Budget: ${number(spent)} of ${number(total)} ${unit}.`,
    ),
    outlook && h("p", { class: "small" }, `${outlook} `, h("a", { href: "#progress" }, "More")),
  ]);
}

/** @param {HTMLElement} section */
function showActivity(section) {
  const { stage, message, done = 0, total = 0 } = state.activity;
  refill(section, state.activity, () => {
    if (stage === "trouble") {
      return [
        h(
          "p",
          { class: "note" },
          h("b", {}, "The model cannot learn. "),
          `Your answers are still saved. ${message}`,
        ),
      ];
    }
    if (stage === "ready") return [];
    return [
      h(
        "h2",
        {},
        done
          ? `Encoding the texts: ${Math.floor((100 * done) / total)}%`
          : "Getting the model ready",
      ),
      h("progress", { value: done, max: total || 1, "aria-label": "Encoding the texts" }),
      h(
        "p",
        { class: "small" },
        "You can label meanwhile. Until the model can choose, texts come at random.",
      ),
    ];
  });
}

function suggestionSwitch() {
  const box = h("input", { type: "checkbox", role: "switch", checked: state.suggestions });
  const advice = h("p", { class: "small" });
  const explain = () =>
    fill(advice, box.checked && "Texts that measure the model come without one.");
  box.addEventListener("change", async () => {
    /** @type {HTMLElement | null} */ (document.querySelector(".text"))?.focus({
      preventScroll: true,
    });
    await change({ suggestions: box.checked });
    box.checked = state.suggestions;
    explain();
  });
  explain();
  return h("section", {}, h("label", { class: "row" }, box, "Show suggestions"), advice);
}

/** @param {object} settings */
async function change(settings) {
  await attempt(() => call("settings", { body: settings }));
  await refresh();
}
