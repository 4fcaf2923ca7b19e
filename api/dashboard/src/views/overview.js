/** The cluster at a glance. */

import { addressOf } from "../address.js";
import { call } from "../api.js";
import { nowMs } from "../clock.js";
import { el, patch } from "../dom.js";
import { number } from "../format.js";
import { resourceTiles, stateBar } from "../parts/bars.js";
import { card, pageHead } from "../parts/blocks.js";
import { chart } from "../parts/chart.js";
import { noJobs, noNodes } from "../parts/first_steps.js";
import { jobTable } from "../parts/job_table.js";

/** @import {Cluster, Job, Page, Trend, View} from "../types.js" */

const JOBS_SHOWN = 6;

/**
 * @param {Trend} trend
 * @param {Cluster} cluster
 */
function tasksCard({ samples, interval }, cluster) {
  const intervalMs = interval * 1000;
  const lastMs = samples.length ? Date.parse(samples[samples.length - 1].at) + intervalMs : nowMs();
  const pointsOf = (/** @type {"running" | "pending"} */ state) => [
    ...samples.map((sample) => ({ atMs: Date.parse(sample.at), value: sample[state] })),
    { atMs: lastMs, value: cluster.tasks[state] },
  ];
  const charts = [
    chart("running", "running", pointsOf("running"), intervalMs),
    chart("waiting", "pending", pointsOf("pending"), intervalMs),
  ];
  return card("Tasks", null, el("div", { class: "charts" }, charts));
}

/** @param {Cluster} cluster */
function nodesCard({ nodes, resting_nodes: resting }) {
  const total = Object.values(nodes).reduce((sum, count) => sum + count, 0);
  const rows = Object.entries(nodes).map(([state, count]) =>
    el(
      "a",
      { href: addressOf("nodes", null, { state }), "data-tone": state },
      el("i"),
      state,
      el("strong", {}, number(count)),
    ),
  );
  const all = el(
    "a",
    { href: addressOf("nodes") },
    `All ${number(total)}`,
    resting > 0 && `, ${number(resting)} resting`,
  );
  return total
    ? card("Nodes", all, el("div", { class: "tally" }, stateBar(nodes), rows))
    : card("Nodes", null, noNodes());
}

/** @returns {View} */
export function overviewView() {
  const element = el("div", { class: "stack" });

  /** @param {AbortSignal} signal */
  async function refresh(signal) {
    /** @type {[Cluster, Trend, Page<Job>]} */
    const [cluster, trend, jobs] = await Promise.all([
      call("cluster", { signal }),
      call("cluster/trend", { signal }),
      call("jobs", { query: { limit: JOBS_SHOWN }, signal }),
    ]);
    patch(
      element,
      pageHead("Overview", `Cluster ${cluster.id} · Berth ${cluster.version}`),
      resourceTiles(cluster.used, cluster.capacity, cluster.lost_capacity),
      el("div", { class: "split" }, tasksCard(trend, cluster), nodesCard(cluster)),
      card(
        "Newest jobs",
        el("a", { href: addressOf("jobs") }, "All jobs"),
        jobs.items.length ? jobTable(jobs.items) : noJobs(),
      ),
    );
  }

  return { element, refresh };
}
