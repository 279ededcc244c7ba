// The page Team: a link for each person, and how much of the work two of them share.

/** @import {Part} from "../types.js" */
/** @typedef {{name: string, rights: string, url: string}} Link */
import { attempt, button, confirmed, counted, field, fill, h, select, toast } from "../dom.js";
import { call, refresh, state } from "../server.js";

/** @type {Record<string, string>} */
const RIGHTS = { annotator: "Label", reviewer: "Label, search and review" };
const OVERLAPS = [0, 0.1, 0.2, 0.5, 1];

/** @returns {Part} */
export function teamView() {
  const [list, reach] = [h("div", { class: "list" }), h("p", { class: "note" })];
  const name = h("input", { required: true, maxlength: 100, dir: "auto", autocomplete: "off" });
  const rights = select(Object.entries(RIGHTS));

  /** @param {Parameters<typeof call>} parameters */
  async function load(...parameters) {
    /** @type {{links: Link[], is_shared: boolean} | undefined} */
    const reply = await attempt(() => call(...parameters));
    if (!reply) return;
    name.value = "";
    fill(list, reply.links.map(row));
    fill(
      reach,
      reply.is_shared
        ? "Other machines can reach this screen. It speaks plain HTTP, so put it behind TLS or a tunnel, or anyone on the way can read the texts and the links."
        : "These links work on this machine only, or through an SSH tunnel to it. To share further, start the screen with --host or --url, behind TLS or a tunnel.",
    );
  }

  /** @param {Link} link */
  function row({ name, rights, url }) {
    /** @type {HTMLInputElement} */
    const address = h("input", {
      readonly: true,
      value: url,
      "aria-label": `Link of ${name}`,
      onfocus: () => address.select(),
    });
    const answers = state.people.find((person) => person.name === name)?.answers ?? 0;
    const copy = async () => {
      address.select();
      await navigator.clipboard?.writeText(url).then(
        () => toast("Link copied"),
        () => {},
      );
    };
    const revoke = () =>
      confirmed(
        `Revoke the link of ${name}?`,
        "It stops working at once. Their answers stay.",
        "Revoke",
        () => load("revocations", { body: { name } }),
      );
    return h(
      "div",
      { class: "entry stack tight" },
      h(
        "div",
        { class: "row" },
        h("bdi", { class: "name" }, name),
        h("span", { class: "small" }, `${RIGHTS[rights]} · ${counted(answers, "answer")}`),
      ),
      h(
        "div",
        { class: "row filters" },
        address,
        button("Copy", copy),
        button("Revoke", revoke, { kind: "danger" }),
      ),
    );
  }

  /** @param {Event} event */
  function onsubmit(event) {
    event.preventDefault();
    load("links", { body: { name: name.value, rights: rights.value } });
  }

  async function onchange() {
    await attempt(() =>
      call("settings", { body: { overlap: Number(overlap.value) } }).then(() => toast("Saved")),
    );
    await refresh();
    overlap.value = String(state.overlap);
  }

  const shares = [...new Set([...OVERLAPS, state.overlap])].sort((a, b) => a - b);
  const overlap = select(
    shares.map((share) => [
      String(share),
      share ? `${Math.round(100 * share)}% of the texts` : "None",
    ]),
    { onchange },
    String(state.overlap),
  );
  const element = h(
    "div",
    { class: "stack narrow" },
    h(
      "div",
      {},
      h("h1", {}, "Team"),
      h(
        "p",
        { class: "muted" },
        "Give each person a link of their own, and keep yours to yourself. Theirs cannot change the project or download its data.",
      ),
    ),
    reach,
    h(
      "form",
      { class: "card row filters", onsubmit },
      field("Name", name),
      field("May", rights),
      h("button", { class: "button primary" }, "Make a link"),
    ),
    list,
    h(
      "div",
      { class: "card" },
      field(
        "Second opinions",
        overlap,
        "This share goes to two people. Progress then says how well they agree, and Review shows where they differ.",
      ),
    ),
  );
  return { element, enter: () => load("links") };
}
