/** The schedules: when each runs next, and how its last run went. */

import { addressOf } from "../address.js";
import { listPage } from "../api.js";
import { el, patch } from "../dom.js";
import { badge, empty, pageHead, when } from "../parts/blocks.js";
import { currentCursor, pager, table } from "../parts/table.js";

/** @import {Page, Schedule, View} from "../types.js" */

const PAGE_SIZE = 50;

/** @type {import("../parts/table.js").Column<Schedule>[]} */
const COLUMNS = [
  {
    title: "Schedule",
    style: "main",
    cell: ({ name, cron, time_zone: zone }) => [
      el("a", { href: addressOf("schedules", name) }, name),
      el("small", {}, el("code", {}, cron), ` ${zone}`),
    ],
  },
  { title: "User", style: "name extra", cell: ({ user }) => user },
  { title: "Overlap", style: "extra", cell: ({ overlap }) => overlap },
  {
    title: "Last run",
    cell: ({ last_run: run }) => (run ? [badge(run.outcome), el("small", {}, when(run.at))] : "none yet"),
  },
  { title: "Next run", style: "number", cell: ({ next_runs: [next] }) => when(next) ?? "never" },
];

function noSchedules() {
  return empty("No schedules", "Make one with ", el("code", {}, "berth schedule set"));
}

/** @returns {View} */
export function schedulesView() {
  const list = el("section", { class: "card" });

  /** @param {AbortSignal} signal */
  async function refresh(signal) {
    /** @type {Page<Schedule>} */
    const { items, next } = await listPage("schedules", PAGE_SIZE, { query: { after: currentCursor() }, signal });
    patch(list, items.length ? table(COLUMNS, items, ({ name }) => name) : noSchedules(), pager(next));
  }

  const head = pageHead("Schedules", "Jobs that are submitted at set times");
  return { element: el("div", { class: "stack" }, head, list), refresh };
}
