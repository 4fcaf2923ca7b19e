/** Every node on a map, and a page of them in a table. */

import { addressOf, currentQuery } from "../address.js";
import { call, listAll } from "../api.js";
import { el, patch } from "../dom.js";
import { amount, amountIn, kindsIn, number, plural, resourceName, share } from "../format.js";
import { meter } from "../parts/bars.js";
import { empty, nodeBadges, nodeLink, pageHead } from "../parts/blocks.js";
import { stateChoices, textFilters } from "../parts/filters.js";
import { noNodes } from "../parts/first_steps.js";
import { HeatMap } from "../parts/heat_map.js";
import { resourceChoice } from "../parts/resource_choice.js";
import { pagedTable } from "../parts/table.js";

/** @import {BriefNode, Cluster, View} from "../types.js" */

const PAGE_SIZE = 25;
const KINDS_SHOWN = 3;

/**
 * @param {BriefNode} node
 * @param {string} kind
 */
function gauge(node, kind) {
  const [used, capacity] = [node.used, node.capacity].map((resources) => amountIn(resources, kind) ?? 0);
  const figures = `${amount(kind, used)} of ${amount(kind, capacity)}`;
  return capacity > 0 && el("div", { class: "gauge" }, meter(share(used, capacity), figures), el("span", {}, figures));
}

/**
 * @param {BriefNode[]} nodes
 * @param {string[]} kinds
 */
function nodeTable(nodes, kinds) {
  /** @type {import("../parts/table.js").Column<BriefNode>[]} */
  const columns = [
    { title: "Node", style: "main", cell: (node) => nodeLink(node.name) },
    { title: "State", cell: nodeBadges },
    ...kinds.map((kind) => ({
      title: resourceName(kind),
      style: "extra",
      cell: (/** @type {BriefNode} */ node) => gauge(node, kind),
    })),
    { title: "Tasks", style: "number", cell: (node) => number(node.tasks) },
  ];
  return pagedTable(columns, nodes, (node) => node.name, PAGE_SIZE);
}

/** @returns {View} */
export function nodesView() {
  const filters = textFilters({ search: "Search by name or label" });
  const map = new HeatMap();
  const [head, states, mapHead] = [el("div"), el("div"), el("header")];
  const mapCard = el("section", { class: "card" }, mapHead, map.element);
  const list = el("section", { class: "card" });

  /** @param {AbortSignal} signal */
  async function refresh(signal) {
    filters.follow();
    const { search, state } = currentQuery();
    /** @type {[Cluster, BriefNode[]]} */
    const [cluster, nodes] = await Promise.all([
      call("cluster", { signal }),
      listAll("nodes", { query: { search, state, brief: "true" }, signal }),
    ]);
    const { kind, control } = resourceChoice(cluster);
    const kinds = [...new Set([...kindsIn(cluster.capacity, cluster.lost_capacity).slice(0, KINDS_SHOWN), kind])];
    const none =
      search || state
        ? empty("No node matches", el("a", { href: addressOf("nodes") }, "Clear the filters"))
        : noNodes();

    patch(head, pageHead("Nodes", plural(nodes.length, search || state ? "matching node" : "node")));
    patch(states, stateChoices(Object.keys(cluster.nodes)));
    patch(mapHead, el("h2", {}, `${resourceName(kind)} allocated`), control);
    patch(list, nodes.length ? nodeTable(nodes, kinds) : none);
    mapCard.hidden = nodes.length === 0;
    map.show(nodes, kind);
  }

  const toolbar = el("div", { class: "toolbar", role: "search" }, filters.inputs, states);
  return { element: el("div", { class: "stack" }, head, toolbar, mapCard, list), refresh, close: () => map.close() };
}
