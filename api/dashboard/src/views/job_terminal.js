/** A shell beside a running task. It stays with that task whichever is chosen later, and ends with the page. */

import { el, patch } from "../dom.js";
import { createEmulator, openEmulator } from "../emulator.js";
import { Stream } from "../stream.js";

/** @import {End} from "../stream.js" */
/** @import {Task} from "../types.js" */
/** @import {Terminal} from "../vendor/xterm.js" */

const SHELL = ["/bin/sh", "-c", 'exec "$(command -v bash || echo sh)"'];
const ANSI_NAMES = ["black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"];
const CONNECTED = "Connected. Shift-Tab leaves the terminal.";

/** Those that a phone's keyboard lacks. */
const KEYS = { Esc: "\x1b", Tab: "\t", "Ctrl-C": "\x03", "Ctrl-D": "\x04", Up: "\x1b[A", Down: "\x1b[B" };

/** @param {HTMLElement} box */
function looksOf(box) {
  const { fontFamily, fontSize, color, backgroundColor } = getComputedStyle(box);
  const ansi = (/** @type {number} */ index) => getComputedStyle(box).getPropertyValue(`--ansi-${index}`);
  const colours = ANSI_NAMES.flatMap((name, index) => [
    [name, ansi(index)],
    [`bright${name[0].toUpperCase()}${name.slice(1)}`, ansi(index + ANSI_NAMES.length)],
  ]);
  const theme = { foreground: color, background: backgroundColor, ...Object.fromEntries(colours) };
  return { fontFamily, fontSize: parseFloat(fontSize), theme, minimumContrastRatio: 4.5 };
}

/**
 * Whether a key is the browser's: the way out for a keyboard, and Ctrl-C while there is something to copy.
 * @param {Terminal} terminal
 * @param {KeyboardEvent} event
 */
function isForBrowser(terminal, { key, shiftKey, ctrlKey }) {
  return (key === "Tab" && shiftKey) || (key === "c" && ctrlKey && terminal.hasSelection());
}

/** @param {End} end */
function sayEnd({ exit_code: code, signal, message }) {
  if (message) return `The terminal has closed: ${message.replace(/\.$/, "")}.`;
  return `The shell has ended, ${signal ? `by signal ${signal}` : `with exit code ${code}`}.`;
}

/** One shell, and the terminal that shows it in `box`. */
class Session {
  /**
   * @param {string} task
   * @param {HTMLElement} box
   * @param {(status: string, isTrouble?: boolean) => void} say
   */
  constructor(task, box, say) {
    const terminal = (this.terminal = createEmulator({ ...looksOf(box), scrollback: 5000 }));
    const size = () => ({ rows: terminal.rows, columns: terminal.cols, type: "xterm-256color" });
    this.box = box;
    this.remove = openEmulator(terminal, box);
    this.fit();
    const stream = (this.stream = new Stream(task, "exec", {
      greeting: () => ({ command: SHELL, terminal: size() }),
      onData: (bytes, done) => terminal.write(bytes, done),
      onChange: (isOpen) => say(isOpen ? CONNECTED : "The connection broke. Trying again.", !isOpen),
      onEnd: (end) => say(sayEnd(end), Boolean(end.message)),
    }));
    terminal.onData((text) => stream.write(new TextEncoder().encode(text)));
    terminal.onBinary((text) => stream.write(Uint8Array.from(text, (byte) => byte.charCodeAt(0))));
    terminal.onResize(() => stream.say({ terminal: size() }));
    terminal.attachCustomKeyEventHandler((event) => !isForBrowser(terminal, event));
    this.resizes = new ResizeObserver(() => this.fit());
    this.resizes.observe(box);
  }

  fit() {
    const { terminal, box } = this;
    const screen = box.querySelector(".xterm-screen");
    if (!screen?.clientWidth) return;
    const columns = Math.floor((terminal.cols * box.clientWidth) / screen.clientWidth);
    terminal.resize(columns, Math.floor((terminal.rows * box.clientHeight) / screen.clientHeight));
  }

  close() {
    this.resizes.disconnect();
    this.stream.close();
    this.remove();
  }
}

export class TerminalCard {
  /** @type {Session | null} */
  #session = null;

  #title = el("h2");
  #box = el("div");
  #status = el("p", { class: "log-status", "aria-live": "polite" });
  #reader = el("input", { type: "checkbox", onchange: () => this.#setReader() });
  #keys = Object.entries(KEYS).map(([name, text]) => el("button", { onclick: () => this.#type(text) }, name));
  #card = el(
    "section",
    { class: "card terminal-card" },
    el(
      "header",
      {},
      this.#title,
      el(
        "div",
        { class: "actions" },
        el("label", {}, this.#reader, "Screen reader"),
        el("button", { onclick: () => this.#dismiss() }, "Close"),
      ),
    ),
    el("div", { class: "screen" }, this.#box),
    el("div", { class: "keys" }, this.#keys),
    this.#status,
  );
  element = el("div", { class: "stack" });

  /**
   * A shell that still runs is never ended for another.
   * @param {Task} task
   */
  open(task) {
    const stream = this.#session?.stream;
    if (!stream || stream.isOver) this.#start(task);
    else if (stream.task !== task.id) this.#say(`Close this terminal to open one in task ${task.index}.`, true);
    this.element.scrollIntoView({ block: "nearest" });
    this.#session?.terminal.focus();
  }

  /** @param {Task} task */
  #start(task) {
    this.close();
    this.element.append(this.#card);
    patch(this.#title, `Terminal in task ${task.index}, on ${task.node}`);
    this.#say("Connecting…");
    this.#session = new Session(task.id, this.#box, (status, isTrouble) => this.#say(status, isTrouble));
    this.#setReader();
  }

  close() {
    this.#session?.close();
    this.#session = null;
    this.#card.remove();
  }

  #dismiss() {
    this.element.previousElementSibling?.querySelector("button")?.focus();
    this.close();
  }

  /** It is not the rule, because it keeps some keyboards of phones from working. */
  #setReader() {
    if (this.#session) this.#session.terminal.options.screenReaderMode = this.#reader.checked;
  }

  /** @param {string} text */
  #type(text) {
    this.#session?.terminal.input(text);
    this.#session?.terminal.focus();
  }

  /**
   * @param {string} status
   * @param {boolean} [isTrouble]
   */
  #say(status, isTrouble = false) {
    patch(this.#status, status);
    this.#status.classList.toggle("trouble", isTrouble);
  }
}
