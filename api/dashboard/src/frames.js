/** A task's output in frames: each is a line, "KIND COUNT CURSOR", and for text that many bytes. */

const NEWLINE = 10;
const NO_CURSOR = "-";

/** @typedef {{kind: string, count: number, cursor: string | null, bytes: Uint8Array}} Frame */

/**
 * The first frame and what follows it, or null if it is not whole yet.
 * @param {Uint8Array} unread
 */
function split(unread) {
  const start = unread.indexOf(NEWLINE) + 1;
  if (start === 0) return null;
  const [kind = "", count, cursor] = new TextDecoder().decode(unread.subarray(0, start - 1)).split(" ");
  const end = start + (kind === "text" ? Number(count) : 0);
  if (end > unread.length) return null;
  const frame = {
    kind,
    count: Number(count),
    cursor: cursor === NO_CURSOR ? null : cursor,
    bytes: unread.subarray(start, end),
  };
  return { frame, rest: unread.subarray(end) };
}

/**
 * Every frame, the one that ends the output included. Throws if the answer stops before that.
 * @param {Response} response
 * @returns {AsyncGenerator<Frame>}
 */
export async function* frames(response) {
  const reader = response.body?.getReader();
  /** @type {Uint8Array} */
  let unread = new Uint8Array();
  for (;;) {
    const first = split(unread);
    if (first) {
      yield first.frame;
      if (first.frame.kind === "end") return;
      unread = first.rest;
      continue;
    }
    const piece = (await reader?.read())?.value;
    if (!piece) throw new Error("The output broke off.");
    const joined = new Uint8Array(unread.length + piece.length);
    joined.set(unread);
    joined.set(piece, unread.length);
    unread = joined;
  }
}
