// One text with the means to label it, for any task.

/** @import {Item, Label} from "./types.js" */
import { chooser } from "./chooser.js";
import { directionOf, namesIn, spansIn, titleOf } from "./display.js";
import { button, dialog, fill, h, speak } from "./dom.js";
import { state } from "./server.js";
import { spanMarker } from "./spans.js";

const LONG = 400; // characters, from which a text is set smaller

/**
 * @param {object} options
 * @param {Item} options.item
 * @param {Label | null} [options.label] The one that it has already.
 * @param {(label: Label | null) => void} options.onAnswer Null is a skip.
 * @param {(label: Label) => void} [options.onDraft] Gets the ticks or spans as they change.
 * @param {HTMLElement[]} [options.actions] Further buttons.
 */
export function editor({ item, label, onAnswer, onDraft = () => {}, actions = [] }) {
  const start = label ?? item.suggestion;
  const isSuggested = label == null && item.suggestion !== undefined;
  const warning = h("p", { class: "note", role: "alert" });
  const marker =
    item.words && spanMarker(item, spansIn(start), (message) => fill(warning, message), onDraft);
  const text =
    marker?.text ?? h("p", { class: "text", dir: directionOf(item.text), tabindex: 0 }, item.text);
  text.classList.toggle("long", item.text.length > LONG);
  const focus = () => text.focus({ preventScroll: true });
  const isSingle = state.task === "classification";
  const chosen = new Set(marker || (isSingle && isSuggested) ? [] : namesIn(start));

  /** @param {string} name */
  function onPick(name) {
    if (marker) marker.mark(name);
    else if (isSingle) onAnswer(name);
    else {
      if (!chosen.delete(name)) chosen.add(name);
      speak(`${titleOf(name)} ${chosen.has(name) ? "on" : "off"}`);
      onDraft([...chosen]);
      showSubmit();
    }
  }

  function submit() {
    const answer = marker ? marker.finished() : isSingle ? start : [...chosen];
    if (answer) onAnswer(answer);
  }

  const labels = chooser({
    onPick,
    onLeave: focus,
    likeliest: item.likeliest,
    suggested: isSuggested && !marker ? namesIn(start) : [],
    chosen: marker || (isSingle && !chosen.size) ? undefined : chosen,
  });
  const submitting = h("span");
  function showSubmit() {
    const several = marker || chosen.size ? "Done" : "None of these";
    const words = isSingle ? start && (isSuggested ? "Accept" : "Keep") : several;
    fill(submitting, words && button(words, submit, { key: "Enter", kind: "primary" }));
  }
  showSubmit();

  const remark =
    isSuggested && marker && h("span", { class: "tag" }, "marks suggested by the model");
  const element = h(
    "div",
    { class: `editor ${state.task}` },
    h(
      "div",
      { class: "sheet" },
      (item.topic || remark) &&
        h("div", { class: "row apart" }, h("bdi", { class: "topic" }, item.topic), remark),
      text,
      marker?.list,
    ),
    warning,
    labels.element,
    h(
      "div",
      { class: "row actions" },
      button("Skip", () => onAnswer(null), { key: "Space" }),
      actions,
      submitting,
    ),
  );

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    if (event.key === "Enter") submit();
    else if (event.key === " ") onAnswer(null);
    else return Boolean(marker?.onKey(event) || labels.onKey(event));
    return true;
  }

  return { element, onKey, enter: focus, undo: () => marker?.undo() ?? false };
}

/**
 * The editor in a dialog, which an answer closes.
 * @param {string} title
 * @param {Parameters<typeof editor>[0]} options
 */
export function editInDialog(title, options) {
  /** @param {Label | null} label */
  const onAnswer = (label) => {
    close();
    options.onAnswer(label);
  };
  const close = dialog(title, editor({ ...options, onAnswer }));
  return close;
}
