/**
 * Keeps the view fresh by asking again and again. The event stream would not do: its traffic grows with the cluster's
 * work, while a view's stays the size of the view.
 */

const INTERVAL_MS = 2000;
const INTERVAL_MAX_MS = 15000;
/** A refresh that was slow is followed by so many times as long a rest, so that open tabs cannot swamp a server. */
const REST_FACTOR = 5;

/** @typedef {(signal: AbortSignal) => Promise<void>} Refresh */

/** @type {Refresh | null} */
let refresh = null;
let round = new AbortController();
let timer = 0;
let sight = new AbortController();

/**
 * Aborted once the tab is hidden. A browser allows all tabs together six connections to a server, so a stream that
 * nobody sees must give its own back.
 */
export function whileSeen() {
  return document.hidden ? AbortSignal.abort() : sight.signal;
}

/** Abandons a refresh that is under way, as it may show an address that the user has left. */
export async function refreshNow() {
  clearTimeout(timer);
  round.abort();
  round = new AbortController();
  const { signal } = round;
  const startedMs = performance.now();
  try {
    await refresh?.(signal);
  } finally {
    const restMs = Math.min(Math.max(INTERVAL_MS, REST_FACTOR * (performance.now() - startedMs)), INTERVAL_MAX_MS);
    if (refresh && !signal.aborted) timer = setTimeout(refreshIfSeen, restMs);
  }
}

function refreshIfSeen() {
  if (!document.hidden) refreshNow();
}

/** @param {Refresh | null} what null stops it */
export function keepFresh(what) {
  refresh = what;
  refreshNow();
}

document.addEventListener("visibilitychange", () => {
  sight.abort();
  sight = new AbortController();
  refreshIfSeen();
});
addEventListener("online", refreshIfSeen);
