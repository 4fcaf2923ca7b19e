/**
 * The client's end of a stream into a task, as docs/interactive.md has it. Each end counts the messages of data and
 * keeps what the other has not acknowledged, so after a break another socket goes on where the last one stopped.
 */

import { ApiError, call, path, randomKey } from "./api.js";
import { token } from "./session.js";

const INPUT_CHANNEL = 0;
const WINDOW = 16;
const DATA_MAX = 64 * 1024;
const PAUSE_MS = 500;
/** The node waits no longer. */
const OUTAGE_MAX_MS = 180000;

/** @typedef {{exit_code?: number | null, signal?: number | null, message?: string | null}} End */

/**
 * @typedef {object} Peer
 * @property {() => object} greeting
 * @property {(bytes: Uint8Array, done: () => void) => void} onData
 * @property {(isOpen: boolean) => void} onChange The path has been opened, or has broken.
 * @property {(end: End) => void} onEnd Nothing follows it.
 */

export class Stream {
  isOver = false;
  #key = randomKey();
  /** @type {WebSocket | null} */
  #socket = null;
  #isOpen = false;
  /** The node may have acted on a greeting, so another must not start the same again. */
  #mayExist = false;
  #brokenAtMs = 0;

  /** @type {Uint8Array<ArrayBuffer>[]} Our messages, from the first that is not `#confirmed`. */
  #outgoing = [];
  #confirmed = 0;
  #sent = 0;
  #received = 0;
  #consumed = 0;

  /**
   * @param {string} task
   * @param {string} kind
   * @param {Peer} peer
   */
  constructor(task, kind, peer) {
    this.task = task;
    this.url = new URL(path`v1/tasks/${task}/streams/${kind}`, location.href.replace(/^http/, "ws"));
    this.peer = peer;
    this.#connect();
  }

  /** @param {Uint8Array} bytes */
  write(bytes) {
    for (let start = 0; start < bytes.length && !this.isOver; start += DATA_MAX)
      this.#outgoing.push(Uint8Array.from([INPUT_CHANNEL, ...bytes.subarray(start, start + DATA_MAX)]));
    this.#flush();
  }

  /**
   * It is lost if the path is broken, so the next greeting must say the same.
   * @param {object} message
   */
  say(message) {
    if (this.#isOpen) this.#socket?.send(JSON.stringify(message));
  }

  close() {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify({ close: true }));
    this.isOver = true;
    this.#isOpen = false;
    this.#socket?.close();
  }

  #connect() {
    if (this.isOver) return;
    // A protocol's name cannot hold all that encodeURIComponent() leaves alone.
    const secret = encodeURIComponent(token() ?? "")
      .replaceAll("(", "%28")
      .replaceAll(")", "%29");
    const socket = (this.#socket = new WebSocket(this.url, ["berth.v1", `bearer.${secret}`]));
    socket.binaryType = "arraybuffer";
    socket.onopen = () => {
      const place = { key: this.#key, resume: this.#mayExist, received: this.#received, consumed: this.#consumed };
      socket.send(JSON.stringify({ ...this.peer.greeting(), ...place }));
      this.#mayExist = true;
    };
    socket.onmessage = ({ data }) => (typeof data === "string" ? this.#obey(JSON.parse(data)) : this.#take(data));
    socket.onclose = () => this.#recover();
  }

  /** @param {ArrayBuffer} message */
  #take(message) {
    this.#received++;
    this.peer.onData(new Uint8Array(message, 1), () => {
      this.#consumed++;
      this.say({ ack: this.#consumed });
    });
  }

  /** @param {{opened?: {received: number, consumed: number}, ack?: number, end?: End, error?: End}} message */
  #obey({ opened, ack = opened?.consumed, end, error }) {
    if (opened) {
      this.#isOpen = true;
      this.#sent = opened.received;
      this.say({ ack: this.#consumed });
      this.peer.onChange(true);
    }
    if (ack !== undefined) {
      this.#outgoing.splice(0, ack - this.#confirmed);
      this.#confirmed = ack;
      this.#flush();
    }
    if (end ?? error) this.#end(end ?? { message: error?.message });
  }

  #flush() {
    for (; this.#isOpen && this.#sent - this.#confirmed < Math.min(this.#outgoing.length, WINDOW); this.#sent++)
      this.#socket?.send(this.#outgoing[this.#sent - this.#confirmed]);
  }

  /** @param {End} end */
  #end(end) {
    if (this.isOver) return;
    this.close();
    this.peer.onEnd(end);
  }

  async #recover() {
    if (this.isOver) return;
    if (!this.#mayExist) return this.#end({ message: await this.#findRefusal() });
    if (this.#isOpen || !this.#brokenAtMs) this.#brokenAtMs = performance.now();
    this.#isOpen = false;
    this.peer.onChange(false);
    if (performance.now() - this.#brokenAtMs < OUTAGE_MAX_MS) setTimeout(() => this.#connect(), PAUSE_MS);
    else this.#end({ message: "the node could not be reached again" });
  }

  /** A browser hides why a handshake failed. A task's stats are refused for the same reasons, and say which. */
  async #findRefusal() {
    try {
      await call(path`tasks/${this.task}/stats`, {});
      return "no WebSocket could be opened; a proxy must pass on the headers Upgrade and Host";
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      return error.message;
    }
  }
}
