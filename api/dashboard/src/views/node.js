/** One node: what runs on it and until when, its GPUs, what is reserved there, and taking it out of service. */

import { addressOf } from "../address.js";
import { call, listAll, listPage, path } from "../api.js";
import { el, patch } from "../dom.js";
import { elapsed, inOrder, nameOf, number, percent, plural, relative, request } from "../format.js";
import { actionButton } from "../parts/action.js";
import { meter, resourceTiles } from "../parts/bars.js";
import { badge, card, empty, facts, nodeBadges, pageHead, when } from "../parts/blocks.js";
import { currentCursor, pager, table } from "../parts/table.js";
import { isAdmin } from "../session.js";
import { fetchWork, timelineCard } from "./node_timeline.js";

/** @import {ClusterNode, Page, PlacedTask, View} from "../types.js" */
/** @import {Column} from "../parts/table.js" */
/** @import {Work} from "./node_timeline.js" */

const PAGE_SIZE = 25;
const HOLDERS_SHOWN = 4;

/** @param {PlacedTask} task */
function liveAttempt({ attempts }) {
  return attempts[attempts.length - 1];
}

/** @param {PlacedTask} task */
function taskLink(task) {
  return el("a", { href: addressOf("jobs", task.job, { task: task.index }) }, nameOf(task));
}

/** @type {Column<PlacedTask>[]} */
const TASK_COLUMNS = [
  { title: "Task", style: "main", cell: (task) => [taskLink(task), el("small", {}, task.id)] },
  { title: "State", cell: (task) => badge(task.state) },
  { title: "Holds", style: "extra", cell: (task) => request(task.resources) },
  { title: "User", style: "name extra", cell: (task) => [task.user, el("small", {}, task.queue)] },
  { title: "Time", style: "number", cell: (task) => elapsed(liveAttempt(task).assigned_at, null) },
];

/** @param {ClusterNode} node */
function actionsFor(node) {
  const { name, cordoned, draining, drain_deadline_at: deadlineAt } = node;
  const post = (/** @type {string} */ change, body = {}) =>
    call(path`nodes/${name}/${change}`, { method: "POST", body });
  const cordon = {
    verb: "Cordon",
    question: `Cordon ${name}?`,
    effect: "It gets no new tasks. Those that run there go on.",
    perform: () => post("cordon"),
  };
  const uncordon = {
    verb: "Uncordon",
    question: `Uncordon ${name}?`,
    effect: "It takes new tasks again, and a drain or a rest is called off.",
    perform: () => post("uncordon"),
  };
  const unless = deadlineAt ? `leave it empty to keep the one ${relative(deadlineAt)}` : "optional";
  const drain = {
    verb: "Drain",
    question: `Drain ${name}?`,
    effect: "It gets no new tasks, and its services move. Batch tasks run to their end, or until the deadline.",
    isHarsh: true,
    field: { label: `Deadline (${unless}; 0 stops them now)`, example: "10m" },
    perform: (/** @type {string} */ deadline) => post("drain", { deadline: deadline || null }),
  };
  const offered = [
    !cordoned && !draining && cordon,
    (cordoned || draining || Boolean(node.drain_at ?? node.resting_until)) && uncordon,
    !(draining && node.tasks === 0) && drain,
  ];
  return offered.map((action) => action && actionButton(action));
}

/**
 * @param {ClusterNode} node
 * @param {PlacedTask[]} tasks
 */
function gpusCard(node, tasks) {
  const devices = Array.from({ length: node.resources.gpu }, (_, device) => {
    const holders = tasks.filter((task) => liveAttempt(task).gpus.includes(device));
    const state = node.unusable_gpus.includes(device) ? "unusable" : node.disabled_gpus.includes(device) && "disabled";
    const used = holders.reduce((sum, task) => sum + Math.min(task.resources.gpu, 1), 0);
    return el(
      "li",
      {},
      el(
        "p",
        {},
        el("strong", { title: node.gpu_models[device] ?? "" }, `GPU ${device}`),
        state ? badge(state) : percent(used),
      ),
      meter(used, `${percent(used)} allocated`),
      holders.length ? holders.slice(0, HOLDERS_SHOWN).map(taskLink) : el("span", {}, "no tasks"),
      holders.length > HOLDERS_SHOWN && `and ${number(holders.length - HOLDERS_SHOWN)} more`,
    );
  });
  return devices.length > 0 && card("GPUs", null, el("ul", { class: "devices" }, devices));
}

/**
 * @param {ClusterNode} node
 * @param {Page<PlacedTask>} tasks
 */
function tasksCard(node, { items, next }) {
  const none = empty(node.tasks ? "Nothing is left on this page" : "Nothing runs here");
  const count = node.tasks > 0 && el("span", {}, plural(node.tasks, "task"));
  return card("Tasks", count, items.length ? table(TASK_COLUMNS, items, ({ id }) => id) : none, pager(next));
}

/** @param {ClusterNode} node */
function detailsCard(node) {
  const labels = Object.entries(node.labels)
    .flatMap(([name, values]) => [values].flat().map((value) => `${name}=${value}`))
    .map((search) => el("a", { class: "chip", href: addressOf("nodes", null, { search }) }, inOrder(search)));
  return card(
    "Details",
    null,
    facts([
      ["Note", node.note],
      ["Address", node.address],
      ["Agent", node.version],
      ["Last heard", when(node.last_heartbeat_at)],
      ["Drain begins", when(node.drain_at)],
      ["Drain deadline", when(node.drain_deadline_at)],
      ["Rest ends", when(node.resting_until)],
      ["GPU problems", node.gpu_problems.join("; ")],
      ["Only for", node.only_users.join(", ")],
      ["Labels", labels],
    ]),
  );
}

/**
 * @param {string} name
 * @returns {View}
 */
export function nodeView(name) {
  const element = el("div", { class: "stack" });

  /** @param {AbortSignal} signal */
  async function refresh(signal) {
    /** @type {[ClusterNode, Page<PlacedTask>, PlacedTask[], Work]} */
    const [node, tasks, onGpus, work] = await Promise.all([
      call(path`nodes/${name}`, { signal }),
      listPage(path`nodes/${name}/tasks`, PAGE_SIZE, { query: { after: currentCursor() }, signal }),
      listAll(path`nodes/${name}/tasks`, { query: { with_gpus: "true" }, signal }),
      fetchWork(name, signal),
    ]);
    const held = el("div", { class: "stack" }, gpusCard(node, onGpus), tasksCard(node, tasks));
    patch(
      element,
      pageHead(node.name, nodeBadges(node), isAdmin() && actionsFor(node)),
      resourceTiles(node.used, node.capacity),
      timelineCard(node, work),
      el("div", { class: "split" }, held, el("div", {}, detailsCard(node))),
    );
  }

  return { element, refresh };
}
