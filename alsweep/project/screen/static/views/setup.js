// The questions that make a project of a file.

/** @import {Part, Questions} from "../types.js" */
import { directionOf } from "../display.js";
import { counted, field, fill, h, messageOf, select } from "../dom.js";
import { call, chosenName, refresh, setName, state } from "../server.js";

const PREVIEWED = 8; // labels
const TASKS = [
  ["classification", "One label", "Each text gets one, such as its topic.", "positive\nnegative"],
  [
    "multilabel",
    "Several labels",
    "A text can have any number of them.",
    "price\ndelivery\nquality",
  ],
  ["tagging", "Spans", "Words are marked, such as names.", "person\nplace"],
];
/** @type {[string, string][]} */
const GOALS = [
  ["model", "A good model"],
  ["dataset", "Every row labelled, with a guarantee"],
];

/**
 * One on each line, or on a single line with commas between them.
 * @param {string} text
 */
const labelsIn = (text) => [
  ...new Set(
    text
      .trim()
      .split(text.trim().includes("\n") ? "\n" : /[,;，、،]/)
      .map((name) => name.trim())
      .filter(Boolean),
  ),
];

/** @returns {Part} */
export function setupView() {
  const questions = /** @type {Questions} */ (state.questions);
  const { columns } = questions;
  /** @param {string} name */
  const column = (name) => columns.find((each) => each.name === name);
  /** @param {Questions["columns"]} some */
  const options = (some, before = "") =>
    some.map(({ name }) => /** @type {[string, string]} */ ([name, before + name]));
  const longest = columns.toSorted(
    (a, b) => b.examples.join("").length - a.examples.join("").length,
  )[0];
  const fewValued = columns.filter(
    ({ name, values }) => values.length || name === questions.label_column,
  );

  const text = select(
    options(columns),
    { onchange: update },
    questions.text_column ?? longest.name,
  );
  const known = select(
    [["", "No"], ...options(fewValued, "Yes, in the column ")],
    { onchange: takeLabels },
    questions.label_column ?? "",
  );
  const goal = select(GOALS, {}, questions.goal);
  const labels = h("textarea", { rows: 3, dir: "auto", required: true, oninput: update });
  const name = h("input", { value: chosenName(), maxlength: 100, autocomplete: "nickname" });
  const [examples, preview] = [h("div", { class: "examples" }), h("div", { class: "chips" })];
  const problem = h("p", { class: "note", role: "alert" }, questions.problem);
  const start = h("button", { class: "button primary" }, "Start labelling");
  const tasks = TASKS.map(([value]) =>
    h("input", {
      type: "radio",
      name: "task",
      value,
      checked: value === (questions.task ?? TASKS[0][0]),
      onchange: update,
    }),
  );
  const task = () => TASKS[tasks.findIndex(({ checked }) => checked)];

  function update() {
    fill(
      examples,
      column(text.value)?.examples.map((example) => h("p", { dir: directionOf(example) }, example)),
    );
    const names = labelsIn(labels.value);
    const chips = names
      .slice(0, PREVIEWED)
      .map((label, place) => h("bdi", { class: `chip colour-${place}` }, label));
    fill(
      preview,
      chips,
      names.length > PREVIEWED && h("span", { class: "chip none" }, `${names.length} in all`),
    );
    labels.placeholder = task()[3];
  }

  function takeLabels() {
    labels.value = [
      ...new Set([...labelsIn(labels.value), ...(column(known.value)?.values ?? [])]),
    ].join("\n");
    update();
  }

  /** @param {Event} event */
  async function onsubmit(event) {
    event.preventDefault();
    const body = {
      task: task()[0],
      labels: labelsIn(labels.value),
      text_column: text.value,
      label_column: known.value,
      goal: goal.value,
    };
    if (body.labels.length < (body.task === "tagging" ? 1 : 2))
      return fill(problem, "Give at least two labels to choose from.");
    fill(problem);
    Object.assign(start, {
      disabled: true,
      textContent: `Reading ${counted(questions.rows, "row")}…`,
    });
    try {
      await call("project", { body, query: { annotator: name.value.trim() } });
      setName(name.value.trim());
      await refresh();
    } catch (error) {
      fill(problem, messageOf(error));
      Object.assign(start, { disabled: false, textContent: "Start labelling" });
    }
  }

  const element = h(
    "form",
    { class: "card stack setup", onsubmit },
    h(
      "div",
      {},
      h("h1", {}, "Label ", h("bdi", {}, questions.file)),
      h(
        "p",
        { class: "muted" },
        `${counted(questions.rows, "row")}. Your file is only read, never changed.`,
      ),
    ),
    h(
      "fieldset",
      {},
      h("legend", {}, "What does a text get?"),
      TASKS.map(([, title, description], place) =>
        h(
          "label",
          { class: "choice" },
          tasks[place],
          h(
            "span",
            { class: "words" },
            h("span", { class: "name" }, title),
            h("span", { class: "small" }, description),
          ),
        ),
      ),
    ),
    h(
      "div",
      { class: "stack tight" },
      columns.length > 1 && field("Which column holds the text?", text),
      examples,
    ),
    h(
      "div",
      { class: "stack tight" },
      field(
        "What are the labels?",
        labels,
        "One on each line. Use plain words, since the model reads them too. You can change them later.",
      ),
      preview,
    ),
    field(
      "What do you want in the end?",
      goal,
      "For every row, you label what the model cannot and check a sample of the rest. You can change this later.",
    ),
    h(
      "div",
      { class: "row filters" },
      fewValued.length > 0 && field("Are some labelled already?", known),
      field("Your name (optional)", name),
    ),
    h("div", { class: "row actions" }, problem, start),
  );
  return {
    element,
    enter() {
      takeLabels();
      labels.focus({ preventScroll: true });
    },
  };
}
