// Building the page. Text only ever becomes text nodes, never HTML.

/** @typedef {Node | string | number | false | null | undefined} Child */

/**
 * An element. A function is a listener, as in `{onclick: save}`, and all else an attribute.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} attributes
 * @param {...(Child | Child[])} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (typeof value === "boolean" && !name.startsWith("aria-"))
      element.toggleAttribute(name, value);
    else if (value != null) element.setAttribute(name, String(value));
  }
  fill(element, ...children);
  return element;
}

/**
 * @param {Element} element
 * @param {...(Child | Child[])} children
 */
export function fill(element, ...children) {
  const shown = children.flat().filter((child) => child || child === 0);
  element.replaceChildren(...shown.map((child) => (child instanceof Node ? child : String(child))));
}

/**
 * Fill it only if `facts` differ from last time, so that focus and clicks survive an update.
 * @param {HTMLElement} element
 * @param {unknown} facts
 * @param {() => Child[]} build
 */
export function refill(element, facts, build) {
  const key = JSON.stringify(facts);
  if (filledWith.get(element) === key) return;
  filledWith.set(element, key);
  fill(element, build());
}

/** @type {WeakMap<HTMLElement, string>} */
const filledWith = new WeakMap();

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string | number} name */
export const keycap = (name) => h("kbd", { "aria-hidden": true }, name);

/**
 * @param {string} text
 * @param {() => unknown} onclick
 * @param {{key?: string, kind?: string, disabled?: boolean}} options
 */
export function button(text, onclick, { key, kind = "", disabled = false } = {}) {
  const attributes = { type: "button", class: `button ${kind}`, "aria-keyshortcuts": key };
  return h(
    "button",
    { ...attributes, disabled, onclick: () => onclick() },
    text,
    key && keycap(key),
  );
}

/**
 * @param {string} text
 * @param {HTMLElement} control
 * @param {string} [advice]
 */
export function field(text, control, advice) {
  const title = h("span", {}, text);
  return h(
    "label",
    { class: "field" },
    title,
    control,
    advice && h("span", { class: "small" }, advice),
  );
}

/**
 * @param {Iterable<[value: string, text: string]>} options
 * @param {Parameters<typeof h>[1]} attributes
 * @param {string} [chosen]
 */
export function select(options, attributes = {}, chosen) {
  const entries = [...options].map(([value, text]) =>
    h("option", { value, selected: value === chosen }, text),
  );
  return h("select", attributes, entries);
}

/**
 * What stands where there is nothing to show.
 * @param {string} title
 * @param {...(Child | Child[])} children
 */
export const notice = (title, ...children) =>
  h("div", { class: "card notice" }, h("h2", {}, title), ...children);

/**
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} value */
export const number = (value) => value.toLocaleString("en");

/**
 * For screen readers.
 * @param {string} text
 */
export function speak(text) {
  byId("spoken").textContent = text;
}

let toastTimer = 0;

/**
 * @param {string} text
 * @param {"plain" | "error"} kind
 */
export function toast(text, kind = "plain") {
  Object.assign(byId("toast"), { textContent: text, className: kind });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(byId("toast")), kind === "error" ? 9000 : 3000);
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * Do something that the server may refuse, and say so if it does.
 * @template T
 * @param {() => Promise<T>} work
 */
export async function attempt(work) {
  try {
    return await work();
  } catch (error) {
    toast(messageOf(error), "error");
    return undefined;
  }
}

/**
 * A modal dialog. Gives the function that closes it.
 * @param {string} title
 * @param {import("./types.js").Part} part
 */
export function dialog(title, part) {
  const close = () => element.close();
  const top = h(
    "div",
    { class: "row apart" },
    h("h1", {}, title),
    button("Close", close, { key: "Escape", kind: "quiet" }),
  );
  /** @type {HTMLDialogElement} */
  const element = h(
    "dialog",
    {
      "aria-label": title,
      onclose: () => element.remove(),
      onkeydown: (event) => offerKey(event, part),
    },
    top,
    part.element,
  );
  document.body.append(element);
  element.showModal();
  part.enter?.();
  return close;
}

/**
 * Ask before something that is hard to take back.
 * @param {string} question
 * @param {string} consequence
 * @param {string} verb
 * @param {() => unknown} work
 */
export function confirmed(question, consequence, verb, work) {
  const agree = () => {
    close();
    work();
  };
  const yes = button(verb, agree, { kind: "primary" });
  const element = h(
    "div",
    { class: "stack" },
    h("p", {}, consequence),
    h("div", { class: "row" }, yes),
  );
  const close = dialog(question, { element, enter: () => yes.focus() });
}

/**
 * Give a part the key, unless it belongs to the browser or to the control that has the focus.
 * @param {KeyboardEvent} event
 * @param {import("./types.js").Part} part
 */
export function offerKey(event, part) {
  const target = /** @type {HTMLElement} */ (event.target);
  const isPress = ["Enter", " "].includes(event.key) && target.matches("button, a, input, summary");
  const isChord = event.ctrlKey || event.metaKey || event.altKey;
  if (event.defaultPrevented || isTyping(event) || isPress || isChord) return;
  // A key that is held down must not answer for texts that nobody has read.
  if (event.repeat && !/^(Arrow|Page)/.test(event.key)) event.preventDefault();
  else if (part.onKey?.(event)) event.preventDefault();
}

/** @param {KeyboardEvent} event */
export const isTyping = (event) =>
  /** @type {HTMLElement} */ (event.target).matches(
    "textarea, select, input:not([type=checkbox], [type=radio])",
  );

/**
 * From 1 to 9, also on keyboards whose top row has other signs. Else 0.
 * @param {KeyboardEvent} event
 */
export function digitOf(event) {
  if (/^[1-9]$/.test(event.key)) return Number(event.key);
  return event.shiftKey ? 0 : Number(/^Digit([1-9])$/.exec(event.code)?.[1] ?? 0);
}

/**
 * Move the focus through a list with the arrow keys. Gives whether it was one of those.
 * @param {KeyboardEvent} event
 * @param {HTMLElement[]} rows
 */
export function moveFocus(event, rows) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return false;
  const place = rows.findIndex((row) => row.contains(document.activeElement));
  rows[Math.max(place + step, 0)]?.focus();
  return true;
}
