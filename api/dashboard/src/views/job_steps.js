/** The steps that were run in the chosen task, or in its gang. */

import { addressWith, currentQuery } from "../address.js";
import { listPage, path } from "../api.js";
import { el } from "../dom.js";
import { bytes, elapsed, inOrder, number, outcome, plural } from "../format.js";
import { badge, card, nodeLink } from "../parts/blocks.js";
import { table } from "../parts/table.js";

/** @import {Job, Outcome, Page, Task} from "../types.js" */

/**
 * @typedef {object} StepDetails
 * @property {number} number
 * @property {string} name
 * @property {string} state
 * @property {number | null} processes
 * @property {{node: string}[]} members
 * @property {string | null} started_at
 * @property {string | null} finished_at
 * @property {number | null} peak_memory
 */

/** @typedef {StepDetails & Outcome} Step */

const PAGE_SIZE = 20;

/** @param {Step} step */
function where({ members }) {
  const nodes = [...new Set(members.map(({ node }) => node))];
  return nodes.length > 1 ? plural(nodes.length, "node") : nodeLink(nodes[0] ?? null);
}

/** @type {import("../parts/table.js").Column<Step>[]} */
const COLUMNS = [
  {
    title: "Step",
    style: "main",
    cell: (step) => [`${step.number} · ${inOrder(step.name)}`, el("small", {}, outcome(step))],
  },
  { title: "State", cell: ({ state }) => badge(state) },
  { title: "On", style: "name extra", cell: where },
  { title: "Processes", style: "number extra", cell: ({ processes }) => processes && number(processes) },
  { title: "Peak memory", style: "number extra", cell: ({ peak_memory: peak }) => peak && bytes(peak) },
  { title: "Time", style: "number", cell: (step) => step.started_at && elapsed(step.started_at, step.finished_at) },
];

/**
 * Null if there are none. The tasks' pager has `after`, so the cursor of steps is `steps`, behind its task's index.
 * @param {Job} job
 * @param {Task} task
 * @param {AbortSignal} signal
 */
export async function stepsCard(job, task, signal) {
  if (!job.steps) return null;
  const index = job.gang ? 0 : task.index;
  const [owner, cursor] = currentQuery().steps?.split(" ") ?? [];
  const after = owner === String(index) ? cursor : null;
  /** @type {Page<Step>} */
  const { items, next } = await listPage(path`jobs/${job.id}/steps`, PAGE_SIZE, {
    query: { task: index, after },
    signal,
  });
  const links = [
    after && el("a", { key: "first", href: addressWith({ steps: null }) }, "First steps"),
    next && el("a", { key: "later", href: addressWith({ steps: `${index} ${next}` }) }, "Later steps"),
  ];
  if (!items.length && !after) return null;
  const title = job.gang ? "Steps" : `Steps of task ${index}`;
  return card(
    title,
    el("div", { class: "actions" }, links),
    table(COLUMNS, items, (step) => String(step.number)),
  );
}
