// The page Search: find unlabelled texts, and label one of them or many at once.

/** @import {Item, Label, Part} from "../types.js" */
import { chooser, KEYS } from "../chooser.js";
import { directionOf, namesIn, titleOf } from "../display.js";
import {
  button,
  counted,
  fill,
  h,
  messageOf,
  moveFocus,
  notice,
  number,
  select,
  speak,
  toast,
} from "../dom.js";
import { editInDialog } from "../editor.js";
import { call, flush, send, state } from "../server.js";

const SHOWN = 400; // characters of a hit
const WAYS = { words: "Has the words", text: "Is like the text", label: "Is like the label" };

/** The last search, which stays while other pages are shown. */
let query = { by: "words", typed: "", item: /** @type {Item | null} */ (null) };

/** @param {Item} item */
export function searchLike(item) {
  query = { by: "text", typed: item.text.slice(0, 5000).replace(/\s+/g, " "), item };
  location.hash = "search";
}

/**
 * A part of the text, with the searched words in bold.
 * @param {string} text
 */
function excerpt(text) {
  const words = query.by === "words" ? (query.typed.match(/[^\s"“„”]+/g) ?? []) : [];
  const pattern = new RegExp(
    `(${words.map((word) => word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")).join("|") || "$^"})`,
    "iu",
  );
  const first = text.search(pattern);
  const start = first > SHOWN - 50 ? first - 100 : 0;
  const part =
    (start ? "… " : "") +
    text.slice(start, start + SHOWN) +
    (start + SHOWN < text.length ? " …" : "");
  return part.split(pattern).map((piece, place) => (place % 2 ? h("b", {}, piece) : piece));
}

/** @returns {Part} */
export function searchView() {
  const isTagging = state.task === "tagging";
  const ticked = /** @type {Set<Item>} */ (new Set());
  const chosen = /** @type {Set<string>} */ (new Set()); // where a text can have several labels
  const done = /** @type {Item[][]} */ ([]);
  let hits = /** @type {Item[]} */ ([]);
  let [current, searches, found] = [0, 0, ""];

  const box = h("input", {
    type: "search",
    dir: "auto",
    "aria-label": "What to find",
    value: query.typed,
    maxlength: 5000,
  });
  const label = select(
    state.labels.map(({ name, title }) => [name, title]),
    { "aria-label": "Label", onchange: search },
  );
  const way = select(
    Object.entries(WAYS),
    { "aria-label": "How to search", onchange: onWay },
    query.by,
  );
  const summary = h("p", { class: "small", role: "status" });
  const list = h("div", {
    class: "list",
    role: "listbox",
    "aria-label": "Texts found",
    "aria-multiselectable": !isTagging,
  });
  const tools = h("div", { class: "row" });
  const target = h("h2");
  const rows = () => /** @type {HTMLElement[]} */ ([...list.children]);
  const focusRow = () => rows()[current]?.focus();
  /** Among many labels, the one that was searched for gets the first key. */
  const newChooser = () =>
    chooser({
      onPick,
      onLeave: focusRow,
      likeliest: query.by === "label" && state.labels.length > KEYS ? [label.value] : [],
      chosen: state.task === "multilabel" ? chosen : undefined,
    });
  let labels = newChooser();
  const empty = h("div");

  function onWay() {
    [box.hidden, label.hidden] = [way.value === "label", way.value !== "label"];
    box.placeholder =
      way.value === "words" ? "refund “credit card”" : "Write a text of the kind that you want";
    return search();
  }

  async function search() {
    const item = way.value === "text" && box.value === query.typed ? query.item : null;
    query = { by: way.value, typed: box.value, item };
    const what = item?.id ?? (query.by === "label" ? label.value : box.value.trim());
    const turn = ++searches;
    fill(summary, what && "Searching…");
    await flush();
    const reply =
      what &&
      (await call("search", { body: { by: item ? "item" : query.by, what } }).catch(messageOf));
    if (turn !== searches) return;
    [hits, current] = [reply.items ?? [], 0];
    const former = labels;
    labels = newChooser();
    former.element.replaceWith(labels.element);
    ticked.clear();
    found =
      reply.total == null
        ? "The most alike come first."
        : `${counted(reply.total, "unlabelled text")} found.`;
    if (reply.labelled)
      found += ` Another ${number(reply.labelled)} ${reply.labelled === 1 ? "has" : "have"} a label already.`;
    if (reply.total > hits.length) found += ` These are the first ${hits.length}.`;
    if (!reply.items) found = "";
    const advice =
      "Labels that you give here teach the model. They never enter the estimate, since you picked the texts.";
    const nothing = notice(
      reply ? "Nothing found" : "Find the texts that the model needs",
      h("p", {}, reply ? "Try fewer words, or search by likeness." : advice),
    );
    fill(
      empty,
      typeof reply === "string" && reply
        ? h("p", { class: "note", role: "alert" }, reply)
        : !hits.length && nothing,
    );
    render();
    if (document.activeElement !== label && document.activeElement !== way) focusRow();
  }

  function render() {
    fill(summary, found);
    fill(
      list,
      hits.map((item, place) =>
        h(
          "div",
          {
            class: isTagging ? "entry" : "entry tickable",
            role: "option",
            tabindex: place ? -1 : 0,
            onfocus: () => {
              current = place;
              showTicks();
            },
            onclick: () => (isTagging ? open() : toggle(item)),
          },
          h("span", { class: "passage", dir: directionOf(item.text) }, excerpt(item.text)),
        ),
      ),
    );
    fill(
      tools,
      !isTagging && hits.length > 0 && button("Tick all", toggleAll, { key: "*" }),
      button("Undo", undo, { key: "Backspace", disabled: !done.length }),
    );
    showTicks();
  }

  function showTicks() {
    for (const [place, row] of rows().entries()) {
      row.setAttribute("aria-selected", String(ticked.has(hits[place])));
      row.classList.toggle("current", place === current && !ticked.size);
    }
    fill(
      target,
      ticked.size
        ? `Label the ${counted(ticked.size, "ticked text")} as`
        : "Label the outlined text as",
    );
    side.hidden = !hits.length || isTagging;
  }

  /** @param {Item | undefined} item */
  function toggle(item) {
    if (item && !ticked.delete(item)) ticked.add(item);
    showTicks();
  }

  function toggleAll() {
    const wereAll = ticked.size === hits.length;
    ticked.clear();
    for (const item of wereAll ? [] : hits) ticked.add(item);
    focusRow();
    showTicks();
  }

  /** @param {string} name */
  function onPick(name) {
    if (state.task === "classification") give(name);
    else if (!chosen.delete(name)) chosen.add(name);
  }

  function open() {
    const item = hits[current];
    if (item)
      editInDialog("Label this text", {
        item,
        onAnswer: (label) => label !== null && give(label, [item]),
      });
  }

  /**
   * @param {Label} label
   * @param {Item[]} items
   */
  function give(label, items = ticked.size ? [...ticked] : hits.slice(current, current + 1)) {
    if (!items.length) return;
    if (items.length > 1) send("bulk", { ids: items.map(({ id }) => id), label });
    else send("answers", { id: items[0].id, label, via: "search" });
    done.push(items);
    toast(
      `${counted(items.length, "text")} labelled: ${namesIn(label).map(titleOf).join(", ") || "none"}`,
    );
    hits = hits.filter((item) => !items.includes(item));
    ticked.clear();
    [current, found] = [
      Math.max(0, Math.min(current, hits.length - 1)),
      `${counted(hits.length, "text")} left in this list.`,
    ];
    render();
    if (hits.length) focusRow();
    else search();
  }

  function undo() {
    const items = done.pop() ?? [];
    for (const { id } of items) send("withdrawals", { id, via: "search" });
    hits.splice(current, 0, ...items);
    if (items.length) speak(`${counted(items.length, "label")} taken back`);
    if (items.length) fill(empty);
    found = `${counted(hits.length, "text")} left in this list.`;
    render();
    focusRow();
  }

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    if (event.key === "Backspace") undo();
    else if (event.key === "Enter" && chosen.size) give([...chosen]);
    else if (event.key === "Enter") open();
    else if (event.key === "Escape" || (event.key === "ArrowUp" && current === 0)) box.select();
    else if (isTagging) return moveFocus(event, rows());
    else if (event.key === " ") toggle(hits[current]);
    else if (event.key === "*") toggleAll();
    else return moveFocus(event, rows()) || labels.onKey(event);
    return true;
  }

  const apply = button("Give these labels", () => chosen.size && give([...chosen]), {
    key: "Enter",
    kind: "primary",
  });
  const side = h(
    "aside",
    { class: "card for-hits", hidden: true },
    target,
    labels.element,
    state.task === "multilabel" && apply,
  );
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    search().then(focusRow);
  };
  const form = h(
    "form",
    { class: "row filters", onsubmit },
    way,
    box,
    label,
    h("button", { class: "button primary" }, "Search"),
  );
  const results = h(
    "div",
    { class: "stack" },
    h("div", { class: "row apart" }, summary, tools),
    empty,
    list,
  );
  return {
    element: h(
      "div",
      { class: "stack" },
      h("h1", { class: "unseen" }, "Search"),
      form,
      h("div", { class: "with-side wide" }, results, side),
    ),
    onKey,
    enter() {
      onWay();
      box.select();
    },
  };
}
