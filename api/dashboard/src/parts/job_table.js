/** A list of jobs. */

import { el } from "../dom.js";
import { nameOf, number, request } from "../format.js";
import { stateBar } from "./bars.js";
import { badge, jobLink, when } from "./blocks.js";
import { table } from "./table.js";

/** @typedef {import("../types.js").Job} Job */

/** @param {Pick<Job, "state" | "stopping" | "held">} job */
export function jobBadge({ state, stopping, held }) {
  if (stopping) return badge("stopping");
  if (held && state === "running") return badge("running, held");
  return badge(held && state === "pending" ? "held" : state);
}

/**
 * In the order in which a bar should fill.
 * @param {Job} job
 */
export function taskCounts({ tasks: { succeeded, failed, cancelled, running, pending } }) {
  return { succeeded, failed, cancelled, running, pending };
}

/** @param {Job} job */
function progress(job) {
  const reached = job.kind === "service" ? job.tasks.running : job.tasks.succeeded;
  return el(
    "div",
    { class: "gauge" },
    stateBar(taskCounts(job)),
    el("span", {}, `${number(reached)}/${number(job.count)}`),
  );
}

/** @type {import("./table.js").Column<Job>[]} */
const COLUMNS = [
  {
    title: "Job",
    style: "main",
    cell: (job) => [jobLink(job.id, nameOf(job)), el("small", {}, job.number && `${job.number} · `, job.id)],
  },
  { title: "State", cell: jobBadge },
  { title: "Tasks", style: "extra", cell: progress },
  { title: "Each asks for", style: "extra", cell: (job) => request(job.resources) },
  { title: "Queue", style: "name extra", cell: (job) => job.queue },
  { title: "User", style: "name", cell: (job) => job.user },
  { title: "Submitted", style: "number extra", cell: (job) => when(job.submitted_at) },
];

/** @param {Job[]} jobs */
export function jobTable(jobs) {
  return table(COLUMNS, jobs, (job) => job.id);
}
