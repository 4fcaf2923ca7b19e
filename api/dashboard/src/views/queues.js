/** The tree of queues, and where each stands against its guarantee, fair share and maximum. */

import { addressOf } from "../address.js";
import { call, listAll } from "../api.js";
import { el, patch } from "../dom.js";
import { amount, amountIn, kindsIn, number, resourceName, share } from "../format.js";
import { badge, card, legend, pageHead } from "../parts/blocks.js";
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

/**
 * A queue that has its whole guarantee of one resource that it waits for is owed nothing of the others.
 * @param {Queue} queue
 */
function standing({ effective: { min }, used, demand }) {
  const guaranteed = kindsIn(min ?? {}).map((kind) => {
    const [owed, has, wants] = [min, used, demand].map((resources) => amountIn(resources, kind) ?? 0);
    return { name: resourceName(kind), surplus: has - owed, waits: wants > has };
  });
  const awaited = guaranteed.filter(({ waits }) => waits);
  const lacking = awaited.every(({ surplus }) => surplus < 0) ? awaited : [];
  const borrowed = guaranteed.filter(({ surplus }) => surplus > 0);
  const names = (/** @type {{name: string}[]} */ kinds) => kinds.map(({ name }) => name).join(", ");
  return [
    lacking.length > 0 && badge("starved", `below its guarantee of ${names(lacking)}`),
    borrowed.length > 0 && badge("borrowing", `borrowing ${names(borrowed)}`),
  ];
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
    parts.length > 0 && standing(queue),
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

  const figures = MEASURES.map(({ title, of }) => ({
    title,
    style: "number",
    cell(/** @type {Queue} */ queue) {
      const value = amountIn(of(queue), kind);
      return value === undefined ? "–" : amount(kind, value);
    },
  }));
  return [
    { title: "Queue", cell: nameCell },
    { title: resourceName(kind), style: "main", cell: bars },
    ...figures,
    { title: "Running", style: "number", cell: (queue) => number(queue.tasks.running) },
    { title: "Waiting", style: "number", cell: (queue) => number(queue.tasks.pending) },
  ];
}

/** @returns {View} */
export function queuesView() {
  const element = el("div", { class: "stack" });

  /** @param {AbortSignal} signal */
  async function refresh(signal) {
    /** @type {[Cluster, Queue[]]} */
    const [cluster, queues] = await Promise.all([call("cluster", { signal }), listAll("queues", { signal })]);
    const { kind, control } = resourceChoice(cluster);
    const [capacity, lost] = [cluster.capacity, cluster.lost_capacity].map((offer) => amountIn(offer, kind) ?? 0);
    const scale = `A whole bar is the cluster's ${resourceName(kind)}: ${amount(kind, capacity + lost)}`;
    const rows = pagedTable(columnsFor(kind, capacity + lost), inTreeOrder(queues), (queue) => queue.path, PAGE_SIZE);
    patch(
      element,
      pageHead("Queues", [scale, lost > 0 && badge("lost", `${amount(kind, lost)} lost`)], control),
      card(
        "Shares",
        legend(MEASURES.map(({ name, title }) => [name, title.toLowerCase()])),
        el("div", { class: "queues" }, rows),
      ),
    );
  }

  return { element, refresh };
}
