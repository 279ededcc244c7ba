// The page Guidelines: the labels and what each means. The owner can change them here.

/** @import {Category, Part} from "../types.js" */
import { colourOf } from "../display.js";
import {
  attempt,
  button,
  confirmed,
  counted,
  dialog,
  field,
  h,
  refill,
  select,
  toast,
} from "../dom.js";
import { call, flush, isOwner, refresh, state } from "../server.js";

let changing = Promise.resolve(true);

/**
 * Changes go one after another, since a description may follow a new name. Gives whether it worked.
 * @param {() => object} body
 * @param {string} outcome
 */
function change(body, outcome) {
  changing = changing.then(async () => {
    await flush();
    const reply = await attempt(() => call("labels", { body: body() }));
    if (reply)
      toast(
        outcome +
          (reply.asked_again
            ? ` ${counted(reply.asked_again, "text")} will be asked about again.`
            : ""),
      );
    await refresh();
    return Boolean(reply);
  });
  return changing;
}

/**
 * @param {string} old
 * @param {string} into
 */
const merge = (old, into) => change(() => ({ rename: { [old]: into } }), `Merged into “${into}”.`);

/** @param {Category} label */
function moreFor({ name, title, count }) {
  const others = state.labels.filter((other) => other.name !== name);
  const into = select(others.map((other) => [other.name, other.title]));
  /** @param {() => unknown} work */
  const closing = (work) => () => {
    close();
    work();
  };
  const askAgain = () => change(() => ({ ask_again: [name] }), "");
  const remove = () => change(() => ({ rename: { [name]: "" } }), `Removed “${title}”.`);
  const element = h(
    "div",
    { class: "stack" },
    others.length > 0 &&
      h(
        "div",
        { class: "row filters" },
        field("Merge it into", into),
        button(
          "Merge",
          closing(() => merge(name, into.value)),
        ),
      ),
    h(
      "p",
      { class: "small" },
      count
        ? "To split it, add the new labels first. Its texts keep their label until they get another."
        : "No text has this label.",
    ),
    h(
      "div",
      {},
      count
        ? button("Ask about its texts again", closing(askAgain))
        : button("Remove it", closing(remove), { kind: "danger" }),
    ),
  );
  const close = dialog(title, { element });
}

/** @param {Category} label */
function editable(label) {
  const name = h("input", {
    value: label.name,
    dir: "auto",
    maxlength: 200,
    "aria-label": `Name of ${label.title}`,
    onchange: rename,
  });
  /** @type {HTMLTextAreaElement} */
  const description = h(
    "textarea",
    {
      rows: 2,
      dir: "auto",
      maxlength: 2000,
      placeholder: "When does it apply? Annotators see this beside every text.",
      "aria-label": `Description of ${label.title}`,
      onchange: () =>
        change(
          () => ({ describe: { [label.name]: description.value.trim() } }),
          "Description saved.",
        ),
    },
    label.description,
  );

  async function rename() {
    const [old, wanted] = [label.name, name.value.trim()];
    const isTaken = state.labels.some((other) => other.name === wanted);
    if (isTaken && wanted !== old) {
      confirmed(
        `Merge “${old}” into “${wanted}”?`,
        "They become one label. You can undo this.",
        "Merge",
        () => merge(old, wanted),
      );
    }
    /** The row stays on the page, so that the focus does. */
    const body = () => {
      label.name = wanted;
      return { rename: { [old]: wanted } };
    };
    if (isTaken || !wanted || !(await change(body, `Renamed to “${wanted}”.`)))
      name.value = label.name = old;
  }

  const uses = `${label.title === label.name ? "" : `${label.title} · `}given ${counted(label.count, "time")}`;
  const more = button(
    "Merge or split",
    () => moreFor(state.labels.find((each) => each.name === label.name) ?? label),
    { kind: "quiet" },
  );
  return [
    h(
      "div",
      { class: "stack tight" },
      name,
      h("div", { class: "row apart" }, h("span", { class: "small" }, uses), more),
    ),
    description,
  ];
}

/** @param {Category} label */
const readable = ({ title, description }) => [
  h("bdi", { class: "name" }, title),
  h("p", { dir: "auto", class: description ? "" : "muted" }, description || "No description yet."),
];

/** @returns {Part} */
export function labelsView() {
  const [list, undoing] = [h("div", { class: "list" }), h("span")];
  const added = h("input", {
    dir: "auto",
    maxlength: 200,
    required: true,
    placeholder: "A new label",
    "aria-label": "A new label",
  });
  let shown = /** @type {Category[]} */ ([]);

  /** @param {Event} event */
  async function onsubmit(event) {
    event.preventDefault();
    const [name, before] = [added.value.trim(), state.labels.length];
    if (!(await change(() => ({ add: [name] }), `Added “${name}”.`))) return;
    if (state.labels.length === before) toast(`There is a label like “${name}” already.`, "error");
    added.value = "";
  }

  function update() {
    const undo = () => change(() => ({ undo: true }), "The labels are as they were before.");
    refill(undoing, state.can_undo_relabelling, () => [
      isOwner() && state.can_undo_relabelling && button("Undo the last renaming or merging", undo),
    ]);
    const names = (/** @type {Category[]} */ labels) => labels.map(({ name }) => name).join("\n");
    const isEditing =
      list.contains(document.activeElement) && document.activeElement?.matches("input, textarea");
    if (isEditing && shown.length === state.labels.length) return;
    if (list.contains(document.activeElement) && names(shown) === names(state.labels)) return;
    refill(list, state.labels, () => {
      shown = structuredClone(state.labels);
      return shown.map((label) =>
        h(
          "div",
          { class: `entry guideline ${colourOf(label.name)}` },
          h("span", { class: "dot" }),
          (isOwner() ? editable : readable)(label),
        ),
      );
    });
  }

  const intro = isOwner()
    ? "The descriptions are your guidelines. Changes are saved as you make them, and earlier answers follow."
    : "What each label means.";
  const adding = h(
    "form",
    { class: "row filters", onsubmit },
    added,
    h("button", { class: "button primary" }, "Add"),
  );
  const top = h(
    "div",
    {},
    h("div", { class: "row apart" }, h("h1", {}, "Labels and guidelines"), undoing),
    h("p", { class: "muted" }, intro),
  );
  return {
    element: h("div", { class: "stack narrow" }, top, isOwner() && adding, list),
    enter: update,
    update,
  };
}
