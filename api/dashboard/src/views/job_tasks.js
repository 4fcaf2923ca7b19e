/** The tables of a job's page. Choosing a row puts it in the address, and so shows its output. */

import { addressWith } from "../address.js";
import { el } from "../dom.js";
import { bytes, elapsed, number, outcome } from "../format.js";
import { stateBar } from "../parts/bars.js";
import { badge, card, empty, nodeLink, when } from "../parts/blocks.js";
import { choices } from "../parts/filters.js";
import { taskCounts } from "../parts/job_table.js";
import { pager, table } from "../parts/table.js";

/** @import {Attempt, Job, Page, Task} from "../types.js" */
/** @import {Column} from "../parts/table.js" */

/** A job counts as running every task that holds resources. */
const HOLDING_STATES = "assigned,running,stopping";

/** @param {Attempt | undefined} attempt */
function runTime(attempt) {
  return attempt && elapsed(attempt.started_at ?? attempt.assigned_at, attempt.finished_at);
}

/** @type {Column<Task>[]} */
const TASK_COLUMNS = [
  {
    title: "Task",
    cell: ({ index }) => el("a", { href: addressWith({ task: index, attempt: null }) }, `Task ${index}`),
  },
  { title: "State", cell: (task) => badge(task.state) },
  { title: "Node", style: "name extra", cell: (task) => nodeLink(task.node) },
  { title: "Outcome", style: "main", cell: outcome },
  { title: "Attempts", style: "number extra", cell: ({ attempts }) => (attempts.at(-1)?.number ?? -1) + 1 },
  { title: "Time", style: "number", cell: (task) => runTime(task.attempts.at(-1)) },
];

/**
 * @param {Job} job
 * @param {Page<Task>} tasks
 * @param {Task | undefined} chosen
 */
export function tasksCard(job, tasks, chosen) {
  /** @type {[string, string][]} */
  const states = Object.entries(taskCounts(job))
    .filter(([, count]) => count > 0)
    .map(([state, count]) => [state === "running" ? HOLDING_STATES : state, `${number(count)} ${state}`]);
  return card(
    "Tasks",
    choices("State", "state", [["", "all"], ...states]),
    el("div", { class: "inset" }, stateBar(taskCounts(job))),
    tasks.items.length ? table(TASK_COLUMNS, tasks.items, (task) => task.id, chosen?.id) : empty("No such tasks now"),
    pager(tasks.next),
  );
}

/**
 * @param {Task} task
 * @param {Attempt} chosen
 */
export function attemptsCard(task, chosen) {
  const link = (/** @type {Attempt} */ { number: attempt }) =>
    el("a", { href: addressWith({ task: task.index, attempt }) }, `Attempt ${attempt}`);
  /** @type {Column<Attempt>[]} */
  const columns = [
    { title: "Attempt", cell: link },
    {
      title: "Node",
      style: "name",
      cell: ({ node, gpus }) => [nodeLink(node), gpus.length > 0 && el("small", {}, `GPU ${gpus.join(", ")}`)],
    },
    {
      title: "Outcome",
      style: "main prose",
      cell: (attempt) => [outcome(attempt) || "under way", el("small", {}, attempt.message)],
    },
    { title: "Peak memory", style: "number extra", cell: ({ peak_memory: peak }) => peak && bytes(peak) },
    { title: "Placed", style: "number extra", cell: (attempt) => when(attempt.assigned_at) },
    { title: "Time", style: "number extra", cell: runTime },
  ];
  return card(
    `Attempts of task ${task.index}`,
    null,
    table(columns, task.attempts, ({ id }) => id, chosen.id),
  );
}
