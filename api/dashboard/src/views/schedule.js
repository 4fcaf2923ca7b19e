/** One schedule: what it submits, its next runs, and the jobs of its last. */

import { addressOf } from "../address.js";
import { call, listPage, path } from "../api.js";
import { el, patch } from "../dom.js";
import { inOrder, plural } from "../format.js";
import { actionButton } from "../parts/action.js";
import { badge, card, empty, facts, pageHead, when } from "../parts/blocks.js";
import { jobTable } from "../parts/job_table.js";
import { actsFor } from "../session.js";

/** @import {Job, Page, Schedule, View} from "../types.js" */

const JOBS_SHOWN = 20;
const CHARACTERS_SHOWN = 20000;
const OVERLAPS = new Map([
  ["skip", "A run is skipped while the last one's jobs are unfinished"],
  ["replace", "A run cancels the last one's unfinished jobs"],
  ["allow", "Runs may overlap"],
]);
const DATE = new Intl.DateTimeFormat([], { dateStyle: "medium", timeStyle: "short" });

/** @param {Schedule} schedule */
function deleteButton({ name }) {
  return actionButton({
    verb: "Delete",
    question: `Delete ${name}?`,
    effect: "It submits no more jobs. Those that it has submitted go on.",
    isHarsh: true,
    async perform() {
      await call(path`schedules/${name}`, { method: "DELETE" });
      location.hash = addressOf("schedules");
    },
  });
}

/** @param {Schedule} schedule */
function failureNotice({ last_run: run }) {
  const heading = el("h2", {}, "Its last run submitted nothing");
  return run?.error && el("section", { class: "notice", key: "failure" }, heading, el("p", {}, run.error));
}

/**
 * @param {Schedule} schedule
 * @param {Job[]} jobs
 */
function lastJobsCard({ last_jobs: ids }, jobs) {
  const none = empty(ids.length ? "Its jobs are no longer kept" : "It has submitted none yet");
  const count = ids.length > JOBS_SHOWN && el("span", {}, `${JOBS_SHOWN} of ${plural(ids.length, "job")}`);
  return card("Latest jobs", count, jobs.length ? jobTable(jobs) : none);
}

/** @param {Schedule} schedule */
function definitionCard({ job }) {
  const text = JSON.stringify(job, null, 2);
  const shown = inOrder(text.length > CHARACTERS_SHOWN ? `${text.slice(0, CHARACTERS_SHOWN)}…` : text);
  return card(
    "What it submits",
    null,
    el("pre", { class: "command tall", tabindex: 0, "aria-label": "Its jobs" }, shown),
  );
}

/** @param {Schedule} schedule */
function detailsCard({ user, overlap, last_run: run, next_runs: times }) {
  const next = times.map((time) => el("div", {}, el("time", { datetime: time }, DATE.format(new Date(time)))));
  return card(
    "Details",
    null,
    facts([
      ["User", user],
      ["Overlap", OVERLAPS.get(overlap) ?? overlap],
      ["Last run", run && [badge(run.outcome), " ", when(run.at)]],
      ["Next run", when(times[0]) ?? "never"],
      ["In your time", next],
    ]),
  );
}

/**
 * @param {string} name
 * @returns {View}
 */
export function scheduleView(name) {
  const element = el("div", { class: "stack" });

  /** @param {AbortSignal} signal */
  async function refresh(signal) {
    /** @type {Schedule} */
    const schedule = await call(path`schedules/${name}`, { signal });
    const id = schedule.last_jobs.slice(0, JOBS_SHOWN).join(",");
    /** @type {Page<Job> | null} */
    const jobs = id ? await listPage("jobs", JOBS_SHOWN, { query: { id }, signal }) : null;
    const subtitle = [el("code", {}, schedule.cron), schedule.time_zone];
    patch(
      element,
      pageHead(name, subtitle, actsFor(schedule.user) && deleteButton(schedule)),
      failureNotice(schedule),
      lastJobsCard(schedule, jobs?.items ?? []),
      el("div", { class: "split" }, definitionCard(schedule), detailsCard(schedule)),
    );
  }

  return { element, refresh };
}
