// The page History: earlier answers, each of which can be changed or taken back.

/** @import {Answered, Label, Part} from "../types.js" */
import { chips, passage } from "../display.js";
import { attempt, button, fill, h, moveFocus, notice, select, toast } from "../dom.js";
import { editInDialog } from "../editor.js";
import { about } from "../queue.js";
import { call, flush, mayReview, send, state } from "../server.js";

const PAGE = 50;
const [ANY, SKIPPED] = ["\n", ""]; // which no label is called

/** @param {string} time */
function when(time) {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(undefined, isToday ? { timeStyle: "short" } : { dateStyle: "medium" });
}

/** @returns {Part} */
export function historyView() {
  let [count, loads] = [PAGE, 0];
  const reload = () => load();
  const words = h("input", {
    type: "search",
    dir: "auto",
    placeholder: "Words in the text",
    "aria-label": "Words in the text",
    maxlength: 500,
    oninput: reload,
  });
  const titles = state.labels.map(
    ({ name, title }) => /** @type {[string, string]} */ ([name, title]),
  );
  const label = select([[ANY, "Any label"], ...titles, [SKIPPED, "Skipped"]], {
    "aria-label": "Label",
    onchange: reload,
  });
  const whose = select(
    [
      ["false", "Your answers"],
      ["true", "Everyone's"],
    ],
    { "aria-label": "Whose answers", onchange: reload },
  );
  const [list, end] = [h("div", { class: "list" }), h("div")];
  const rows = () => /** @type {HTMLElement[]} */ ([...list.children]);

  /** @param {number} [focused] The row that is to have the focus. */
  async function load(focused) {
    const turn = ++loads;
    await flush();
    const query = {
      count: String(count),
      words: words.value,
      everyone: whose.value,
      ...(label.value !== ANY && { label: label.value }),
    };
    /** @type {{items: Answered[], more: boolean} | undefined} */
    const reply = await attempt(() => call("history", { query }));
    if (!reply || turn !== loads) return;
    const isFiltered = words.value || label.value !== ANY;
    const showMore = () => {
      count += 4 * PAGE;
      load(reply.items.length);
    };
    fill(list, reply.items.map(row));
    fill(
      end,
      reply.more && button("Show more", showMore),
      !reply.items.length && notice(isFiltered ? "No answer fits" : "No answers yet"),
    );
    if (focused !== undefined) rows()[Math.min(focused, reply.items.length - 1)]?.focus();
  }

  /**
   * @param {Answered} item
   * @param {number} place
   */
  function row(item, place) {
    const how = item.via && { search: "by search", review: "in review" }[item.via];
    const details = [whose.value === "true" && item.by, how, item.time && when(item.time)]
      .filter(Boolean)
      .join(" · ");
    return h(
      "button",
      { type: "button", class: "entry", onclick: () => change(item, place) },
      passage(item, item.label),
      h("span", { class: "verdict" }, chips(item.label), h("span", { class: "small" }, details)),
    );
  }

  /**
   * A change to someone else's answer is a reviewer's decision.
   * @param {Answered} item
   * @param {number} place
   */
  function change(item, place) {
    const isOwn = item.by === state.counts_as;
    const via = !isOwn || item.via === "review" ? "review" : null;
    /** @param {Label | null} label */
    const onAnswer = (label) => {
      if (JSON.stringify(label) === JSON.stringify(item.label)) return;
      send("answers", { ...about(item), label: label ?? "skip", via });
      toast("Answer changed");
      load(place);
    };
    const withdraw = () => {
      close();
      send("withdrawals", { ...about(item), via: item.via });
      toast("Answer taken back");
      load(place);
    };
    const actions = isOwn ? [button("Take the answer back", withdraw)] : [];
    const close = editInDialog("Change this answer", {
      item,
      label: item.label,
      onAnswer,
      actions,
    });
  }

  words.addEventListener("keydown", (event) => {
    if (!["ArrowDown", "Enter"].includes(event.key) || event.isComposing) return;
    event.preventDefault();
    rows()[0]?.focus();
  });
  const filters = h("div", { class: "row filters" }, words, label, mayReview() && whose);
  return {
    element: h(
      "div",
      { class: "stack narrow" },
      h("h1", { class: "unseen" }, "History"),
      filters,
      list,
      end,
    ),
    enter: () => load(0),
    onKey(event) {
      if (event.key === "/") words.focus();
      return event.key === "/" || moveFocus(event, rows());
    },
  };
}
