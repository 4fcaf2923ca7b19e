import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

export const WAIT_MS = 60000;
const PAUSE_MS = 25;

/** Resolves with what `look` gives, once that is true. */
export async function until(look) {
  for (const deadlineMs = Date.now() + WAIT_MS; Date.now() < deadlineMs; await sleep(PAUSE_MS)) {
    const seen = await look();
    if (seen) return seen;
  }
  assert.fail(`this never came true: ${look}`);
}
