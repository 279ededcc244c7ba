// Marking spans: select words by dragging, tapping or with the arrow keys, and then choose a label.

/** @import {Item, Span} from "./types.js" */
import { colourOf, directionOf, marked, titleOf } from "./display.js";
import { button, fill, h, speak } from "./dom.js";
import { state } from "./server.js";

/**
 * Where each letter begins and ends, with its accents, in code points.
 * @param {string} text
 */
function letterPlaces(text) {
  const places = /** @type {[number, number][]} */ ([]);
  let end = 0;
  for (const { segment } of new Intl.Segmenter().segment(text)) {
    const start = end;
    end += Array.from(segment).length;
    if (segment.trim()) places.push([start, end]);
  }
  return places;
}

/** @param {Span | [number, number]} one @param {Span | [number, number]} other */
const overlap = (one, other) => one[0] < other[1] && other[0] < one[1];

/**
 * The words that are only there as context: outside the part to judge, or unknown in the label.
 * @param {Item} item
 * @param {Span[]} spans
 */
function contextOf({ words = [], start, end }, spans) {
  if (start !== undefined && end !== undefined)
    return words.filter((word) => !overlap(word, [start, end]));
  return words.filter((word) => spans.some((span) => !span[2] && overlap(span, word)));
}

/**
 * @param {Item} item
 * @param {Span[]} initial
 * @param {(text: string) => void} warn
 * @param {(spans: Span[]) => void} onChange
 */
export function spanMarker(item, initial, warn, onChange) {
  const letters = Array.from(item.text);
  const direction = directionOf(item.text);
  const context = contextOf(item, initial);
  const toJudge = (item.words ?? []).filter((word) => !context.includes(word));
  const isPart = context.length > 0;
  const earlier = /** @type {Span[][]} */ ([]);
  let spans = initial.filter(([, , name]) => name);
  let units = item.words ?? []; // what a selection begins and ends with: words, or letters
  let [anchor, head] = [-1, -1]; // the selection's fixed and moving unit; -1 while there is none
  let isPending = false; // whether the selection was made on purpose, and has no label yet
  let pieces = /** @type {{element: HTMLElement, start: number, end: number}[]} */ ([]);

  const text = h("p", {
    class: "text markable",
    dir: direction,
    tabindex: 0,
    role: "application", // so that a screen reader passes the arrow keys on
    "aria-label": `${item.text} Select words with the arrow keys and Shift, and press a label's key.`,
    onpointerdown: onPointerDown,
    onpointermove: onPointerMove,
    onpointerup: () => isPending && state.labels.length === 1 && mark(state.labels[0].name),
  });
  const list = h("div", { class: "row marks" });
  const byLetter = button("By letter", toggleUnits, { key: ".", kind: "quiet" });

  /** @param {number} start @param {number} end */
  const slice = (start, end) => letters.slice(start, end).join("");
  /** @returns {[number, number]} */
  const selected = () =>
    head < 0 ? [0, 0] : [units[Math.min(anchor, head)][0], units[Math.max(anchor, head)][1]];
  /** @param {[number, number]} place Spaces count as context unless both their neighbours are judged. */
  const isContext = ([start, end]) =>
    context.some(
      (word) =>
        word[0] <= end && start <= word[1] && !toJudge.some((w) => w[0] <= start && end <= w[1]),
    );

  function render() {
    const cuts = [...new Set(units.flat())];
    pieces = [];
    const stretch = (/** @type {number} */ from, /** @type {number} */ to) => {
      const bounds = [from, ...cuts.filter((cut) => from < cut && cut < to), to];
      return bounds.slice(1).map((end, place) => {
        const start = bounds[place];
        const element = h("span", { "data-start": start }, slice(start, end));
        if (isPart) element.className = isContext([start, end]) ? "context" : "to-judge";
        pieces.push({ element, start, end });
        return element;
      });
    };
    fill(text, marked(item, spans, stretch));
    byLetter.setAttribute("aria-pressed", String(units !== item.words));
    const how = isPart
      ? "Judge only the highlighted words. If a span runs past them, mark all of it."
      : "Select words, and then choose their label.";
    const advice = h("span", { class: "small" }, how);
    fill(list, spans.length ? spans.map(removable) : advice, byLetter);
    showSelection();
  }

  /** @param {Span} span */
  function removable(span) {
    const words = slice(span[0], span[1]);
    return h(
      "button",
      {
        type: "button",
        class: `chip ${colourOf(span[2])}`,
        "aria-label": `Remove ${titleOf(span[2])}: ${words}`,
        onclick: () => change(spans.filter((other) => other !== span)),
      },
      h("bdi", {}, words),
      "×",
    );
  }

  function showSelection() {
    const [first, last] = selected();
    for (const { element, start, end } of pieces) {
      element.classList.toggle("selected", first <= start && end <= last && start < end);
    }
  }

  /** @param {Span[]} changed */
  function change(changed) {
    earlier.push(spans);
    spans = changed.toSorted((a, b) => a[0] - b[0]);
    isPending = false;
    onChange(spans);
    render();
    text.focus({ preventScroll: true });
  }

  /**
   * @param {number} unit
   * @param {boolean} extend
   */
  function moveTo(unit, extend) {
    head = Math.max(0, Math.min(unit, units.length - 1));
    if (!extend || anchor < 0) anchor = head;
    isPending = anchor !== head;
    warn("");
    showSelection();
    const span = spans.find((span) => overlap(span, units[head]));
    speak(slice(...selected()) + (span ? `, marked ${titleOf(span[2])}` : ""));
  }

  /**
   * One word inside a span stands for the span. A longer selection replaces those that it touches.
   * @param {string} name
   */
  function mark(name) {
    if (head < 0) return warn("First select words: drag over them, or use the arrow keys.");
    const around =
      anchor === head && units === item.words && spans.find((span) => overlap(span, selected()));
    const [start, end] = around || selected();
    change([...spans.filter((span) => !overlap(span, [start, end])), [start, end, name]]);
    if (!state.has_outside) moveTo(Math.max(anchor, head) + 1, false);
    warn("");
    speak(`${slice(start, end)}, marked ${titleOf(name)}`);
  }

  /** Gives whether there was a change to take back. */
  function undo() {
    const before = earlier.pop();
    if (!before) return false;
    spans = before;
    onChange(spans);
    render();
    return true;
  }

  function toggleUnits() {
    const [start] = selected();
    units = units === item.words ? letterPlaces(item.text) : (item.words ?? []);
    anchor = head = head < 0 ? -1 : units.findIndex(([, end]) => end > start);
    render();
    text.focus({ preventScroll: true });
  }

  /** @param {PointerEvent} event */
  function unitAt(event) {
    const piece = document.elementFromPoint(event.clientX, event.clientY);
    const start = Number(
      piece instanceof HTMLElement && text.contains(piece) ? piece.dataset.start : Number.NaN,
    );
    return units.findIndex((unit) => unit[0] <= start && start < unit[1]);
  }

  /** @param {PointerEvent} event */
  function onPointerDown(event) {
    const unit = unitAt(event);
    if (event.button !== 0) return;
    if (unit < 0) return clearSelection();
    // A finger cannot drag down a line without scrolling, so a second tap sets the other end.
    const isSecondTap = event.pointerType === "touch" && isPending && anchor === head;
    moveTo(unit, event.shiftKey || isSecondTap);
    isPending ||= !spans.some((span) => overlap(span, units[unit]));
    text.setPointerCapture(event.pointerId);
  }

  /** @param {PointerEvent} event */
  function onPointerMove(event) {
    const unit = text.hasPointerCapture(event.pointerId) && head >= 0 ? unitAt(event) : -1;
    if (unit < 0 || unit === head) return;
    moveTo(unit, true);
    isPending = true;
  }

  function clearSelection() {
    [anchor, head, isPending] = [-1, -1, false];
    warn("");
    showSelection();
  }

  /**
   * The unit that stands below the cursor, or with -1 above it.
   * @param {number} way
   */
  function onNextLine(way) {
    const elements = new Map(pieces.map(({ start, element }) => [start, element]));
    const boxes = units.map(
      ([start]) => elements.get(start)?.getBoundingClientRect() ?? new DOMRect(),
    );
    const from = boxes[head];
    const distance = (/** @type {DOMRect} */ box) => {
      const down = way * (box.y - from.y);
      const across = Math.abs(box.x + box.width / 2 - from.x - from.width / 2);
      return down < from.height ? Infinity : 1000 * Math.round(down / from.height) + across / 10;
    };
    const distances = boxes.map(distance);
    const least = Math.min(...distances);
    return least === Infinity ? head : distances.indexOf(least);
  }

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    const [forwards, backwards] =
      direction === "rtl" ? ["ArrowLeft", "ArrowRight"] : ["ArrowRight", "ArrowLeft"];
    const [first, last] = event.shiftKey
      ? [head, head]
      : [Math.min(anchor, head), Math.max(anchor, head)];
    /** @type {Record<string, () => number>} */
    const moves = {
      [forwards]: () => (head < 0 ? units.findIndex((unit) => !isContext(unit)) : last + 1),
      [backwards]: () => (head < 0 ? units.length - 1 : first - 1),
      ArrowDown: () => (head < 0 ? 0 : onNextLine(1)),
      ArrowUp: () => (head < 0 ? 0 : onNextLine(-1)),
      Home: () => 0,
      End: () => units.length - 1,
    };
    if (event.key in moves) {
      moveTo(moves[event.key](), event.shiftKey);
      pieces
        .find(({ start }) => start === units[head][0])
        ?.element.scrollIntoView({ block: "nearest" });
    } else if (event.key === "Delete") {
      change(spans.filter((span) => !overlap(span, selected())));
      speak("Removed");
    } else if (event.key === "Backspace") return undo();
    else if (event.key === "Escape" && head >= 0) clearSelection();
    else if (event.key === ".") toggleUnits();
    else return false;
    return true;
  }

  /** The spans, or null after a warning if something is still to do. */
  function finished() {
    const bare = state.has_outside
      ? null
      : toJudge.find((word) => !spans.some((span) => overlap(span, word)));
    if (isPending) warn("Choose a label for the selected words, or press Escape to drop them.");
    else if (bare) warn(`Every word needs a label, and “${slice(...bare)}” has none.`);
    if (isPending || bare) return null;
    const unknown = context.filter((word) => !spans.some((span) => overlap(span, word)));
    return /** @type {Span[]} */ ([...spans, ...unknown.map((word) => [...word, null])]);
  }

  render();
  return { text, list, mark, undo, onKey, finished };
}
