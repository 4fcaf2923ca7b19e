/** The jobs that dependencies join to this one, as a graph. Each is a link, and says in words what it waits for. */

import { addressOf } from "../address.js";
import { el, patch, svg } from "../dom.js";
import { duration, nameOf, number, plural } from "../format.js";
import { Layers, NODE } from "../layers.js";
import { card } from "../parts/blocks.js";
import { jobBadge } from "../parts/job_table.js";

/** @import {Job} from "../types.js" */
/** @typedef {Pick<Job, "id" | "name" | "state" | "stopping" | "held" | "tasks" | "after">} Member */
/** @typedef {{items: Member[], truncated: boolean, partial: boolean}} Pipeline */

/** @param {Job["after"][number]} dependency */
function kindOf({ on, each }) {
  return `${on}${each ? ", task by task" : ""}`;
}

/** @param {Job["after"][number]} dependency */
export function conditionOf(dependency) {
  const { task, delay } = dependency;
  return `${kindOf(dependency)}${task === undefined ? "" : ` of task ${task}`}${delay ? `, plus ${duration(delay)}` : ""}`;
}

/**
 * @param {Job["after"][number]} dependency
 * @param {string} d
 */
function edge({ on, each }, d) {
  return svg("path", { key: `${on} ${each} ${d}`, d, "data-on": on, "data-each": each });
}

/**
 * @param {Member} job
 * @param {Map<string, Member>} members
 * @param {Layers} layers
 * @param {boolean} isCurrent
 */
function memberLink(job, members, layers, isCurrent) {
  const { x, y } = layers.placeOf(job.id);
  const count = Object.values(job.tasks).reduce((sum, tasks) => sum + tasks, 0);
  const waits = job.after.map((after) => `${nameOf(members.get(after.job) ?? job)} (${conditionOf(after)})`);
  return el(
    "a",
    {
      key: job.id,
      href: addressOf("jobs", job.id),
      style: `--x: ${x}px; --y: ${y}px`,
      title: `${nameOf(job)}${waits.length ? `, after ${waits.join(", ")}` : ""}`,
      "aria-current": isCurrent && "page",
    },
    el("strong", {}, nameOf(job)),
    jobBadge(job),
    count > 1 && el("span", {}, `${number(job.tasks.succeeded)}/${number(count)}`),
  );
}

/** @param {Member[]} jobs */
function legend(jobs) {
  const kinds = new Map(jobs.flatMap(({ after }) => after).map((after) => [kindOf(after), after]));
  const samples = [...kinds].map(([name, after]) =>
    el(
      "span",
      { key: name },
      svg("svg", { width: 24, height: 10, "aria-hidden": "true" }, edge(after, "M0 5H24")),
      `on ${name}`,
    ),
  );
  return el("div", { class: "legend" }, samples);
}

/**
 * @param {Pipeline} pipeline
 * @param {string} current
 */
function pipelineCard({ items, truncated, partial }, current) {
  // The same order from whichever job it is seen.
  const jobs = items.toSorted((one, other) => one.id.localeCompare(other.id, "en", { numeric: true }));
  const members = new Map(jobs.map((job) => [job.id, job]));
  const layers = new Layers(new Map(jobs.map(({ id, after }) => [id, after.map(({ job }) => job)])));
  const edges = jobs.flatMap(({ id, after }) => after.map((awaited) => edge(awaited, layers.pathOf(awaited.job, id))));
  const drawing = el(
    "div",
    { style: `--width: ${NODE.width}px; --height: ${NODE.height}px` },
    svg("svg", { width: layers.width, height: layers.height, "aria-hidden": "true" }, edges),
    jobs.map((job) => memberLink(job, members, layers, job.id === current)),
  );
  return card(
    "Pipeline",
    legend(jobs),
    el("nav", { class: "graph", "aria-label": "Pipeline" }, drawing),
    truncated &&
      el("p", { class: "log-status" }, `These are the nearest ${plural(jobs.length, "job")}. Open one to see further.`),
    partial &&
      el(
        "p",
        { class: "log-status" },
        "A job that waits no more may be missing, if thousands were submitted in between.",
      ),
  );
}

export class PipelineCard {
  element = el("div", { class: "stack pipeline" });

  /**
   * @param {Pipeline} pipeline
   * @param {string} current
   */
  show(pipeline, current) {
    const isFirst = !this.element.firstChild;
    patch(this.element, pipeline.items.length > 1 && pipelineCard(pipeline, current));
    // The view is laid out only once its first refresh has ended.
    if (isFirst) requestAnimationFrame(() => this.#centre());
  }

  #centre() {
    const [graph, current] = [".graph", "[aria-current]"].map((selector) => this.element.querySelector(selector));
    if (!graph || !(current instanceof HTMLElement)) return;
    const left = current.offsetLeft - (graph.clientWidth - NODE.width) / 2;
    graph.scrollTo(left, current.offsetTop - (graph.clientHeight - NODE.height) / 2);
  }
}
