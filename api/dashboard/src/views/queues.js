/** The tree of queues, and where each stands against its guarantee, fair share and maximum. */

import { addressOf } from "../address.js";
import { call, listAll } from "../api.js";
import { el, patch } from "../dom.js";
import { amount, amountIn, number, resourceName, share } from "../format.js";
import { badge, card, pageHead } from "../parts/blocks.js";
import { resourceChoice } from "../parts/resource_choice.js";
import { pagedTable } from "../parts/table.js";

/** @import {Cluster, Queue, Resources, View} from "../types.js" */

const PAGE_SIZE = 200;

/** @type {{name: string, title: string, of: (queue: Queue) => Resources | null}[]} */
const MEASURES = [
  { name: "used", title: "Used", of: (queue) => queue.used },
  { name: "demand", title: "Demand", of: (queue) => queue.demand },
  { name: "guaranteed", title: "Guaranteed", of: (queue) => queue.effective.min },
  { name: "fair", title: "Fair share", of: (queue) => queue.fair_share },
  { name: "maximum", title: "Maximum", of: (queue) => queue.effective.max },
];

/** @param {Queue} queue */
function partsOf({ path }) {
  return path === "root" ? [] : path.split(".");
}

/**
 * Each queue directly before those below it. The API's order by name would put `a-b` between `a` and `a.b`.
 * @param {Queue[]} queues
 */
function inTreeOrder(queues) {
  const keyed = queues.map((queue) => ({ queue, key: partsOf(queue).join(" ") }));
  return keyed.sort((one, other) => (one.key < other.key ? -1 : 1)).map(({ queue }) => queue);
}

/** @param {Queue} queue */
function nameCell(queue) {
  const parts = partsOf(queue);
  return el(
    "div",
    { class: "branch", "data-depth": parts.length, style: `--depth: ${parts.length}` },
    el(
      "a",
      { href: addressOf("jobs", null, { queue: queue.path }), title: `The jobs of ${queue.path}` },
      parts.at(-1) ?? "root",
    ),
    queue.effective.closed && badge("closed"),
    el("small", {}, `weight ${number(queue.weight)} · ${queue.policy}`),
  );
}

/**
 * @param {string} kind
 * @param {number} capacity The whole width of a bar.
 * @returns {import("../parts/table.js").Column<Queue>[]}
 */
function columnsFor(kind, capacity) {
  /** @param {Queue} queue */
  function bars(queue) {
    const known = MEASURES.flatMap(({ name, title, of }) => {
      const value = amountIn(of(queue), kind);
      return value === undefined ? [] : [{ name, value, text: `${title} ${amount(kind, value)}` }];
    });
    const label = known.map(({ text }) => text).join(", ");
    const marks = known.map(({ name, value }) =>
      el("i", { class: name, key: name, style: `--share: ${share(value, capacity)}` }),
    );
    return el("div", { class: "shares", role: "img", "aria-label": label, title: label }, marks);
  }

  const figures = MEASURES.map(({ name, title, of }) => ({
    title,
    style: name === "used" ? "number" : "number extra",
    cell(/** @type {Queue} */ queue) {
      const value = amountIn(of(queue), kind);
      return value === undefined ? "–" : amount(kind, value);
    },
  }));
  return [
    { title: "Queue", cell: nameCell },
    { title: resourceName(kind), style: "main", cell: bars },
    ...figures,
    { title: "Running", style: "number extra", cell: (queue) => number(queue.tasks.running) },
    { title: "Waiting", style: "number extra", cell: (queue) => number(queue.tasks.pending) },
  ];
}

/** @returns {View} */
export function queuesView() {
  const element = el("div", { class: "stack" });

  /** @param {AbortSignal} signal */
  async function refresh(signal) {
    /** @type {[Cluster, Queue[]]} */
    const [cluster, queues] = await Promise.all([call("cluster", { signal }), listAll("queues", { signal })]);
    const { kind, control } = resourceChoice(cluster.capacity);
    const capacity = cluster.capacity[kind];
    const legend = MEASURES.map(({ name, title }) => el("span", {}, el("i", { class: name }), title.toLowerCase()));
    patch(
      element,
      pageHead("Queues", `A whole bar is the cluster's ${resourceName(kind)}: ${amount(kind, capacity)}`, control),
      card(
        "Shares",
        el("div", { class: "legend" }, legend),
        pagedTable(columnsFor(kind, capacity), inTreeOrder(queues), (queue) => queue.path, PAGE_SIZE),
      ),
    );
  }

  return { element, refresh };
}
