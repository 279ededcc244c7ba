// The labels to choose from. Up to nine keep their keys. Of more, the likeliest get the keys, and
// typing finds the rest.

/** @import {Category} from "./types.js" */
import { colourOf } from "./display.js";
import { digitOf, fill, h, keycap, speak } from "./dom.js";
import { state } from "./server.js";

export const KEYS = 9;

/** @param {string} text */
const folded = (text) =>
  text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replace(/[_\s-]+/g, " ")
    .toLowerCase()
    .trim();

/**
 * So that a name such as top_up_failed is not broken inside a word.
 * @param {string} title
 */
const breakable = (title) => title.split(/(?<=[_/])/).flatMap((part) => [part, h("wbr")]);

/**
 * The labels that fit what was typed, the best first.
 * @param {Category[]} labels
 * @param {string} typed
 */
function matches(labels, typed) {
  const query = folded(typed);
  /** @param {string} text */
  const holds = (text, before = "") =>
    query.split(" ").every((word) => text.includes(before + word));
  /** @param {Category} label */
  const rank = (label) => {
    const title = folded(label.title);
    const all = folded(`${label.name} ${label.title} ${label.description}`);
    const fits = [
      title === query,
      title.startsWith(query),
      holds(` ${title}`, " "),
      holds(title),
      holds(all),
    ];
    return fits.indexOf(true);
  };
  const ranked = labels
    .map((label) => ({ label, rank: rank(label) }))
    .filter(({ rank }) => rank >= 0);
  return ranked.sort((a, b) => a.rank - b.rank).map(({ label }) => label);
}

/**
 * @param {object} options
 * @param {(name: string) => void} options.onPick
 * @param {() => void} options.onLeave Takes the focus back from the box for typing.
 * @param {string[]} [options.likeliest]
 * @param {string[]} [options.suggested]
 * @param {Set<string>} [options.chosen] Shown as pressed; the caller keeps it up to date.
 */
export function chooser({ onPick, onLeave, likeliest = [], suggested = [], chosen }) {
  const { labels } = state;
  const isMany = labels.length > KEYS;
  const likely = likeliest.flatMap((name) => labels.filter((label) => label.name === name));
  const others = labels.filter((label) => !likely.includes(label));
  const namesHaveDigits = labels.some((label) => /\d/.test(label.title));
  const list = h("div", {
    class: isMany ? "choices many" : "choices",
    role: "group",
    "aria-label": "Labels",
  });
  const box = h("input", {
    type: "search",
    class: "finder",
    placeholder: `Type to find one of ${labels.length} labels`,
    "aria-label": "Find a label",
    autocomplete: "off",
    autocapitalize: "off",
    oninput: () => highlight(0),
    onkeydown: onKeyInBox,
  });
  let keyed = /** @type {Category[]} */ ([]);
  let found = /** @type {Category[]} */ ([]);
  let highlighted = 0;

  /** @param {Category} label */
  function choice(label) {
    const key = keyed.indexOf(label) + 1;
    const isHighlighted = label === found[highlighted];
    return h(
      "button",
      {
        type: "button",
        class: `choice ${colourOf(label.name)}${isHighlighted ? " highlighted" : ""}`,
        "aria-pressed": chosen?.has(label.name),
        "aria-keyshortcuts": key || null,
        onclick: () => pick(label),
      },
      key ? keycap(key) : h("span", { class: "dot" }),
      h(
        "span",
        { class: "words" },
        h("bdi", { class: "name" }, breakable(label.title)),
        label.description && h("bdi", { class: "small" }, label.description),
      ),
      suggested.includes(label.name) && h("span", { class: "tag" }, "suggested"),
    );
  }

  function render() {
    const heading = (/** @type {string} */ text) => h("h2", {}, text);
    if (box.value.trim()) {
      found = matches([...likely, ...others], box.value);
      keyed = namesHaveDigits ? [] : found.slice(0, KEYS);
      fill(list, found.length ? found.map(choice) : heading("No label has those words"));
      list.querySelector(".highlighted")?.scrollIntoView({ block: "nearest" });
      return;
    }
    // What is ticked stays in sight, however far down the list it was.
    const first = [...likely, ...others.filter((label) => isMany && chosen?.has(label.name))];
    const rest = labels.filter((label) => !first.includes(label));
    [found, keyed] = [[], isMany ? first.slice(0, KEYS) : labels];
    fill(
      list,
      first.map(choice),
      first.length > 0 && rest.length > 0 && heading("Other labels"),
      rest.map(choice),
    );
  }

  /** @param {number} place */
  function highlight(place) {
    highlighted = Math.max(0, Math.min(place, found.length - 1));
    render();
    speak(box.value.trim() ? (found[highlighted]?.title ?? "No label has those words") : "");
  }

  /** @param {Category | undefined} label */
  function pick(label) {
    if (!label) return;
    box.value = "";
    onLeave();
    onPick(label.name);
    render();
  }

  /** @param {KeyboardEvent} event */
  function onKeyInBox(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing) return;
    if (step) highlight(highlighted + step);
    else if (event.key === "Enter") pick(found[highlighted]);
    else if (/^[1-9]$/.test(event.key) && !namesHaveDigits) pick(keyed[Number(event.key) - 1]);
    else if (event.key === "Escape") {
      box.value = "";
      render();
      onLeave();
    } else return;
    event.preventDefault();
  }

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    const label = keyed[digitOf(event) - 1];
    if (label) pick(label);
    else if (isMany && /^[\p{L}\p{N}/]$/u.test(event.key)) {
      if (digitOf(event) && !namesHaveDigits) speak("Type a part of the label's name.");
      else box.focus(); // the browser then types the letter into it
      return event.key === "/";
    }
    return Boolean(label);
  }

  render();
  return { element: h("div", { class: "chooser" }, isMany && box, list), onKey };
}
