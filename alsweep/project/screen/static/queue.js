// The items that this person is to label. The next is fetched ahead, so that it appears at once.

/** @import {Answered, Item, Label} from "./types.js" */
import { events, flush, outbox, poll, refresh, send } from "./server.js";

const HELD = 2; // the item on the screen, and the next
const RENEW = 30_000; // milliseconds; the server keeps an item for three minutes
const REMEMBERED = 50; // answers that can be undone

export const queue = {
  /** @type {(Item & {label?: Label | null})[]} One that was undone has its earlier label. */
  items: [],
  /** @type {Answered[]} The newest last. */
  answered: [],
  /** @type {string | null | undefined} Why there are no items; undefined until that is known. */
  ending: undefined,
  onChange: () => {},
};

let [fetchedAt, usedAt, answers] = [0, Date.now(), 0];
let isFetching = false;

/**
 * What names an item, or the part of it that was asked, to the server.
 * @param {Item} item
 */
export const about = ({ id, start, end }) => ({ id, start, end });

/** @param {Label | null} label */
export function answer(label) {
  const item = queue.items.shift();
  if (!item) return;
  queue.answered = [...queue.answered.slice(1 - REMEMBERED), { ...item, label, via: null }];
  queue.ending = undefined;
  answers += 1;
  send("answers", { ...about(item), label: label ?? "skip" })
    .then(fetchItems)
    .then(refresh);
  queue.onChange();
}

/** Withdraw the last answer, and show its item again. */
export function undo() {
  const item = queue.answered.pop();
  if (!item) return;
  queue.items = [item, ...queue.items.filter(({ id }) => id !== item.id)];
  answers += 1;
  send("withdrawals", about(item)).then(refresh);
  queue.onChange();
}

/** The item on the screen stays there, whatever the server says. */
async function fetchItems() {
  if (isFetching || outbox().length) return;
  isFetching = true;
  const before = answers;
  /** @type {{items: Item[], ending: string | null} | null} */
  const reply = await poll("next", { count: String(HELD) }).catch(() => null);
  isFetching = false;
  if (!reply) return;
  const isOutdated = answers !== before;
  const answered = isOutdated ? queue.answered.slice(before - answers - 1) : [];
  const [current] = queue.items;
  const fresh = reply.items.filter(
    ({ id }) => id !== current?.id && !answered.some((item) => item.id === id),
  );
  const known = queue.items.slice(1).filter((item) => item.label !== undefined); // those that were undone
  queue.items = [
    ...queue.items.slice(0, 1),
    ...known,
    ...fresh.filter(({ id }) => !known.some((k) => k.id === id)),
  ];
  if (!isOutdated) queue.ending = reply.ending;
  fetchedAt = Date.now();
  queue.onChange();
  if (isOutdated) fetchItems();
}

/** Call it now and then. While nobody uses the page its leases run out, and others get its items. */
export function keepFilled() {
  const isInUse = usedAt > fetchedAt && Date.now() - fetchedAt > RENEW;
  if (!queue.items.length || isInUse || (queue.items.length < HELD && Date.now() - usedAt < RENEW))
    fetchItems();
}

/** Begin from what the server knows, since other pages may have answered or changed something. */
export async function restart() {
  await flush();
  if (outbox().length) return;
  Object.assign(queue, { items: [], ending: undefined });
  const before = answers;
  const history = poll("history", { count: String(REMEMBERED) }).catch(() => null);
  await fetchItems();
  /** @type {Answered[] | undefined} */
  const own = (await history)?.items;
  if (own && answers === before) queue.answered = own.filter(({ via }) => !via).reverse();
  queue.onChange();
}

for (const kind of ["keydown", "pointerdown", "wheel"]) {
  addEventListener(kind, () => (usedAt = Date.now()), { passive: true });
}

// An answer that the server will not take comes back, so that it can be given again.
events.addEventListener("refused", (event) => {
  const { id } = /** @type {CustomEvent} */ (event).detail.letter.body;
  const item = queue.answered.findLast((item) => item.id === id);
  if (!item) return;
  queue.answered = queue.answered.filter((other) => other !== item);
  queue.items.splice(1, 0, { ...item, label: null });
  queue.onChange();
});
