/** What a job's user can do to it. */

import { addressOf } from "../address.js";
import { call, path, randomKey } from "../api.js";
import { nameOf, number, plural } from "../format.js";
import { actionButton } from "../parts/action.js";

/** @import {Job} from "../types.js" */

/** @param {Job} job */
function cancelButton(job) {
  return actionButton({
    verb: "Cancel job",
    question: `Cancel ${nameOf(job)}?`,
    effect: `This stops ${plural(job.tasks.running, "running task")}, and drops ${number(job.tasks.pending)} waiting.`,
    isHarsh: true,
    perform: () => call(path`jobs/${job.id}`, { method: "DELETE" }),
  });
}

/** @param {Job} job */
function holdButton(job) {
  const verb = job.held ? "Release" : "Hold";
  return actionButton({
    verb,
    question: `${verb} ${nameOf(job)}?`,
    effect: job.held
      ? "Its waiting tasks may then start."
      : "No task starts until it is released. Those that run go on.",
    perform: () => call(path`jobs/${job.id}`, { method: "PATCH", body: { held: !job.held } }),
  });
}

/**
 * Until an answer has come, every try has the same key, after a reload too. So a lost answer makes no second job.
 * @param {Job} job
 */
async function rerun({ id }) {
  const name = `berth-rerun-${id}`;
  const key = sessionStorage.getItem(name) ?? randomKey();
  sessionStorage.setItem(name, key);
  /** @type {Job} */
  const made = await call(path`jobs/${id}/rerun`, { method: "POST", key });
  sessionStorage.removeItem(name);
  location.hash = addressOf("jobs", made.id);
}

/** @param {Job} job */
function rerunButton(job) {
  return actionButton({
    verb: "Rerun",
    question: `Rerun ${nameOf(job)}?`,
    effect: job.gang
      ? `A new job runs the whole gang of ${plural(job.count, "task")}.`
      : `A new job runs the ${plural(job.count - job.tasks.succeeded, "task")} that did not succeed.`,
    perform: () => rerun(job),
  });
}

/** @param {Job} job */
export function jobActions(job) {
  if (job.finished_at) return [job.state !== "succeeded" && rerunButton(job)];
  return [(job.held || job.tasks.pending > 0 || job.kind === "service") && holdButton(job), cancelButton(job)];
}
