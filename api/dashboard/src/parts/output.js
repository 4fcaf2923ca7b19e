/** A transcript as ordinary text, which can be selected, searched and read aloud. Each line is an element. */

import { el, patch } from "../dom.js";
import { inOrder, plural } from "../format.js";

/** @import {Line, Run, Transcript} from "../transcript.js" */

const DRAW_PAUSE_MS = 100;
/** A flood of output is drawn less often, so that the page has time for its user. */
const REST_FACTOR = 3;
const END_SLACK_PX = 24;

/** @param {Run} run */
function runNode({ text, marks, ink, paper }) {
  if (!marks && !ink && !paper) return inOrder(text);
  const style = `${ink && `--ink: ${ink};`}${paper && `--paper: ${paper};`}`;
  return el("span", { class: `run ${marks}${paper && " filled"}`, style }, inOrder(text));
}

/**
 * @param {Line} line
 * @param {boolean} isLast
 */
function lineNodes({ runs, leftOut }, isLast) {
  const note = leftOut > 0 && el("em", {}, ` [${plural(leftOut, "more character")}]`);
  return [...runs.map(runNode), note, !isLast && "\n"];
}

export class Output {
  /** @type {Transcript | null} */
  #transcript = null;
  /** @type {HTMLElement[]} */
  #shown = [];
  /** How many of the transcript's lines come before those, and how many of those are final. */
  #dropped = 0;
  #settled = 0;
  /** @type {WeakMap<HTMLElement, string>} What each was drawn from. */
  #sources = new WeakMap();
  #timer = 0;
  #pauseMs = DRAW_PAUSE_MS;

  /** @param {import("../dom.js").Attributes} attributes */
  constructor(attributes) {
    this.element = el("pre", { class: "log", tabindex: 0, onscroll: () => this.#catchUp(), ...attributes });
  }

  /** @param {Transcript | null} transcript */
  show(transcript) {
    this.#transcript = transcript;
    this.#shown = [];
    this.#dropped = this.#settled = 0;
    this.element.replaceChildren();
  }

  /** Call it when the transcript has changed. */
  drawSoon() {
    this.#timer ||= setTimeout(() => this.draw(), this.#pauseMs);
  }

  /** Stays at the end, unless the user has scrolled up to read. What they read is then not taken away. */
  draw() {
    clearTimeout(this.#timer);
    this.#timer = 0;
    if (!this.#transcript) return;
    const startedMs = performance.now();
    const { scrollHeight, scrollTop, clientHeight } = this.element;
    const isAtEnd = scrollHeight - scrollTop - clientHeight < END_SLACK_PX;
    const surplus = this.#transcript.dropped - this.#dropped;
    const surplusPx = surplus && (this.#shown[surplus]?.offsetTop ?? Infinity) - this.#shown[0]?.offsetTop;
    if (!isAtEnd && surplusPx > scrollTop) return;

    for (const line of this.#shown.splice(0, surplus)) line.remove();
    this.#dropped += surplus;
    this.#drawFrom(Math.max(this.#settled - surplus, 0), this.#transcript.read());
    if (isAtEnd) this.element.scrollTop = this.element.scrollHeight;
    else if (surplus) this.element.scrollTop = scrollTop - surplusPx;
    this.#pauseMs = Math.max(DRAW_PAUSE_MS, REST_FACTOR * (performance.now() - startedMs));
  }

  #catchUp() {
    if (this.#transcript && this.#transcript.dropped > this.#dropped) this.drawSoon();
  }

  /**
   * @param {number} first
   * @param {{lines: Line[], settled: number}} content
   */
  #drawFrom(first, { lines, settled }) {
    const count = lines.at(-1)?.runs.length ? lines.length : lines.length - 1;
    for (const line of this.#shown.splice(count)) line.remove();
    for (let index = first; index < count; index++) {
      const isLast = index === lines.length - 1;
      const source = JSON.stringify([lines[index], isLast]);
      const line = (this.#shown[index] ??= this.element.appendChild(el("span")));
      if (this.#sources.get(line) !== source) patch(line, lineNodes(lines[index], isLast));
      this.#sources.set(line, source);
    }
    this.#settled = settled;
  }
}
