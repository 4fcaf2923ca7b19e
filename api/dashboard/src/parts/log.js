/** An attempt's output, followed while it is written. A read that breaks off goes on from its last frame. */

import { ApiError, open, path } from "../api.js";
import { el, patch } from "../dom.js";
import { number } from "../format.js";
import { frames } from "../frames.js";
import { whileSeen } from "../live.js";
import { Transcript } from "../transcript.js";
import { Output } from "./output.js";

/** More than a transcript keeps, since a program may write over its lines. */
const TAIL_LINES = 10000;
/** A node that has nothing to send says so every 5 s. */
const SILENCE_MAX_MS = 20000;
const FOLLOWING = "Following the output…";

/** @typedef {{task: string, attempt: number, stream: string}} Source */

/** @param {number} bytes */
function sayMissing(bytes) {
  return `${number(bytes)} bytes are missing`;
}

/** All that has been read from one source. */
class Progress {
  transcript = new Transcript();
  /** @type {string | null} A node of the first release gives none. */
  cursor = null;
  isEmpty = true;
  lines = 0;
  missingBytes = 0;
  #decoder = new TextDecoder();

  /** @param {import("../frames.js").Frame} frame */
  async take({ kind, count, cursor, bytes }) {
    let text = this.#decoder.decode(bytes, { stream: kind === "text" });
    this.cursor = cursor ?? this.cursor;
    this.lines += text.split("\n").length - 1;
    if (kind === "missing") {
      this.missingBytes += count;
      text += `\n\x1b[m[${sayMissing(count)}]\n`;
    }
    this.isEmpty &&= !text;
    if (text) await this.transcript.write(text);
  }

  /**
   * What the reader does not see, if anything.
   * @param {Source} source
   */
  caveats({ task, attempt, stream }) {
    const command = `berth logs ${task} --attempt ${attempt}${stream === "both" ? "" : ` --stream ${stream}`}`;
    const cut = this.transcript.dropped ? "is" : this.lines >= TAIL_LINES - 1 && "may be";
    return [
      this.missingBytes > 0 && ` ${sayMissing(this.missingBytes)}: the node could not keep them.`,
      cut && ` Earlier output ${cut} left out. For all that is kept: `,
      cut && el("code", {}, command),
    ];
  }
}

export class Log {
  #closing = new AbortController();
  #key = "";
  #progress = new Progress();
  #isBroken = false;

  #output = new Output({ role: "log", "aria-label": "Output", "aria-live": "off" });
  #status = el("p", { class: "log-status", "aria-live": "polite" });
  element = el("div", {}, this.#output.element, this.#status);

  /**
   * Call it at every refresh: it does nothing while the source stays, unless the read broke off.
   * @param {Source | string} source A string says why there is nothing to read.
   */
  show(source) {
    const isNew = JSON.stringify(source) !== this.#key;
    if (isNew) {
      this.close();
      this.#key = JSON.stringify(source);
      this.#closing = new AbortController();
      this.#startOver();
      this.#say(source, typeof source === "string" ? source : "Asking the node…");
    }
    if (typeof source !== "string" && (isNew || this.#isBroken)) this.#follow(source, this.#closing.signal);
  }

  close() {
    this.#closing.abort();
  }

  #startOver() {
    this.#progress = new Progress();
    this.#output.show(this.#progress.transcript);
  }

  /**
   * @param {Source | string} source
   * @param {string} status
   * @param {boolean} [isTrouble]
   */
  #say(source, status, isTrouble = false) {
    patch(this.#status, status, typeof source !== "string" && this.#progress.caveats(source));
    this.#status.classList.toggle("trouble", isTrouble);
  }

  /**
   * @param {Source} source
   * @param {AbortSignal} closed
   */
  async #follow(source, closed) {
    const seen = whileSeen();
    this.#isBroken = false;
    try {
      await this.#read(source, AbortSignal.any([closed, seen]));
      this.#output.draw();
      this.#say(source, this.#progress.isEmpty ? "It wrote nothing." : "End of the output.");
    } catch (error) {
      if (closed.aborted) return;
      const { status, message, isPassing } = error instanceof ApiError ? error : new ApiError(0, "");
      this.#isBroken = isPassing;
      const cause = status ? `The output cannot be read: ${message}.` : "The output broke off.";
      if (!seen.aborted) this.#say(source, isPassing ? `${cause} Trying again.` : cause, true);
    }
  }

  /**
   * @param {Source} source
   * @param {AbortSignal} wanted
   */
  async #read(source, wanted) {
    const { task, attempt, stream } = source;
    const query = { attempt, stream, tail: TAIL_LINES, follow: "true", frames: "true", cursor: this.#progress.cursor };
    const silence = new AbortController();
    const awaitMore = () => setTimeout(() => silence.abort(), SILENCE_MAX_MS);
    let timer = awaitMore();
    const response = await open(path`tasks/${task}/logs`, { query, signal: AbortSignal.any([wanted, silence.signal]) });
    clearTimeout(timer);
    wanted.throwIfAborted();
    if (!query.cursor && !this.#progress.isEmpty) this.#startOver();
    this.#say(source, FOLLOWING);
    for await (const frame of frames(response)) {
      wanted.throwIfAborted();
      clearTimeout(timer);
      await this.#progress.take(frame);
      wanted.throwIfAborted();
      if (frame.cursor) timer = awaitMore();
      if (frame.count) this.#output.drawSoon();
      this.#say(source, FOLLOWING);
    }
  }
}
