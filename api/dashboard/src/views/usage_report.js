/** The figures of the usage view. The server adds up; only the largest few are asked for day by day. */

import { listAll } from "../api.js";
import { nowMs } from "../clock.js";
import { amountIn } from "../format.js";

/** @import {Account, Queue, Usage} from "../types.js" */

/**
 * @typedef {object} Question
 * @property {"queue" | "user"} by
 * @property {number} dayCount
 * @property {string} kind
 * @property {string} [queue]
 * @property {string} [user]
 */

/** @typedef {{name: string, hours: number, used: number, pastUse: number}} Consumer A queue or a user. */
/** @typedef {{days: string[], consumers: Consumer[], series: import("../parts/day_chart.js").Series[]}} Report */

const DAY_MS = 86400000;
/** As many as theme.css has colours for. */
const SERIES_MAX = 6;

/** @param {string} kind */
export function unitOf(kind) {
  if (kind === "memory" || kind === "disk") return { name: "GiB-hours", seconds: 3600 * 2 ** 30 };
  return { name: `${kind === "cpu" ? "core" : kind === "gpu" ? "GPU" : kind}-hours`, seconds: 3600 };
}

/**
 * @param {Usage} usage
 * @param {string} kind
 */
function hoursIn(usage, kind) {
  return (amountIn(usage.resource_seconds, kind) ?? 0) / unitOf(kind).seconds;
}

/**
 * What each holds now, and its past use. A queue's own past use is not the sum of its users', whose half-life may differ.
 * @param {Question} question
 * @param {AbortSignal} signal
 * @returns {Promise<Account[]>}
 */
async function fetchAccounts({ by, queue, user }, signal) {
  if (by === "queue" && !user) {
    /** @type {Queue[]} */
    const queues = await listAll("queues", { signal });
    const parents = new Set(["root", ...queues.map(({ path }) => path.replace(/\.?[^.]*$/, ""))]);
    const leaves = queues.filter(({ path }) => !parents.has(path) && (!queue || path === queue));
    return leaves.map(({ path, used, past_use }) => ({ queue: path, user: "", used, past_use }));
  }
  /** @type {Account[]} */
  const accounts = await listAll("queues/root/users", { signal });
  return accounts.filter((account) => (!queue || account.queue === queue) && (!user || account.user === user));
}

/**
 * The largest first, and without those who have had none.
 * @param {Question} question
 * @param {Usage[]} totals
 * @param {Account[]} accounts
 */
function consumersOf({ by, kind }, totals, accounts) {
  const consumers = new Map(
    [...totals, ...accounts].map(({ [by]: name }) => [name, { name, hours: 0, used: 0, pastUse: 0 }]),
  );
  const of = (/** @type {Usage | Account} */ row) => /** @type {Consumer} */ (consumers.get(row[by]));
  for (const total of totals) of(total).hours = hoursIn(total, kind);
  for (const account of accounts) {
    of(account).used += amountIn(account.used, kind) ?? 0;
    of(account).pastUse += amountIn(account.past_use, kind) ?? 0;
  }
  return [...consumers.values()]
    .filter(({ hours, used, pastUse }) => hours || used || pastUse)
    .sort((one, other) => other.hours - one.hours);
}

/**
 * @param {Question} question
 * @param {AbortSignal} signal
 * @returns {Promise<Report>}
 */
export async function fetchReport(question, signal) {
  const { by, dayCount, kind, queue, user } = question;
  const days = Array.from({ length: dayCount }, (_, index) =>
    new Date(nowMs() - (dayCount - 1 - index) * DAY_MS).toISOString().slice(0, 10),
  );
  /** @type {(query: Record<string, string>) => Promise<Usage[]>} */
  const ask = (query) => listAll("usage", { query: { from: days[0], queue, user, ...query }, signal });
  const byDay = (/** @type {Usage[]} */ rows) => new Map(rows.map((row) => [row.day, hoursIn(row, kind)]));

  const [totals, accounts] = await Promise.all([ask({ group_by: by }), fetchAccounts(question, signal)]);
  const consumers = consumersOf(question, totals, accounts);
  const names = consumers.filter(({ hours }) => hours > 0).map(({ name }) => name);
  const largest = names.slice(0, SERIES_MAX);
  const [ofLargest, ofAll] = await Promise.all([
    largest.length ? ask({ group_by: `${by},day`, [by]: largest.join(",") }) : [],
    names.length > largest.length ? ask({ group_by: "day" }) : [],
  ]);

  const series = largest.map((name, index) => ({
    name,
    colour: `series-${index}`,
    byDay: byDay(ofLargest.filter((row) => row[by] === name)),
  }));
  const others = byDay(ofAll);
  for (const [day, hours] of others)
    others.set(day, hours - series.reduce((sum, one) => sum + (one.byDay.get(day) ?? 0), 0));
  return { days, consumers, series: [...series, { name: "all others", colour: "idle", byDay: others }] };
}
