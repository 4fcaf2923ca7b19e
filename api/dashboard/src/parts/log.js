/** An attempt's output, followed while it is written. */

import { ApiError, open, path } from "../api.js";
import { el, patch } from "../dom.js";
import { frames } from "../frames.js";
import { whileSeen } from "../live.js";

const TAIL_LINES = 1000;
const CHARACTERS_MAX = 200000;
const DRAW_PAUSE_MS = 100;
const END_SLACK_PX = 24;
const FOLLOWING = "Following the output…";

// eslint-disable-next-line no-control-regex
const ESCAPES = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))/g;

/**
 * Much as a terminal would leave it: without escape sequences, and with only the last state of a progress bar.
 * @param {string} text
 */
function asShown(text) {
  const lines = text.replace(ESCAPES, "").split("\n");
  return lines.map((line) => line.split("\r").findLast(Boolean) ?? "").join("\n");
}

/** @param {number} bytes */
function sayMissing(bytes) {
  return `${bytes.toLocaleString("en-US")} bytes are missing`;
}

/** @typedef {{task: string, attempt: number, stream: string}} Source */

export class Log {
  #reading = new AbortController();
  /** What is being read, or has been to its end. */
  #key = "";
  #text = "";
  #missingBytes = 0;
  #isDrawDue = false;

  #output = el("pre", { class: "log", tabindex: 0, role: "log", "aria-label": "Output", "aria-live": "off" });
  #status = el("p", { class: "log-status" });
  element = el("div", {}, this.#output, this.#status);

  /**
   * Call it at every refresh: it does nothing while the source stays, unless the read broke off.
   * @param {Source | string} source A string says why there is nothing to read.
   */
  show(source) {
    if (JSON.stringify(source) === this.#key) return;
    this.close();
    this.#key = JSON.stringify(source);
    this.#reading = new AbortController();
    this.#text = "";
    this.#missingBytes = 0;
    if (typeof source === "string") this.#say(source);
    else this.#follow(source, this.#reading.signal);
  }

  close() {
    this.#reading.abort();
  }

  /** @param {string} status */
  #say(status) {
    const missing = this.#missingBytes ? ` ${sayMissing(this.#missingBytes)}: the node could not keep them.` : "";
    patch(this.#status, status + missing);
    this.#draw();
  }

  /**
   * @param {Source} source
   * @param {AbortSignal} closed
   */
  async #follow({ task, attempt, stream }, closed) {
    const signal = AbortSignal.any([closed, whileSeen()]);
    this.#say("Asking the node…");
    try {
      const query = { attempt, stream, tail: TAIL_LINES, follow: "true", frames: "true" };
      const response = await open(path`tasks/${task}/logs`, { query, signal });
      await this.#read(response);
      const isCut = this.#text.length === CHARACTERS_MAX || this.#text.split("\n").length > TAIL_LINES;
      if (isCut) this.#say(`This is the last of the output. For all that is kept: berth logs ${task}`);
      else this.#say(this.#text ? "End of the output." : "It wrote nothing.");
    } catch (error) {
      if (closed.aborted) return;
      const failure = error instanceof ApiError ? error : new ApiError(0, "The output broke off. Trying again.");
      if (failure.isPassing) this.#key = "";
      if (!signal.aborted) this.#say(failure.message);
    }
  }

  /** @param {Response} response */
  async #read(response) {
    const decoder = new TextDecoder();
    this.#say(FOLLOWING);
    for await (const { kind, count, bytes } of frames(response)) {
      this.#append(decoder.decode(bytes, { stream: kind === "text" }));
      if (kind !== "missing") continue;
      this.#missingBytes += count;
      this.#append(`\n[${sayMissing(count)}]\n`);
      this.#say(FOLLOWING);
    }
  }

  /** @param {string} piece */
  #append(piece) {
    this.#text = (this.#text + piece).slice(-CHARACTERS_MAX);
    if (!this.#isDrawDue) setTimeout(() => this.#draw(), DRAW_PAUSE_MS);
    this.#isDrawDue = true;
  }

  /** Stays at the end, unless the user has scrolled up to read. */
  #draw() {
    const output = this.#output;
    const wasAtEnd = output.scrollHeight - output.scrollTop - output.clientHeight < END_SLACK_PX;
    const [shown, wanted] = [output.textContent, asShown(this.#text)];
    this.#isDrawDue = false;
    // Appending keeps what the user has selected.
    if (!wanted || !wanted.startsWith(shown)) output.textContent = wanted;
    else if (wanted !== shown) output.append(wanted.slice(shown.length));
    if (wasAtEnd) output.scrollTop = output.scrollHeight;
  }
}
