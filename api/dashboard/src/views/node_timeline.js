/** A node's running and reserved work over time: what is in a waiting job's way, and when that will have gone. */

import { call, listPage, path } from "../api.js";
import { nowMs } from "../clock.js";
import { el } from "../dom.js";
import { duration, nameOf, plural, request } from "../format.js";
import { card, empty, jobLink, legend, when } from "../parts/blocks.js";
import { timeline } from "../parts/timeline.js";

/** @import {ClusterNode, Job, Page, Reservation, Span, Timeline, Why} from "../types.js" */
/** @import {Row} from "../parts/timeline.js" */
/** @typedef {{reservation: Reservation, job: Job, why: Why}} Waiting */
/** @typedef {Timeline & {waiting: Waiting[], hasMoreWaiting: boolean}} Work */

const RESERVATIONS_SHOWN = 5;
/** So that a reserved job's own bar shows. */
const ROOM_AFTER_START = 1.3;

/**
 * @param {string} name
 * @param {AbortSignal} signal
 * @returns {Promise<Work>}
 */
export async function fetchWork(name, signal) {
  /** @type {[Timeline, Page<Reservation>]} */
  const [running, reservations] = await Promise.all([
    call(path`nodes/${name}/timeline`, { signal }),
    listPage("reservations", RESERVATIONS_SHOWN, { query: { node: name }, signal }),
  ]);
  const waiting = reservations.items.map(async (reservation) => {
    /** @type {[Job, Why]} */
    const [job, why] = await Promise.all([
      call(path`jobs/${reservation.job}`, { signal }),
      call(path`jobs/${reservation.job}/why`, { signal }),
    ]);
    return { reservation, job, why };
  });
  return { ...running, waiting: await Promise.all(waiting), hasMoreWaiting: reservations.next !== null };
}

/** @param {string | null} time */
function secondsUntil(time) {
  return time ? (Date.parse(time) - nowMs()) / 1000 : Infinity;
}

/** @param {Span} span */
function endInWords({ expected_end: expected, ends_by: latest }) {
  if (!expected) return "no known end";
  const left = secondsUntil(expected);
  if (left < 1) return "ending";
  return [expected === latest ? "ends within " : "ends in about ", el("span", {}, duration(left))];
}

/** @param {Pick<Span, "id" | "name" | "user" | "tasks" | "resources">} work */
function labelOf({ id, name = "", user, tasks, resources }) {
  const holds = `${tasks > 1 ? `${plural(tasks, "task")} · ` : ""}${request(resources)}`;
  const title = id ? [jobLink(id, nameOf({ id, name })), " ", el("span", {}, user)] : "Other jobs";
  return [el("div", {}, title), el("small", {}, holds)];
}

/**
 * @param {Span} span
 * @returns {Row}
 */
function runningRow(span) {
  const [began, expected, latest] = [span.assigned_at, span.expected_end, span.ends_by].map(secondsUntil);
  return {
    key: span.id ?? "rest",
    tone: "running",
    label: labelOf(span),
    stretches: [
      { style: "run", from: began, to: 0 },
      { style: "expected", from: 0, to: expected },
      { style: "allowed", from: expected, to: span.ends_by ? latest : expected },
    ],
    note: endInWords(span),
  };
}

/**
 * @param {Waiting} waiting
 * @returns {Row}
 */
function waitingRow({ reservation, job, why }) {
  const start = Math.max(secondsUntil(why.estimated_start), 0);
  const soon = start < 1 ? "about to start" : ["should start in ", el("span", {}, duration(start))];
  return {
    key: `${job.id} ${reservation.kind}`,
    tone: "pending",
    label: labelOf({ ...job, ...reservation }),
    stretches: [
      { style: "allowed", from: 0, to: start },
      { style: "reserved", from: start, to: start + (job.expected_run_time ?? job.time_limit ?? Infinity) },
    ],
    note: why.estimated_start ? soon : "no known start",
    explanation: [
      el("strong", {}, "Why it waits: "),
      `${why.message}.`,
      !why.estimated_start && " A start is known once all work in its way has a time limit or a learned run time.",
      reservation.expires_at && el("span", {}, " The room is given up ", when(reservation.expires_at), "."),
    ],
  };
}

/**
 * @param {ClusterNode} node
 * @param {Work} work
 */
export function timelineCard(node, { jobs, rest, waiting, hasMoreWaiting }) {
  const spans = rest ? [...jobs, rest] : jobs;
  if (!spans.length && !waiting.length) return card("Timeline", null, empty("Nothing runs here, and no room is held"));
  const known = (/** @type {(string | null)[]} */ times) => times.map(secondsUntil).filter(Number.isFinite);
  const starts = known(waiting.map(({ why }) => why.estimated_start));
  const drains = known([node.drain_at, node.drain_deadline_at]);
  const ends = [...known(spans.map((span) => span.expected_end)), ...drains];
  const ages = spans.map((span) => -secondsUntil(span.assigned_at));
  const future = starts.length ? Math.max(...starts) * ROOM_AFTER_START : Math.max(...(ends.length ? ends : ages), 0);
  const marks = [...starts.map((at) => ({ style: "start", at })), ...drains.map((at) => ({ style: "drain", at }))];
  return card(
    "Timeline",
    legend([
      ["run", "so far"],
      ["expected", "expected"],
      ["allowed", "to its limit"],
      waiting.length > 0 && ["reserved", "reserved"],
      drains.length > 0 && ["drain", "drain"],
    ]),
    timeline([...spans.map(runningRow), ...waiting.map(waitingRow)], marks, future),
    hasMoreWaiting && el("p", { class: "footnote" }, `Only the ${RESERVATIONS_SHOWN} oldest reservations are shown.`),
  );
}
