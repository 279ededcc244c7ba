// All dealings with the server. An answer waits in the browser's storage until it is acknowledged.

/** @import {Label, State, Via} from "./types.js" */
/** @typedef {{id?: string, ids?: string[], label?: Label, via?: Via}} Said */
/** @typedef {{key: string, path: string, body: Said, annotator: string}} Letter */

const token = new URLSearchParams(location.search).get("token") ?? "";
const OUTBOX = `alsweep:${token.slice(0, 8)}:outbox`;
const NAME = `alsweep:${token.slice(0, 8)}:name`;
const PATIENCE = 8000; // milliseconds, for a call that should take a few

/**
 * Events: "state" when that has come anew, "connection" when that or the outbox has changed,
 * "sent" when the outbox has emptied, and "refused" with the server's reason and the letter.
 */
export const events = new EventTarget();

/** @type {State} */
export let state;

/** Why the server does not answer, if it does not. */
export let trouble = /** @type {Failure | null} */ (null);

export class Failure extends Error {
  /**
   * @param {number} status 0 if there was no reply.
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }

  /** Whether the request itself was wrong, so that repeating it is of no use. */
  get isFinal() {
    return [400, 403, 413].includes(this.status);
  }
}

/**
 * A GET, or with a body a POST.
 * @param {string} path
 * @param {{body?: object, query?: Record<string, string>, timeout?: number}} options
 */
export async function request(path, { body, query = {}, timeout } = {}) {
  const parameters = new URLSearchParams({ annotator: chosenName(), ...query });
  const reply = await fetch(`/api/${path}?${parameters}`, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${token}` },
    body: body && JSON.stringify(body),
    signal: timeout ? AbortSignal.timeout(timeout) : null,
  }).catch(() => {
    throw new Failure(0, "The server does not answer.");
  });
  if (reply.ok) return reply;
  const refusal = await reply.json().catch(() => ({ error: "The server has failed." }));
  throw new Failure(reply.status, refusal.error);
}

/**
 * @param {Parameters<typeof request>} parameters
 * @returns {Promise<any>}
 */
export const call = async (...parameters) => (await request(...parameters)).json();

/**
 * For what the page asks again and again.
 * @param {string} path
 * @param {Record<string, string>} query
 */
export const poll = (path, query = {}) => call(path, { query, timeout: PATIENCE });

export async function refresh() {
  try {
    state = await poll("state");
    if (!outbox().length) setTrouble(null);
    events.dispatchEvent(new Event("state"));
  } catch (error) {
    setTrouble(error);
  }
}

// Each tab has its own name, and a new tab begins with the last one.
export const chosenName = () => sessionStorage.getItem(NAME) ?? localStorage.getItem(NAME) ?? "";

/** @param {string} name */
export function setName(name) {
  for (const storage of [sessionStorage, localStorage]) storage.setItem(NAME, name);
}
sessionStorage.setItem(NAME, chosenName());

/** @returns {Letter[]} */
export const outbox = () => JSON.parse(localStorage.getItem(OUTBOX) ?? "[]");

/**
 * It reaches the server in its turn, also after a reload or a restart.
 * @param {"answers" | "withdrawals" | "bulk"} path
 * @param {Said} body
 */
export function send(path, body) {
  const letter = { key: `${Date.now()}-${Math.random()}`, path, body, annotator: chosenName() };
  localStorage.setItem(OUTBOX, JSON.stringify([...outbox(), letter]));
  events.dispatchEvent(new Event("connection"));
  return flush();
}

let flushing = Promise.resolve();

/** Resolves when the outbox is empty, or the server is away. */
export function flush() {
  // Tabs share the outbox, so they take turns. Browsers have locks on loopback and under TLS.
  flushing = flushing.then(() => navigator.locks?.request(OUTBOX, deliver) ?? deliver());
  return flushing;
}

async function deliver() {
  if (!outbox().length) return;
  for (let letter = outbox()[0]; letter; letter = outbox()[0]) {
    const { key, path, body, annotator } = letter;
    try {
      await request(path, { body, query: { annotator }, timeout: PATIENCE });
    } catch (error) {
      if (!(error instanceof Failure && error.isFinal)) return setTrouble(error);
      events.dispatchEvent(
        new CustomEvent("refused", { detail: { letter, reason: error.message } }),
      );
    }
    localStorage.setItem(OUTBOX, JSON.stringify(outbox().filter((other) => other.key !== key)));
  }
  setTrouble(null);
  events.dispatchEvent(new Event("sent"));
}

/** @param {unknown} error */
function setTrouble(error) {
  trouble = error instanceof Failure || error === null ? error : new Failure(0, String(error));
  events.dispatchEvent(new Event("connection"));
}

export const isOwner = () => state.me.rights === "owner";
export const mayReview = () => state.me.rights !== "annotator";
