/** The parts of a job's page that are about the job as a whole. */

import { addressOf } from "../address.js";
import { call, path } from "../api.js";
import { el } from "../dom.js";
import { commandLine, duration, elapsed, inOrder, nameOf, number, plural, request, words } from "../format.js";
import { actionButton } from "../parts/action.js";
import { card, chips, facts, jobLink, pageHead, when } from "../parts/blocks.js";
import { jobBadge } from "../parts/job_table.js";
import { actsFor } from "../session.js";

/** @import {Constraint, Job, Why} from "../types.js" */

const DEPENDENCIES_SHOWN = 20;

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
function rerunButton(job) {
  // Pressing again after a lost answer must not make a second job. Plain HTTP has no crypto.randomUUID().
  const key = crypto.getRandomValues(new Uint32Array(4)).join("-");
  return actionButton({
    verb: "Rerun",
    question: `Rerun ${nameOf(job)}?`,
    effect: `A new job runs the ${plural(job.count - job.tasks.succeeded, "task")} that did not succeed.`,
    async perform() {
      /** @type {Job} */
      const rerun = await call(path`jobs/${job.id}/rerun`, { method: "POST", key });
      location.hash = addressOf("jobs", rerun.id);
    },
  });
}

/** @param {Job} job */
export function jobHead(job) {
  const action = job.finished_at ? job.state !== "succeeded" && rerunButton(job) : cancelButton(job);
  const subtitle = [jobBadge(job), el("code", {}, job.id), job.reason && words(job.reason)];
  return pageHead(nameOf(job), subtitle, actsFor(job.user) && action);
}

/** @param {Why} why */
export function whyCard({ reason, message, estimated_start: start }) {
  if (!reason) return null;
  return el(
    "section",
    { class: "notice", "aria-label": "Why it waits" },
    el("h2", {}, `Why it waits: ${words(reason)}`),
    el("p", {}, message),
    start && el("p", {}, "Estimated start: ", when(start)),
  );
}

/** @param {Constraint} constraint */
function constraintText({ label, in: among, not_in: besides, limit }) {
  if (among) return `${label} in ${among.join(", ")}`;
  return besides ? `${label} not in ${besides.join(", ")}` : `at most ${limit} per ${label}`;
}

/** @param {Job} job */
function dependencies({ after }) {
  const shown = after.slice(0, DEPENDENCIES_SHOWN).map(({ job, on }) => el("div", {}, jobLink(job), ` (${on})`));
  return after.length > shown.length ? [...shown, `and ${number(after.length - shown.length)} more`] : shown;
}

/** @param {Job} job */
export function detailsCard(job) {
  const alike = (/** @type {"user" | "queue"} */ field) =>
    el("a", { href: addressOf("jobs", null, { [field]: job[field] }) }, job[field]);
  return card(
    "Details",
    null,
    job.command
      ? el("pre", { class: "command", tabindex: 0, "aria-label": "Command" }, inOrder(commandLine(job.command)))
      : el("p", { class: "subtitle" }, `It runs a script, which only ${job.user} and admins can see.`),
    facts([
      ["User", alike("user")],
      ["Queue", alike("queue")],
      ["Each task", request(job.resources)],
      ["Kind", [job.kind, job.tier, job.gang && "gang"].filter(Boolean).join(", ")],
      ["Priority", job.priority],
      ["At once", job.max_parallel],
      ["Time limit", job.time_limit && duration(job.time_limit)],
      ["Retries", job.retries || null],
      ["Submitted", when(job.submitted_at)],
      ["Ended", job.finished_at && [when(job.finished_at), `, after ${elapsed(job.submitted_at, job.finished_at)}`]],
      ["Rerun of", job.rerun_of && jobLink(job.rerun_of)],
      ["After", dependencies(job)],
      ["Constraints", chips(job.constraints.map(constraintText))],
      ["Labels", chips(Object.entries(job.labels).map((pair) => pair.join("=")))],
    ]),
  );
}
