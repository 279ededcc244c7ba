// The page Progress: the status page, kept up to date, and what can be taken away.

/** @import {Part} from "../types.js" */
import { attempt, button, counted, h, refill, select } from "../dom.js";
import { isOwner, mayReview, poll, request, state } from "../server.js";

/** @type {[string, string][]} */
const FORMATS = [
  ["csv", "CSV"],
  ["xlsx", "Excel"],
  ["jsonl", "JSON Lines"],
  ["parquet", "Parquet"],
];

function takeAway() {
  const format = select(FORMATS, { "aria-label": "Format of the data" });
  /**
   * @param {string} what
   * @param {string} title
   * @param {string} description
   */
  function offer(what, title, description) {
    const trigger = button(title, async () => {
      const download = `${state.project}-${what}.${what === "model" ? "zip" : format.value}`;
      Object.assign(trigger, { disabled: true, textContent: "Preparing…" });
      const file = await attempt(async () =>
        (await request(`export/${what}`, { query: { format: format.value } })).blob(),
      );
      Object.assign(trigger, { disabled: false, textContent: title });
      if (!file) return;
      const href = URL.createObjectURL(file);
      h("a", { href, download }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    });
    return h("div", { class: "stack tight" }, trigger, h("p", { class: "small" }, description));
  }
  return h(
    "section",
    { class: "card" },
    h("div", { class: "row apart" }, h("h2", {}, "Take it away"), format),
    h(
      "div",
      { class: "tiles" },
      offer("labelled", "Download the labelled rows", "Only the rows that have a label so far."),
      offer(
        "all",
        "Download all rows",
        "With all your columns. The model labels the rest, and those are marked as model-labelled.",
      ),
      offer(
        "model",
        "Download the model",
        "A zip file. Unpacked, it works with alsweep predict, from Python and in MLflow.",
      ),
    ),
  );
}

/** @returns {Part} */
export function progressView() {
  const [sections, review] = [h("div", { class: "status" }), h("div")];

  async function update() {
    const reply = await poll("progress").catch(() => null);
    // The server builds this as it does status.html, and escapes whatever users wrote.
    if (reply)
      refill(sections, reply.html, () => [
        ...new DOMParser().parseFromString(reply.html, "text/html").body.children,
      ]);
    refill(review, state.to_review, () => [
      mayReview() &&
        state.to_review > 0 &&
        h(
          "p",
          { class: "note plain" },
          `${counted(state.to_review, "label")} may need a second look. `,
          h("a", { href: "#review" }, "Review them"),
        ),
    ]);
  }

  const element = h(
    "div",
    { class: "status" },
    h("h1", { class: "unseen" }, "Progress"),
    sections,
    review,
    isOwner() && takeAway(),
  );
  return { element, enter: update, update };
}
