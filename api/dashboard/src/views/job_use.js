/** What a running task uses, against what it asked for. Nodes keep no history, so the plots start with the page. */

import { ApiError, call, path } from "../api.js";
import { nowMs } from "../clock.js";
import { el, patch } from "../dom.js";
import { amountIn, bytes, number } from "../format.js";
import { card } from "../parts/blocks.js";
import { chart } from "../parts/chart.js";

/** @import {Attempt, Resources, Task} from "../types.js" */

/** @typedef {{utilisation: number | null, memory: number | null, total_memory: number | null}} GpuStats */
/** @typedef {{live: boolean, seconds: number, cpu_seconds: number | null, memory: number, gpus: GpuStats[]}} Stats */
/** @typedef {Stats & {atMs: number, cores: number}} Sample */

/**
 * @typedef {object} Plot
 * @property {string} title
 * @property {(sample: Sample) => number | null} value
 * @property {(asked: Resources, sample: Sample) => number | null | undefined} bound
 * @property {(value: number) => string} format
 */

const SAMPLES_MAX = 900;
/** A slow server is asked less often than usual, and that is no gap. */
const INTERVAL_MS = 6000;

/**
 * Null unless there are cards, and the driver gives that figure for all.
 * @param {Sample} sample
 * @param {keyof GpuStats} figure
 */
function sumOfGpus({ gpus }, figure) {
  const isKnown = gpus.length > 0 && gpus.every((gpu) => gpu[figure] !== null);
  return isKnown ? gpus.reduce((sum, gpu) => sum + Number(gpu[figure]), 0) : null;
}

/** @param {number} value */
function hundredths(value) {
  return number(Math.round(value * 100) / 100);
}

/** @type {Plot[]} */
const PLOTS = [
  { title: "CPU cores", value: ({ cores }) => cores, bound: ({ cpu }) => cpu, format: hundredths },
  { title: "Memory", value: ({ memory }) => memory, bound: ({ memory }) => memory, format: bytes },
  {
    title: "GPUs busy",
    value: (sample) => sumOfGpus(sample, "utilisation"),
    bound: ({ gpu }) => 100 * gpu,
    format: (percent) => hundredths(percent / 100),
  },
  {
    title: "GPU memory",
    value: (sample) => sumOfGpus(sample, "memory"),
    bound: (asked, sample) => Math.min(amountIn(asked, "gpu") ?? 0, 1) * (sumOfGpus(sample, "total_memory") ?? 0),
    format: bytes,
  },
];

/**
 * @param {Plot} plot
 * @param {Sample[]} samples
 * @param {Resources} asked
 * @param {string} end The label of the last sample's time.
 */
function draw({ title, value, bound: boundOf, format }, samples, asked, end) {
  const known = samples.filter((sample) => value(sample) !== null);
  if (!known.length) return null;
  const points = known.map((sample) => ({ atMs: sample.atMs, value: Number(value(sample)) }));
  const bound = boundOf(asked, known[known.length - 1]) || undefined;
  // The axis ends at the request, or at 1, doubled until the peak fits.
  const peak = Math.max(...points.map((point) => point.value), bound ?? 1);
  const top = (bound ?? 1) * 2 ** Math.ceil(Math.log2(peak / (bound ?? 1)));
  const caption = bound ? `${title}, of ${format(bound)} asked for` : `${title}, with no request`;
  return chart(caption, "running", points, INTERVAL_MS, { format, top, bound, end });
}

export class UseCard {
  /** The id of the attempt that the samples are of. */
  #attempt = "";
  /** @type {Sample[]} */
  #samples = [];
  #trouble = "";
  /** @type {AbortController | null} */
  #asking = null;

  element = el("div", { class: "stack" });

  /**
   * Call it at every refresh. It does not wait for the node, which may be slow where the server is not.
   * @param {Task | undefined} task Left out if its use may not be seen.
   * @param {Resources} asked
   */
  show(task, asked) {
    const attempt = task?.attempts.at(-1);
    if ((attempt?.id ?? "") !== this.#attempt) {
      this.close();
      this.#attempt = attempt?.id ?? "";
      this.#samples = [];
      this.#trouble = "";
      patch(this.element);
    }
    if (!task || !attempt?.started_at) return;
    const redraw = () => this.#draw(task, attempt, asked);
    if (attempt.finished_at) this.#trouble = "";
    else if (!this.#asking) this.#ask(task, redraw);
    redraw();
  }

  close() {
    this.#asking?.abort();
    this.#asking = null;
  }

  /**
   * @param {Task} task
   * @param {() => void} redraw
   */
  async #ask(task, redraw) {
    const { signal } = (this.#asking = new AbortController());
    try {
      this.#add(await call(path`tasks/${task.id}/stats`, { signal }));
      this.#trouble = "";
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (signal.aborted) return;
      this.#trouble = error.message;
    }
    this.#asking = null;
    redraw();
  }

  /**
   * The first sample has the mean of the cores since the start.
   * @param {Stats} stats
   */
  #add(stats) {
    const last = this.#samples.at(-1);
    const seconds = stats.seconds - (last?.seconds ?? 0);
    if (!stats.live || seconds <= 0) return;
    const cores = Math.max((stats.cpu_seconds ?? 0) - (last?.cpu_seconds ?? 0), 0) / seconds;
    this.#samples = [...this.#samples, { ...stats, cores, atMs: nowMs() }].slice(-SAMPLES_MAX);
  }

  /**
   * @param {Task} task
   * @param {Attempt} attempt
   * @param {Resources} asked
   */
  #draw(task, attempt, asked) {
    if (attempt.finished_at && !this.#samples.length) return patch(this.element);
    const plots = PLOTS.map((plot) => draw(plot, this.#samples, asked, attempt.finished_at ? "its end" : "now"));
    const trouble =
      this.#trouble && el("p", { class: "log-status trouble" }, `Nothing is measured now: ${this.#trouble}`);
    patch(
      this.element,
      card(
        `Use of task ${task.index}, attempt ${attempt.number}`,
        null,
        el("div", { class: "charts use" }, plots),
        trouble || null,
      ),
    );
  }
}
