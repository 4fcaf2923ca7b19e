/** The chosen task: its attempts, the end of a failure's output, and the way into it. */

import { addressOf, addressWith } from "../address.js";
import { el, patch } from "../dom.js";
import { bytes, elapsed, outcome } from "../format.js";
import { badge, empty, nodeLink, when } from "../parts/blocks.js";
import { Output } from "../parts/output.js";
import { table } from "../parts/table.js";
import { actsFor } from "../session.js";
import { Transcript } from "../transcript.js";

/** @import {Attempt, Job, Task} from "../types.js" */

/** @param {Attempt | undefined} attempt */
export function runTime(attempt) {
  return attempt && elapsed(attempt.started_at ?? attempt.assigned_at, attempt.finished_at);
}

/**
 * A task's state, or "held", or "skipped" for one that had succeeded before its job was rerun.
 * @param {Task} task
 */
export function taskState({ state, held, attempts }) {
  if (held && state === "pending") return "held";
  return state === "succeeded" && !attempts.length ? "skipped" : state;
}

/**
 * @param {Job} job
 * @param {Task} task
 */
export function earlierRun(job, { index }) {
  return el("a", { href: addressOf("jobs", job.rerun_of, { task: index }) }, "succeeded earlier");
}

/**
 * @param {Task} task
 * @returns {import("../parts/table.js").Column<Attempt>[]}
 */
function columnsOf({ index }) {
  return [
    {
      title: "Attempt",
      cell: ({ number, revision }) => [
        el("a", { href: addressWith({ task: index, attempt: number }) }, `Attempt ${number}`),
        revision && el("small", {}, `revision ${revision}`),
      ],
    },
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
}

/**
 * @param {Job} job
 * @param {Task} task
 * @param {Attempt | undefined} chosen
 */
function attemptsOf(job, task, chosen) {
  if (chosen) return table(columnsOf(task), task.attempts, ({ id }) => id, chosen.id);
  return taskState(task) === "skipped"
    ? empty("None in this rerun", "The task ", earlierRun(job, task), ".")
    : empty(task.state === "pending" ? "None yet" : "None");
}

export class AttemptsCard {
  #head = el("header");
  #body = el("div");
  #tail = new Output({ class: "log tail", "aria-label": "The end of its output" });
  #tailText = "";
  element = el("section", { class: "card" }, this.#head, this.#body, this.#tail.element);

  /** @param {(task: Task) => void} openTerminal */
  constructor(openTerminal) {
    this.openTerminal = openTerminal;
  }

  /**
   * @param {Job} job
   * @param {Task | undefined} task
   * @param {Attempt | undefined} attempt
   */
  show(job, task, attempt) {
    // Of a job's only task, the table above has said that it has had none.
    this.element.hidden = !task || (!attempt && job.count === 1);
    if (!task) return;
    const mayEnter = actsFor(job.user) && task.state === "running";
    const enter = mayEnter && el("button", { onclick: () => this.openTerminal(task) }, "Open a terminal");
    patch(this.#head, el("h2", {}, `Attempts of task ${task.index}`), el("div", {}, enter || badge(taskState(task))));
    patch(this.#body, attemptsOf(job, task, attempt));
    this.#showTail(attempt?.output_tail ?? "");
  }

  /** @param {string} text */
  async #showTail(text) {
    if (text === this.#tailText) return;
    this.#tailText = text;
    const transcript = new Transcript();
    this.#tail.show(transcript);
    await transcript.write(text);
    this.#tail.draw();
  }
}
