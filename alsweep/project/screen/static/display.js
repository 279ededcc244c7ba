// How labels and marked texts look, wherever they are shown.

/** @import {Item, Label, Span} from "./types.js" */
import { h } from "./dom.js";
import { state } from "./server.js";

const COLOURS = 10; // as in screen.css

/** @param {string} name */
export const titleOf = (name) => state.labels.find((label) => label.name === name)?.title ?? name;

/**
 * The class that gives a label its colour.
 * @param {string} name
 */
export const colourOf = (name) =>
  `colour-${state.labels.findIndex((label) => label.name === name) % COLOURS}`;

/**
 * @param {Label | null | undefined} label
 * @returns {string[]}
 */
export function namesIn(label) {
  if (typeof label === "string") return [label];
  const names = (label ?? []).map((part) => (typeof part === "string" ? part : part[2]));
  return [...new Set(names.filter(Boolean))];
}

/**
 * @param {Label | null | undefined} label
 * @returns {Span[]}
 */
export const spansIn = (label) =>
  state.task === "tagging" && Array.isArray(label) ? /** @type {Span[]} */ (label) : [];

/**
 * @param {Label | null} label Null for a skip.
 * @param {number} most The others are only counted.
 */
export function chips(label, most = Infinity) {
  const names = namesIn(label);
  const shown = names
    .slice(0, most)
    .map((name) => h("bdi", { class: `chip ${colourOf(name)}` }, titleOf(name)));
  const instead = h("span", { class: "chip none" }, label === null ? "skipped" : "none");
  return h(
    "span",
    { class: "chips" },
    names.length ? shown : instead,
    names.length > most && `+${names.length - most}`,
  );
}

/**
 * A text with its spans marked.
 * @param {Item} item
 * @param {Span[]} spans
 * @param {(start: number, end: number) => (Node | string)[]} [piece] Makes a stretch of the text.
 */
export function marked(item, spans, piece) {
  const letters = Array.from(item.text);
  const stretch = piece ?? ((start, end) => [letters.slice(start, end).join("")]);
  const parts = [];
  let at = 0;
  for (const [start, end, name] of spans.toSorted((a, b) => a[0] - b[0])) {
    const attributes = { class: colourOf(name), "data-title": titleOf(name) };
    const inside = stretch(start, end);
    parts.push(
      ...stretch(at, start),
      name ? h("mark", attributes, inside) : h("span", { class: "context" }, inside),
    );
    at = end;
  }
  return [...parts, ...stretch(at, letters.length)];
}

/**
 * The direction in which most of its letters run. A browser would go by the first alone, which
 * in an Arabic post is often that of a Latin name.
 * @param {string} text
 */
export function directionOf(text) {
  const letters = text.slice(0, 500).match(/\p{L}/gu) ?? [];
  const leftwards = letters.filter((letter) =>
    /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/.test(letter),
  );
  return 2 * leftwards.length > letters.length ? "rtl" : "ltr";
}

/**
 * @param {Item} item
 * @param {Label | null} [label]
 */
export const passage = (item, label) =>
  h("span", { class: "passage", dir: directionOf(item.text) }, marked(item, spansIn(label)));
