/** One job: why it waits, its tasks, and the attempts and output of the task that is chosen. */

import { currentQuery } from "../address.js";
import { call, listPage, path } from "../api.js";
import { el, patch } from "../dom.js";
import { choices } from "../parts/filters.js";
import { Log } from "../parts/log.js";
import { currentCursor } from "../parts/table.js";
import { actsFor } from "../session.js";
import { detailsCard, jobHead, whyCard } from "./job_summary.js";
import { attemptsCard, tasksCard } from "./job_tasks.js";

/** @import {Attempt, Job, Page, Task, View, Why} from "../types.js" */

const PAGE_SIZE = 10;

/** @type {[string, string][]} */
const STREAMS = [
  ["", "both"],
  ["stdout", "stdout"],
  ["stderr", "stderr"],
];

/**
 * @param {Job} job
 * @param {Task | undefined} task
 * @param {Attempt | undefined} attempt
 */
function logSource(job, task, attempt) {
  if (!actsFor(job.user)) return `Only ${job.user} and admins may read this job's output.`;
  if (job.output) return `The output goes to the file ${job.output}.`;
  if (!task || !attempt || !(attempt.started_at || attempt.finished_at)) return "No output: the task has not started.";
  return { task: task.id, attempt: attempt.number, stream: currentQuery().stream ?? "both" };
}

/**
 * The task that the address names, which may be on another page; else the first on this one.
 * @param {string} id
 * @param {Task[]} listed
 * @param {AbortSignal} signal
 * @returns {Promise<Task | undefined>}
 */
async function chosenTask(id, listed, signal) {
  const { task } = currentQuery();
  if (!task) return listed[0];
  return listed.find(({ index }) => String(index) === task) ?? call(path`tasks/${id}.${task}`, { signal });
}

/**
 * @param {string} id
 * @returns {View}
 */
export function jobView(id) {
  const log = new Log();
  const [head, details, work] = [1, 2, 3].map(() => el("div", { class: "stack" }));
  const logHead = el("header");
  const column = el("div", { class: "stack" }, work, el("section", { class: "card" }, logHead, log.element));

  /** @param {AbortSignal} signal */
  async function refresh(signal) {
    const query = { state: currentQuery().state, after: currentCursor() };
    /** @type {[Job, Page<Task>]} */
    const [job, tasks] = await Promise.all([
      call(path`jobs/${id}`, { signal }),
      listPage(path`jobs/${id}/tasks`, PAGE_SIZE, { query, signal }),
    ]);
    /** @type {Why | null} */
    const why = job.tasks.pending ? await call(path`jobs/${id}/why`, { signal }) : null;
    const task = await chosenTask(id, tasks.items, signal);
    const attempt =
      task?.attempts.find(({ number }) => String(number) === currentQuery().attempt) ?? task?.attempts.at(-1);

    patch(head, jobHead(job), why && whyCard(why));
    patch(details, detailsCard(job));
    patch(work, tasksCard(job, tasks, task), task && attempt && attemptsCard(task, attempt));
    const title = task && attempt ? `Output of task ${task.index}, attempt ${attempt.number}` : "Output";
    patch(logHead, el("h2", {}, title), choices("Stream", "stream", STREAMS, { keepsPage: true }));
    log.show(logSource(job, task, attempt));
  }

  const element = el("div", { class: "stack" }, head, el("div", { class: "split" }, column, details));
  return { element, refresh, close: () => log.close() };
}
