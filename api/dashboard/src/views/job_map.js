/** A job's tasks as squares. In a large job a square is a block of tasks, and opens into those. */

import { addressWith, currentQuery } from "../address.js";
import { ApiError, listPage, path } from "../api.js";
import { el, patch } from "../dom.js";
import { number } from "../format.js";

/** @import {Job} from "../types.js" */
/** @typedef {{first: number, last: number, tasks: Record<string, number>}} Block */

const SQUARES_MAX = 1000;
const BLOCK_SIZES = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000];
/** The order in which states fill a square, from the bottom. */
const STATES = ["skipped", "succeeded", "cancelled", "failed", "stopping", "running", "assigned", "pending"];
/** So that one failure among a thousand tasks is seen. */
const SHARE_MIN = 0.4;
/** A million tasks take the server a while to count, so a load is followed by so many times as long a rest. */
const REST_FACTOR = 5;
const HINT = "Point at a square, or move with the arrow keys and press Enter.";

/** @param {Block} block */
function statesIn({ tasks }) {
  return STATES.filter((state) => tasks[state]);
}

/** @param {Block} block */
function fillOf(block) {
  const states = statesIn(block);
  const total = states.reduce((sum, state) => sum + block.tasks[state], 0);
  const shares = states.map((state) => Math.max(block.tasks[state] / total, SHARE_MIN));
  const whole = shares.reduce((sum, share) => sum + share, 0);
  let end = 0;
  const bands = states.map(
    (state, index) => `var(--map-${state}) 0 ${Math.round((100 * (end += shares[index])) / whole)}%`,
  );
  return `--bands: ${bands.join(", ")}`;
}

/** @param {Block} block */
function describe(block) {
  const { first, last, tasks } = block;
  const states = statesIn(block);
  if (first === last) return [el("strong", {}, `Task ${first}`), ` · ${states[0]}`];
  const counts = states.map((state) => `${number(tasks[state])} ${state}`);
  return [el("strong", {}, `Tasks ${first} to ${last}`), ` · ${counts.join(", ")}`];
}

export class TaskMap {
  /** @type {Block[]} */
  #blocks = [];
  /** The place of the square under the pointer or the keyboard; -1 for none. */
  #pointed = -1;
  #chosen = -1;
  /** What was last asked for, and the job's counts when that came. */
  #view = "";
  #counts = "";
  #restsUntilMs = 0;
  #loading = new AbortController();

  #grid = el("div", { class: "squares", tabindex: 0, role: "application", "aria-label": `Map of the tasks. ${HINT}` });
  #readout = el("p", { class: "readout", "aria-live": "polite" }, HINT);
  #zoom = el("p");
  #key = el("div", { class: "legend" });
  element = el(
    "div",
    { class: "task-map", hidden: true },
    this.#zoom,
    this.#grid,
    el("footer", {}, this.#readout, this.#key),
  );

  constructor() {
    this.#grid.onpointerover = (event) => this.#point(this.#placeOf(event));
    this.#grid.onpointerleave = this.#grid.onblur = () => this.#point(-1);
    this.#grid.onfocus = () => this.#point(Math.max(this.#pointed, 0));
    this.#grid.onclick = (event) => this.#open(this.#placeOf(event));
    this.#grid.onkeydown = (event) => this.#onKey(event);
  }

  /**
   * Call it at every refresh. It does not wait for the server's count.
   * @param {Job} job
   * @param {number | undefined} chosen A task's index.
   */
  show(job, chosen) {
    this.element.hidden = job.count < 2;
    this.#chosen = chosen ?? -1;
    const from = /^\d{1,10}$/.exec(currentQuery().from ?? "")?.[0];
    const size = from ? 1 : (BLOCK_SIZES.find((fitting) => fitting * SQUARES_MAX >= job.count) ?? 1);
    const [view, counts] = [`${size} ${from}`, JSON.stringify(job.tasks)];
    const mayDiffer = job.tasks.running > 0 || counts !== this.#counts;
    if (job.count > 1 && (view !== this.#view || (mayDiffer && performance.now() >= this.#restsUntilMs))) {
      this.#view = view;
      this.#load(job.id, { size, from }, counts);
    }
    const back = el("a", { href: addressWith({ from: null }) }, "Map all tasks");
    patch(this.#zoom, from && [`From task ${from} · `, back]);
    this.#markChosen();
  }

  close() {
    this.#loading.abort();
  }

  /**
   * @param {string} id
   * @param {{size: number, from: string | undefined}} query
   * @param {string} counts
   */
  async #load(id, query, counts) {
    this.close();
    const { signal } = (this.#loading = new AbortController());
    const startedMs = performance.now();
    this.#restsUntilMs = Infinity;
    this.#counts = "";
    try {
      this.#blocks = (await listPage(path`jobs/${id}/map`, SQUARES_MAX, { query, signal })).items;
      this.#counts = counts;
      this.#draw(query.size);
    } catch (error) {
      // The page says when the server is away.
      if (!(error instanceof ApiError)) throw error;
    }
    if (!signal.aborted) this.#restsUntilMs = performance.now() + REST_FACTOR * (performance.now() - startedMs);
  }

  /** @param {number} size */
  #draw(size) {
    const blocks = this.#blocks;
    this.#grid.classList.toggle("few", blocks.length <= 100);
    patch(
      this.#grid,
      blocks.map((block, place) => el("i", { key: place, style: fillOf(block) })),
    );
    const states = STATES.filter((state) => blocks.some(({ tasks }) => tasks[state]));
    patch(
      this.#key,
      states.map((state) => el("span", { key: state }, el("i", { style: `--tone: var(--map-${state})` }), state)),
      size > 1 && el("span", {}, `${number(size)} tasks to a square`),
    );
    this.#markChosen();
    this.#point(this.#pointed);
  }

  /**
   * @param {string} name
   * @param {number} place
   */
  #mark(name, place) {
    this.#grid.querySelector(`.${name}`)?.classList.remove(name);
    this.#grid.children[place]?.classList.add(name);
  }

  #markChosen() {
    this.#mark(
      "chosen",
      this.#blocks.findIndex(({ first, last }) => first <= this.#chosen && this.#chosen <= last),
    );
  }

  /** @param {Event} event */
  #placeOf({ target }) {
    return [...this.#grid.children].findIndex((square) => square === target);
  }

  /** @param {number} place */
  #point(place) {
    const block = this.#blocks[place];
    this.#pointed = block ? place : -1;
    this.#mark("pointed", place);
    patch(this.#readout, block ? describe(block) : HINT);
  }

  /** @param {number} place */
  #open(place) {
    if (!this.#blocks[place]) return;
    const { first, last } = this.#blocks[place];
    location.hash = addressWith(first === last ? { task: first, attempt: null } : { from: first });
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const last = this.#blocks.length - 1;
    const columns = getComputedStyle(this.#grid).gridTemplateColumns.split(" ").length;
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns, Home: -last, End: last }[
      event.key
    ];
    if (event.key === "Enter") this.#open(this.#pointed);
    if (step === undefined) return;
    event.preventDefault();
    this.#point(Math.min(Math.max(this.#pointed + step, 0), last));
  }
}
