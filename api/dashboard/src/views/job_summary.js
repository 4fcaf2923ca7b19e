/** The parts of a job's page that are about the job as a whole. */

import { addressOf } from "../address.js";
import { el } from "../dom.js";
import { commandLine, duration, elapsed, inOrder, nameOf, number, request, words } from "../format.js";
import { card, chips, facts, jobLink, pageHead, when } from "../parts/blocks.js";
import { jobBadge } from "../parts/job_table.js";
import { actsFor } from "../session.js";
import { jobActions } from "./job_actions.js";
import { conditionOf } from "./job_pipeline.js";

/** @import {Constraint, Job, Why} from "../types.js" */

const DEPENDENCIES_SHOWN = 20;

/** @param {Job} job */
export function jobHead(job) {
  const subtitle = [
    jobBadge(job),
    job.number && el("span", {}, `Job ${job.number}`),
    el("code", {}, job.id),
    job.reason && words(job.reason),
  ];
  return pageHead(nameOf(job), subtitle, actsFor(job.user) && jobActions(job));
}

/** @param {Why} why */
export function whyCard({ reason, message, never, estimated_start: start }) {
  if (!reason) return null;
  return el(
    "section",
    { class: never ? "notice grave" : "notice", "aria-label": "Why it waits" },
    el("h2", {}, never ? "It can never start under its queue's limits" : `Why it waits: ${words(reason)}`),
    el("p", {}, message),
    reason === "no_fit" && !never && el("p", {}, "Waiting for other jobs to end will not help."),
    start && el("p", {}, "Estimated start: ", when(start)),
  );
}

/** @param {Constraint} constraint */
function constraintText({ label, in: among, not_in: besides, limit, same, near }) {
  if (same || near) return `${same ? "same" : "near"} ${label}`;
  if (among) return `${label} in ${among.join(", ")}`;
  return besides ? `${label} not in ${besides.join(", ")}` : `at most ${limit} per ${label}`;
}

/** @param {Job} job */
function dependencies({ after }) {
  const shown = after
    .slice(0, DEPENDENCIES_SHOWN)
    .map((dependency) => el("div", {}, jobLink(dependency.job), ` (${conditionOf(dependency)})`));
  return after.length > shown.length ? [...shown, `and ${number(after.length - shown.length)} more`] : shown;
}

/** @param {Job} job */
export function detailsCard(job) {
  const alike = (/** @type {"user" | "queue"} */ field) =>
    el("a", { href: addressOf("jobs", null, { [field]: job[field] }) }, job[field]);
  const hidden = `It runs a script, which only ${job.user} and admins can see.`;
  return card(
    "Details",
    null,
    job.command
      ? el("pre", { class: "command", tabindex: 0, "aria-label": "Command" }, inOrder(commandLine(job.command)))
      : el("p", { class: "subtitle" }, job.command === null ? "It runs its image's own command." : hidden),
    facts([
      ["User", alike("user")],
      ["Queue", alike("queue")],
      ["Indices", job.indices],
      ["Image", job.image],
      ["Errors go to", job.error_output && inOrder(job.error_output)],
      ["Each task", request(job.resources)],
      ["Kind", [job.kind, job.tier, job.gang && "gang"].filter(Boolean).join(", ")],
      ["Priority", job.priority],
      ["At once", job.max_parallel],
      ["Time limit", job.time_limit && duration(job.time_limit)],
      ["Retries", job.retries || null],
      ["Not before", when(job.start_at)],
      ["Submitted", when(job.submitted_at)],
      ["Ended", job.finished_at && [when(job.finished_at), `, after ${elapsed(job.submitted_at, job.finished_at)}`]],
      ["Cancelled by", job.cancelled_by],
      ["Rerun of", job.rerun_of && jobLink(job.rerun_of)],
      [job.after_any ? "After any of" : "After", dependencies(job)],
      ["Constraints", chips(job.constraints.map(constraintText))],
      ["Labels", chips(Object.entries(job.labels).map((pair) => pair.join("=")))],
    ]),
  );
}
