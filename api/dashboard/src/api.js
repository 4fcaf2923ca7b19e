/** Calls to the server that served the page. */

import { queryText } from "./address.js";
import { adjustClock } from "./clock.js";
import { token } from "./session.js";

const ANSWER_TIMEOUT_MS = 15000;
const PAGE_MAX = 10000;

export class ApiError extends Error {
  /**
   * @param {number} status 0 if no answer came
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }

  /** Whether the same request may work later. */
  get isPassing() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

/**
 * A tag that escapes the parts of a path: path`jobs/${id}/why`.
 * @param {TemplateStringsArray} fixed
 * @param {string[]} parts
 */
export function path(fixed, ...parts) {
  return String.raw(fixed, ...parts.map(encodeURIComponent));
}

/** Plain HTTP has no crypto.randomUUID(). */
export function randomKey() {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

/**
 * @typedef {object} Options
 * @property {string} [method]
 * @property {import("./address.js").Parameters} [query]
 * @property {object} [body]
 * @property {string} [secret] A token to use in place of the session's.
 * @property {string} [key] An Idempotency-Key.
 * @property {AbortSignal} [signal]
 */

/** @returns {never} */
function unreachable() {
  throw new ApiError(0, "The server does not answer.");
}

/**
 * Resolves once a 2xx has begun to arrive, and otherwise throws an ApiError.
 * @param {string} route
 * @param {Options} options
 */
export async function open(route, { method, query = {}, body, secret = token() ?? "", key, signal }) {
  if (/[^ -~]/.test(secret)) throw new ApiError(401, "a token has only ASCII characters, so copy it again");
  const askedMs = performance.now();
  const response = await fetch(`v1/${route}${queryText(query)}`, {
    method,
    headers: { Authorization: `Bearer ${secret}`, ...(key && { "Idempotency-Key": key }) },
    body: JSON.stringify(body),
    cache: "no-store",
    signal,
  }).catch(unreachable);
  adjustClock(response.headers.get("Date"), performance.now() - askedMs);
  if (response.ok) return response;
  const answer = await response.json().catch(() => null);
  throw new ApiError(response.status, answer?.error?.message ?? `The server answered ${response.status}.`);
}

/**
 * @template Answer
 * @param {string} route
 * @param {Options} options
 * @returns {Promise<Answer>}
 */
export async function call(route, options) {
  const signals = [AbortSignal.timeout(ANSWER_TIMEOUT_MS), options.signal ?? []].flat();
  const response = await open(route, { ...options, signal: AbortSignal.any(signals) });
  return response.json().catch(unreachable);
}

/**
 * So many items of a list, from the query's `after`. The server may end a page early, so this may take several.
 * @template Item
 * @param {string} route
 * @param {number} most
 * @param {Options} options
 * @returns {Promise<import("./types.js").Page<Item>>}
 */
export async function listPage(route, most, { query, signal }) {
  /** @type {Item[]} */
  let items = [];
  let after = query?.after;
  for (;;) {
    const limit = Math.min(most - items.length, PAGE_MAX);
    /** @type {import("./types.js").Page<Item>} */
    const page = await call(route, { query: { ...query, limit, after }, signal });
    items = items.concat(page.items);
    if (!page.next || items.length >= most) return { items, next: page.next };
    after = page.next;
  }
}

/**
 * Every item of a list.
 * @template Item
 * @param {string} route
 * @param {Options} options
 * @returns {Promise<Item[]>}
 */
export async function listAll(route, options) {
  return (await listPage(route, Infinity, options)).items;
}
