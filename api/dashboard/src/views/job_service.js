/** How far a service's update has come, and the way to scale it. */

import { call, path } from "../api.js";
import { el } from "../dom.js";
import { duration, number, plural } from "../format.js";
import { actionButton } from "../parts/action.js";
import { badge, card } from "../parts/blocks.js";
import { actsFor } from "../session.js";

/** @import {Job, Rollout} from "../types.js" */

/** @param {Job} job */
function scaleButton(job) {
  return actionButton({
    verb: "Scale",
    question: `Scale this service from ${plural(job.count, "task")}?`,
    effect: "With fewer, the tasks of the highest indices are stopped.",
    field: { label: "Tasks", example: String(job.count) },
    // What is no number goes as it is, for the server to say so.
    perform: (text) =>
      call(path`jobs/${job.id}`, { method: "PATCH", body: { count: /^\d+$/.test(text) ? Number(text) : text } }),
  });
}

/**
 * @param {Job} job
 * @param {Rollout} rollout
 */
function progress({ held, update }, { state, revision, message }) {
  const pace = `${plural(update.batch, "task")} at a time, each to run for ${duration(update.healthy_after)}`;
  if (state === "complete") return `Revision ${revision} is rolled out. An update moves ${pace}.`;
  if (state === "rolled_back") return `It is back at revision ${revision}: ${message}.`;
  const move =
    state === "rolling"
      ? `Revision ${revision} is rolling out, ${pace}`
      : `It is going back to revision ${revision}: ${message}`;
  return `${move}.${held ? " The hold has paused that." : ""}`;
}

/** @param {Job} job */
export function serviceCard(job) {
  const { rollout, tasks } = job;
  if (!rollout || job.finished_at) return null;
  /** @type {[tone: string, count: number, words: string][]} */
  const parts = [
    ["running", tasks.running - rollout.outdated, `at revision ${rollout.revision}`],
    ["outdated", rollout.outdated, "still to be replaced"],
    ["pending", tasks.pending, "waiting"],
    ["cancelled", tasks.cancelled, "cancelled"],
  ];
  const present = parts.filter(([, count]) => count > 0);
  const bar = present.map(([tone, count]) => el("i", { key: tone, "data-tone": tone, style: `--count: ${count}` }));
  const key = present.map(([tone, count, words]) =>
    el("span", { key: tone }, el("i", { "data-tone": tone }), `${number(count)} ${words}`),
  );
  return card(
    "Rollout",
    el("div", { class: "actions" }, badge(rollout.state), actsFor(job.user) && !job.gang && scaleButton(job)),
    el(
      "div",
      { class: "rollout" },
      el("p", {}, progress(job, rollout)),
      el("div", { class: "bar stacked", "aria-hidden": "true" }, bar),
      el("div", { class: "legend" }, key),
    ),
  );
}
