/** A square for each node, on one canvas: ten thousand elements would take seconds to lay out. */

import { addressOf } from "../address.js";
import { el, patch } from "../dom.js";
import { amount, amountIn, nodeStates, plural, resourceName, share } from "../format.js";

/** @typedef {import("../types.js").BriefNode} BriefNode */

const HEIGHT_AIM_PX = 340;
const PITCH_MIN_PX = 5;
const PITCH_MAX_PX = 32;
const LEVELS = 5;
const HINT = "Point at a node, or move with the arrow keys and press Enter.";

/**
 * The name of a node's colour in theme.css. Level 0 is for nodes on which none of the resource is used.
 * @param {BriefNode} node
 * @param {string} kind
 */
function colourOf(node, kind) {
  if (nodeStates(node)[0] !== "ready") return node.state === "lost" ? "bad" : "warning";
  const capacity = amountIn(node.capacity, kind);
  return capacity ? `heat-${Math.ceil(share(amountIn(node.used, kind) ?? 0, capacity) * LEVELS)}` : "heat-none";
}

/**
 * @param {BriefNode} node
 * @param {string} kind
 */
function describe(node, kind) {
  const [used, capacity] = [node.used, node.capacity].map((resources) => amount(kind, amountIn(resources, kind) ?? 0));
  return [
    el("strong", {}, node.name),
    ` · ${nodeStates(node).join(", ")} · ${resourceName(kind)} ${used} of ${capacity} · ${plural(node.tasks, "task")}`,
  ];
}

function legend() {
  const swatch = (/** @type {string} */ colour) => el("i", { style: `--tone: var(--${colour})` });
  return el(
    "div",
    { class: "legend" },
    el(
      "span",
      { class: "scale" },
      "idle",
      Array.from({ length: LEVELS + 1 }, (_, level) => swatch(`heat-${level}`)),
      "full",
    ),
    el("span", {}, swatch("heat-none"), "has none"),
    el("span", {}, swatch("warning"), "cordoned or draining"),
    el("span", {}, swatch("bad"), "lost"),
  );
}

export class HeatMap {
  /** @type {BriefNode[]} */
  #nodes = [];
  #kind = "cpu";
  #pitch = PITCH_MAX_PX;
  #columns = 1;
  /** The index of the node under the pointer or the keyboard; -1 for none. */
  #pointed = -1;

  #canvas = el("canvas", { tabindex: 0, role: "application", "aria-label": `Map of the nodes. ${HINT}` });
  #ring = el("div", { class: "ring", hidden: true });
  #readout = el("p", { class: "readout", "aria-live": "polite" }, HINT);
  #resizes = new ResizeObserver(() => this.#draw());
  element = el(
    "div",
    { class: "heat-map" },
    el("div", { class: "field" }, this.#canvas, this.#ring),
    el("footer", {}, this.#readout, legend()),
  );

  constructor() {
    this.#canvas.onpointermove = (event) => this.#point(this.#indexAt(event));
    this.#canvas.onpointerleave = this.#canvas.onblur = () => this.#point(-1);
    this.#canvas.onfocus = () => this.#point(Math.max(this.#pointed, 0));
    this.#canvas.onclick = (event) => this.#open(this.#indexAt(event));
    this.#canvas.onkeydown = (event) => this.#onKey(event);
    this.#resizes.observe(document.body);
  }

  /**
   * @param {BriefNode[]} nodes
   * @param {string} kind
   */
  show(nodes, kind) {
    this.#nodes = nodes;
    this.#kind = kind;
    // The view is laid out only once its first refresh has ended.
    requestAnimationFrame(() => this.#draw());
  }

  close() {
    this.#resizes.disconnect();
  }

  /** Chooses the size of the squares, and returns a context that counts in CSS pixels. */
  #layOut() {
    const width = this.#canvas.clientWidth;
    const fitting = Math.floor(Math.sqrt((width * HEIGHT_AIM_PX) / this.#nodes.length));
    this.#pitch = Math.min(Math.max(fitting, PITCH_MIN_PX), PITCH_MAX_PX);
    this.#columns = Math.max(Math.floor(width / this.#pitch), 1);
    const height = Math.ceil(this.#nodes.length / this.#columns) * this.#pitch;
    this.#canvas.style.height = `${height}px`;
    this.#canvas.width = width * devicePixelRatio;
    this.#canvas.height = height * devicePixelRatio;
    const context = this.#canvas.getContext("2d");
    context?.scale(devicePixelRatio, devicePixelRatio);
    return context;
  }

  get #side() {
    return this.#pitch - Math.ceil(this.#pitch / 10);
  }

  /** @param {number} index */
  #cornerOf(index) {
    return [(index % this.#columns) * this.#pitch, Math.floor(index / this.#columns) * this.#pitch];
  }

  #draw() {
    const context = this.#canvas.clientWidth > 0 && this.#layOut();
    if (!context) return;
    const theme = getComputedStyle(this.#canvas);
    /** @type {Record<string, string>} */
    const colours = {};
    this.#nodes.forEach((node, index) => {
      const colour = colourOf(node, this.#kind);
      const [x, y] = this.#cornerOf(index);
      context.fillStyle = colours[colour] ??= theme.getPropertyValue(`--${colour}`);
      context.fillRect(x, y, this.#side, this.#side);
    });
    this.#point(this.#pointed);
  }

  /** @param {MouseEvent} event */
  #indexAt({ offsetX, offsetY }) {
    const column = Math.floor(offsetX / this.#pitch);
    return column < this.#columns ? Math.floor(offsetY / this.#pitch) * this.#columns + column : -1;
  }

  /** @param {number} index */
  #point(index) {
    const node = this.#nodes[index];
    const [x, y] = this.#cornerOf(index);
    this.#pointed = node ? index : -1;
    this.#ring.hidden = !node;
    this.#ring.style.cssText = `--x: ${x}px; --y: ${y}px; --side: ${this.#side}px`;
    patch(this.#readout, node ? describe(node, this.#kind) : HINT);
  }

  /** @param {number} index */
  #open(index) {
    if (this.#nodes[index]) location.hash = addressOf("nodes", this.#nodes[index].name);
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const last = this.#nodes.length - 1;
    const step = {
      ArrowLeft: -1,
      ArrowRight: 1,
      ArrowUp: -this.#columns,
      ArrowDown: this.#columns,
      Home: -last,
      End: last,
    }[event.key];
    if (event.key === "Enter") this.#open(this.#pointed);
    if (step === undefined) return;
    event.preventDefault();
    this.#point(Math.min(Math.max(this.#pointed + step, 0), last));
  }
}
