/** One node: what runs on it, its GPUs, what is reserved there, and taking it out of service. */

import { addressOf } from "../address.js";
import { call, listAll, path } from "../api.js";
import { el, patch } from "../dom.js";
import { elapsed, nameOf, nodeState, percent, request } from "../format.js";
import { actionButton } from "../parts/action.js";
import { meter, resourceTiles } from "../parts/bars.js";
import { badge, card, chips, empty, facts, jobLink, pageHead, when } from "../parts/blocks.js";
import { table } from "../parts/table.js";
import { isAdmin } from "../session.js";

/** @import {ClusterNode, PlacedTask, Reservation, View} from "../types.js" */
/** @import {Column} from "../parts/table.js" */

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

/** @type {Column<Reservation>[]} */
const RESERVATION_COLUMNS = [
  { title: "For job", cell: ({ job }) => jobLink(job) },
  { title: "Kind", cell: ({ kind }) => kind },
  { title: "Holds", style: "main", cell: ({ resources }) => request(resources) },
  { title: "Expires", style: "number extra", cell: ({ expires_at: time }) => when(time) ?? "when it starts" },
];

/** @param {ClusterNode} node */
function actionsFor(node) {
  const { name, state } = node;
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
  const drain = {
    verb: "Drain",
    question: `Drain ${name}?`,
    effect: "It gets no new tasks, and its services move. Batch tasks run to their end, or until the deadline.",
    isHarsh: true,
    field: { label: "Deadline (optional; 0 stops them now)", example: "10m" },
    perform: (/** @type {string} */ deadline) => post("drain", { deadline: deadline || null }),
  };
  // A lost node may be cordoned or not, and the state does not tell.
  const offered = [
    (state === "ready" || state === "lost") && cordon,
    nodeState(node) !== "ready" && uncordon,
    state !== "drained" && drain,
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
    const used = holders.reduce((sum, task) => sum + Math.min(task.resources.gpu, 1), 0);
    return el(
      "li",
      {},
      el(
        "p",
        {},
        el("strong", {}, `GPU ${device}`),
        node.disabled_gpus.includes(device) ? badge("disabled") : percent(used),
      ),
      meter(used, `${percent(used)} allocated`),
      holders.length ? holders.map(taskLink) : el("span", {}, "no tasks"),
    );
  });
  return devices.length > 0 && card("GPUs", null, el("ul", { class: "devices" }, devices));
}

/** @param {ClusterNode} node */
function detailsCard(node) {
  const labels = Object.entries(node.labels).map(([name, values]) => `${name}=${[values].flat().join(",")}`);
  return card(
    "Details",
    null,
    facts([
      ["Note", node.note],
      ["Address", node.address],
      ["Agent", node.version],
      ["Last heard", when(node.last_heartbeat_at)],
      ["Drain deadline", when(node.drain_deadline_at)],
      ["Rest ends", when(node.resting_until)],
      ["Only for", node.only_users.join(", ")],
      ["Labels", chips(labels)],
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
    /** @type {[ClusterNode, PlacedTask[], Reservation[]]} */
    const [node, tasks, reservations] = await Promise.all([
      call(path`nodes/${name}`, { signal }),
      listAll(path`nodes/${name}/tasks`, { signal }),
      listAll("reservations", { query: { node: name }, signal }),
    ]);
    const work = [
      gpusCard(node, tasks),
      card("Tasks", null, tasks.length ? table(TASK_COLUMNS, tasks, ({ id }) => id) : empty("Nothing runs here")),
      card(
        "Reservations",
        null,
        reservations.length
          ? table(RESERVATION_COLUMNS, reservations, ({ job }) => job)
          : empty("No room is held here"),
      ),
    ];
    patch(
      element,
      pageHead(node.name, badge(nodeState(node)), isAdmin() && actionsFor(node)),
      resourceTiles(node.used, node.capacity),
      el("div", { class: "split" }, el("div", { class: "stack" }, work), el("div", {}, detailsCard(node))),
    );
  }

  return { element, refresh };
}
