// The page Review: what people disagree on, and the labels that the model doubts. A key settles each.

/** @import {Item, Label, Part} from "../types.js" */
/** @typedef {{by: string | null, label: Label | null, problem?: string | null}} Side The model's has no name. */
/** @typedef {Item & {sides: Side[]}} Doubt */
import { chips, directionOf, namesIn, passage } from "../display.js";
import { attempt, button, counted, digitOf, fill, h, keycap, notice, speak } from "../dom.js";
import { editInDialog } from "../editor.js";
import { call, flush, send, state } from "../server.js";

/** @returns {Part} */
export function reviewView() {
  const stage = h("section", { class: "stage", tabindex: -1 });
  const done = /** @type {{doubt: Doubt, isSettled: boolean}[]} */ ([]);
  let doubts = /** @type {Doubt[]} */ ([]);
  let left = 0;
  const passedOver = () => done.filter(({ isSettled }) => !isSettled).length;

  async function load() {
    await flush();
    const reply = await attempt(() =>
      call("review", { query: { passed_over: String(passedOver()) } }),
    );
    if (!reply) return;
    [doubts, left] = [reply.items, reply.total - passedOver()];
    render();
  }

  /** @param {Label | null} [label] Null is a skip. Without one, the item stays open. */
  function settle(label) {
    const doubt = doubts.shift();
    if (!doubt) return;
    if (label !== undefined)
      send("answers", { id: doubt.id, label: label ?? "skip", via: "review" });
    done.push({ doubt, isSettled: label !== undefined });
    left -= 1;
    render();
    if (!doubts.length) load();
  }

  function undo() {
    const last = done.pop();
    if (!last) return;
    if (last.isSettled) send("withdrawals", { id: last.doubt.id, via: "review" });
    doubts.unshift(last.doubt);
    left += 1;
    render();
  }

  function other() {
    const [item] = doubts;
    if (item)
      editInDialog("Give the right label", { item, label: item.sides[0].label, onAnswer: settle });
  }

  /**
   * @param {Side} side
   * @param {number} place
   */
  function sideOf(side, place) {
    const guidelines = state.labels.filter(
      ({ name, description }) => description && namesIn(side.label).includes(name),
    );
    return h(
      "button",
      {
        type: "button",
        class: "choice side",
        disabled: Boolean(side.problem),
        "aria-keyshortcuts": place + 1,
        onclick: () => settle(side.label),
      },
      h(
        "span",
        { class: "row" },
        keycap(place + 1),
        h("bdi", { class: "name" }, side.by ?? "The model"),
      ),
      side.problem ??
        (state.task === "tagging" ? passage(doubts[0], side.label) : chips(side.label)),
      guidelines.map(({ title, description }) =>
        h(
          "bdi",
          { class: "small" },
          state.task === "classification" ? description : `${title}: ${description}`,
        ),
      ),
    );
  }

  function render() {
    const [doubt] = doubts;
    const undoButton = button("Undo", undo, { key: "Backspace", disabled: !done.length });
    if (!doubt) {
      const advice = passedOver()
        ? `${counted(passedOver(), "text")} that you left for later will be here next time.`
        : "Texts come here when two people disagree, or when the model doubts a label.";
      fill(
        stage,
        left <= 0 && notice("Nothing to review", h("p", {}, advice), done.length > 0 && undoButton),
      );
      return;
    }
    const isDispute = doubt.sides.every(({ by }) => by);
    const why = isDispute
      ? "People disagree. Who is right?"
      : "The model doubts this label. Who is right?";
    const actions = [
      button("Later", settle, { key: "Space" }),
      undoButton,
      button("Another label", other, { key: "Enter" }),
    ];
    const text = h(
      "p",
      {
        class: `text${doubt.text.length > 400 ? " long" : ""}`,
        dir: directionOf(doubt.text),
        tabindex: 0,
      },
      doubt.text,
    );
    const top = h(
      "div",
      { class: "row apart" },
      h("h2", {}, why),
      h("span", { class: "small" }, `${left} left`),
    );
    fill(
      stage,
      h(
        "div",
        { class: "editor" },
        h(
          "div",
          { class: "sheet" },
          top,
          doubt.topic && h("bdi", { class: "topic" }, doubt.topic),
          state.task !== "tagging" && text,
        ),
        h("div", { class: "sides" }, doubt.sides.map(sideOf)),
        h("div", { class: "row actions" }, actions),
      ),
    );
    (text.isConnected ? text : stage).focus({ preventScroll: true });
    speak(`${why} ${doubt.text}`);
  }

  return {
    element: h("div", { class: "narrow" }, h("h1", { class: "unseen" }, "Review"), stage),
    enter: load,
    update() {
      if (!doubts.length && state.to_review > passedOver()) load();
    },
    onKey(event) {
      const side = doubts[0]?.sides[digitOf(event) - 1];
      if (side && !side.problem) settle(side.label);
      else if (event.key === " ") settle();
      else if (event.key === "Enter") other();
      else if (event.key === "Backspace") undo();
      else return false;
      return true;
    },
  };
}
