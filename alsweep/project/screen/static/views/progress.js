// The page Progress: the status page, kept up to date, and what can be taken away.

/** @import {Part} from "../types.js" */
import { attempt, button, counted, field, h, refill, select, toast } from "../dom.js";
import { call, isOwner, mayReview, poll, refresh, request, state } from "../server.js";

/** @type {[string, string][]} */
const FORMATS = [
  ["csv", "CSV"],
  ["xlsx", "Excel"],
  ["jsonl", "JSON Lines"],
  ["parquet", "Parquet"],
];

/** @type {Record<string, string>} */
const SUFFIXES = { model: "zip", certificate: "md" };
const LIMITS = [0.01, 0.025, 0.05, 0.1];

function goalChoice() {
  const chosen = state.goal?.error ?? 0;
  const limits = [...new Set([0, ...LIMITS, chosen])].sort((a, b) => a - b);
  const choice = select(
    limits.map((limit) => [
      String(limit),
      limit
        ? `Every row labelled, at most ${Number((100 * limit).toPrecision(6))}% wrong`
        : "A good model",
    ]),
    { onchange },
    String(chosen),
  );

  async function onchange() {
    const body = { error: Number(choice.value) || null };
    await attempt(() => call("goal", { body }).then(() => toast("Saved")));
    await refresh();
    choice.value = String(state.goal?.error ?? 0);
  }

  const advice =
    "For every row, people label what the model cannot and check a sample of the rest.";
  return h("section", { class: "card" }, field("Goal", choice, advice));
}

function takeAway() {
  const format = select(FORMATS, { "aria-label": "Format of the data" });
  /**
   * @param {string} what
   * @param {string} title
   * @param {string} description
   */
  function offer(what, title, description) {
    const trigger = button(title, async () => {
      const download = `${state.project}-${what}.${SUFFIXES[what] ?? format.value}`;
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
      state.goal?.met &&
        offer(
          "certificate",
          "Download the certificate",
          "The method, the counts and the bound, to quote in a paper.",
        ),
    ),
  );
}

/** @returns {Part} */
export function progressView() {
  const [sections, review] = [h("div", { class: "status" }), h("div")];
  const ownersPart = h("div", { class: "status" });

  async function update() {
    if (isOwner())
      refill(ownersPart, [state.goal?.error, state.goal?.met], () => [takeAway(), goalChoice()]);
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
    isOwner() && ownersPart,
  );
  return { element, enter: update, update };
}
