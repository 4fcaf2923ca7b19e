/** The server's time. All times in answers are its own, and the browser's clock may be hours from it. */

/** The Date header counts whole seconds. */
const RESOLUTION_MS = 1000;

let aheadMs = 0;

export function nowMs() {
  return Date.now() + aheadMs;
}

/**
 * The server dated its answer at some moment between the question and now. That bounds how far ahead it is, and the
 * estimate moves only as far as it must, so that ages do not jump to and fro.
 * @param {string | null} date The answer's Date header.
 * @param {number} tookMs
 */
export function adjustClock(date, tookMs) {
  const leastMs = Date.parse(date ?? "") - Date.now();
  if (!Number.isNaN(leastMs)) aheadMs = Math.min(Math.max(aheadMs, leastMs), leastMs + RESOLUTION_MS + tookMs);
}
