/** A job's tasks: their map, and a page of them. Choosing one puts it in the address, and so shows its output. */

import { addressWith, currentQuery } from "../address.js";
import { el, patch } from "../dom.js";
import { number, outcome } from "../format.js";
import { badge, empty, nodeLink } from "../parts/blocks.js";
import { choices } from "../parts/filters.js";
import { taskCounts } from "../parts/job_table.js";
import { currentCursor, pager, table } from "../parts/table.js";
import { earlierRun, runTime, taskState } from "./job_attempts.js";
import { TaskMap } from "./job_map.js";

/** @import {Job, Page, Task} from "../types.js" */
/** @import {Column} from "../parts/table.js" */

/** A job counts as running every task that holds resources. */
const HOLDING_STATES = "assigned,running,stopping";
/** In place of a state: also the tasks that a rerun skips. */
const WITH_SKIPPED = "any";

/** What to ask the server for. */
export function tasksQuery() {
  const { state } = currentQuery();
  return { after: currentCursor(), ...(state !== WITH_SKIPPED && { state, skipped: "false" }) };
}

/** @param {Task} task */
function endpoints({ attempts }) {
  const { address, node, ports = {}, finished_at: end } = attempts.at(-1) ?? {};
  return end ? [] : Object.entries(ports).map(([name, port]) => el("div", {}, `${name} ${address ?? node}:${port}`));
}

/**
 * @param {Job} job
 * @returns {Column<Task>[]}
 */
function columnsOf(job) {
  const newest = (/** @type {Task} */ { attempts }) => attempts.at(-1);
  const result = (/** @type {Task} */ task) =>
    taskState(task) === "skipped" ? earlierRun(job, task) : outcome(task) || endpoints(task);
  return [
    {
      title: "Task",
      cell: ({ index }) => el("a", { href: addressWith({ task: index, attempt: null }) }, `Task ${index}`),
    },
    { title: "State", cell: (task) => badge(taskState(task)) },
    { title: "Node", style: "name extra", cell: (task) => nodeLink(task.node) },
    { title: job.ports.length ? "Ports or outcome" : "Outcome", style: "main", cell: result },
    ...(job.rollout
      ? [{ title: "Revision", style: "number", cell: (/** @type {Task} */ task) => newest(task)?.revision }]
      : []),
    { title: "Attempts", style: "number extra", cell: (task) => (newest(task)?.number ?? -1) + 1 },
    { title: "Time", style: job.rollout ? "number extra" : "number", cell: (task) => runTime(newest(task)) },
  ];
}

/** @param {Job} job */
function stateChoices(job) {
  const { count, skipped = 0 } = job;
  /** @type {[string, string][]} */
  const states = Object.entries({ ...taskCounts(job), succeeded: job.tasks.succeeded - skipped })
    .map(([state, tasks]) => ({ state, tasks, value: state === "running" ? HOLDING_STATES : state }))
    .filter(({ tasks, value }) => tasks > 0 || value === currentQuery().state)
    .map(({ state, tasks, value }) => [value, `${number(tasks)} ${state}`]);
  if (!skipped) return choices("State", "state", [["", "all"], ...states]);
  const ends = /** @type {const} */ ([`${number(count - skipped)} in this rerun`, `all ${number(count)}`]);
  return choices("State", "state", [["", ends[0]], ...states, [WITH_SKIPPED, ends[1]]]);
}

function indexForm() {
  const input = el("input", {
    inputmode: "numeric",
    enterkeyhint: "go",
    placeholder: "Go to index",
    "aria-label": "Go to index",
  });

  /** @param {SubmitEvent} event */
  function onsubmit(event) {
    event.preventDefault();
    location.hash = addressWith({ task: input.value.trim(), attempt: null });
    input.value = "";
  }

  return el("form", { class: "index", onsubmit }, input);
}

export class TasksCard {
  #states = el("div");
  #form = indexForm();
  #map = new TaskMap();
  #list = el("div");
  element = el(
    "section",
    { class: "card tasks" },
    el("header", {}, el("h2", {}, "Tasks"), this.#states, this.#form),
    this.#map.element,
    this.#list,
  );

  /**
   * @param {Job} job
   * @param {Page<Task>} tasks
   * @param {Task | undefined} chosen
   */
  show(job, tasks, chosen) {
    this.#form.hidden = job.count === 1;
    this.#states.hidden = job.count === 1 && !currentQuery().state && !job.skipped;
    patch(this.#states, stateChoices(job));
    this.#map.show(job, chosen?.index);
    const rows = tasks.items.length > 0 && table(columnsOf(job), tasks.items, (task) => task.id, chosen?.id);
    patch(this.#list, rows || empty("No such tasks now"), pager(tasks.next));
  }

  close() {
    this.#map.close();
  }
}
