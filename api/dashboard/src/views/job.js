/** One job: why it waits, its pipeline and its tasks, and the attempts, use and output of the task that is chosen. */

import { addressWith, currentQuery } from "../address.js";
import { call, listPage, path } from "../api.js";
import { el, patch } from "../dom.js";
import { inOrder } from "../format.js";
import { choices } from "../parts/filters.js";
import { Log } from "../parts/log.js";
import { actsFor } from "../session.js";
import { AttemptsCard, taskState } from "./job_attempts.js";
import { Choice } from "./job_choice.js";
import { PipelineCard } from "./job_pipeline.js";
import { serviceCard } from "./job_service.js";
import { stepsCard } from "./job_steps.js";
import { detailsCard, jobHead, whyCard } from "./job_summary.js";
import { TasksCard, tasksQuery } from "./job_tasks.js";
import { TerminalCard } from "./job_terminal.js";
import { UseCard } from "./job_use.js";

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
  const stream = currentQuery().stream ?? "both";
  const file = (stream === "stderr" && job.error_output) || job.output;
  if (file) return `The output goes to the file ${inOrder(file)}.`;
  if (!task) return "No task is chosen.";
  if (attempt?.started_at || attempt?.finished_at) return { task: task.id, attempt: attempt.number, stream };
  if (taskState(task) === "skipped") return "No output here: the task had succeeded, so this rerun skipped it.";
  return `No output: the task ${task.state === "cancelled" ? "was cancelled before it started" : "has not started"}.`;
}

/**
 * @param {Task | undefined} task
 * @param {Attempt | undefined} attempt
 */
function logTitle(task, attempt) {
  if (!task || !attempt) return el("h2", {}, "Output");
  const newest = task.attempts[task.attempts.length - 1].number;
  const onward = el("a", { href: addressWith({ task: task.index, attempt: newest }) }, `Go to attempt ${newest}`);
  return [el("h2", {}, `Output of task ${task.index}, attempt ${attempt.number}`), newest > attempt.number && onward];
}

/** @param {string} index */
function noSuchTask(index) {
  return el("p", { class: "notice", role: "alert" }, `This job has no task ${inOrder(index)}.`);
}

/**
 * @param {string} id
 * @returns {View}
 */
export function jobView(id) {
  const choice = new Choice();
  const pipeline = new PipelineCard();
  const tasks = new TasksCard();
  const terminal = new TerminalCard();
  const attempts = new AttemptsCard((task) => terminal.open(task));
  const use = new UseCard();
  const log = new Log();
  const [head, lead, steps, details] = [1, 2, 3, 4].map(() => el("div", { class: "stack" }));
  const logHead = el("header");
  const cards = [tasks.element, attempts.element, terminal.element, steps, use.element];
  const column = el("div", { class: "stack" }, lead, cards, el("section", { class: "card" }, logHead, log.element));

  /** @param {AbortSignal} signal */
  async function refresh(signal) {
    /** @type {[Job, Page<Task>, import("./job_pipeline.js").Pipeline]} */
    const [job, listed, joined] = await Promise.all([
      call(path`jobs/${id}`, { signal }),
      listPage(path`jobs/${id}/tasks`, PAGE_SIZE, { query: tasksQuery(), signal }),
      call(path`jobs/${id}/pipeline`, { signal }),
    ]);
    /** @type {Why | null} */
    const why = job.tasks.pending ? await call(path`jobs/${job.id}/why`, { signal }) : null;
    const { task, attempt, missing } = await choice.make(job.id, listed.items, signal);
    const itsSteps = task && (await stepsCard(job, task, signal));

    patch(head, jobHead(job), why && whyCard(why));
    patch(details, detailsCard(job));
    patch(lead, serviceCard(job), missing && noSuchTask(missing));
    pipeline.show(joined, job.id);
    tasks.show(job, listed, task);
    attempts.show(job, task, attempt);
    patch(steps, itsSteps);
    use.show(actsFor(job.user) ? task : undefined, job.resources);
    patch(logHead, logTitle(task, attempt), choices("Stream", "stream", STREAMS, { keepsPage: true }));
    log.show(logSource(job, task, attempt));
  }

  return {
    element: el("div", { class: "stack job" }, head, pipeline.element, el("div", { class: "split" }, column, details)),
    refresh,
    close: () => [tasks, terminal, use, log].forEach((part) => part.close()),
  };
}
