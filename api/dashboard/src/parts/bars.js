/** Amounts drawn as lengths. Each has its figures in text too, beside it or as its label. */

import { el } from "../dom.js";
import { amount, amountIn, kindsIn, number, percent, resourceName, share } from "../format.js";
import { badge } from "./blocks.js";

/** @typedef {import("../types.js").Resources} Resources */

/**
 * @param {number} fraction
 * @param {string} label
 */
export function meter(fraction, label) {
  return el(
    "div",
    { class: "bar", role: "img", "aria-label": label, title: label },
    el("i", { style: `--share: ${fraction}` }),
  );
}

/** @param {Record<string, number>} counts By state, in the order to draw. */
export function stateBar(counts) {
  const present = Object.entries(counts).filter(([, count]) => count > 0);
  const label = present.map(([state, count]) => `${number(count)} ${state}`).join(", ");
  const parts = present.map(([state, count]) =>
    el("i", { key: state, "data-tone": state, style: `--count: ${count}` }),
  );
  return el("div", { class: "bar stacked", role: "img", "aria-label": label || "none", title: label }, parts);
}

/**
 * A tile for each resource that is on offer.
 * @param {Resources} used
 * @param {Resources} capacity
 * @param {Resources} [lost] What lost nodes had.
 */
export function resourceTiles(used, capacity, lost = {}) {
  const tiles = kindsIn(capacity, lost).map((kind) => {
    const [inUse, offered, gone] = [used, capacity, lost].map((resources) => amountIn(resources, kind) ?? 0);
    const fraction = share(inUse, offered);
    const figures = `${amount(kind, inUse)} of ${amount(kind, offered)}`;
    return el(
      "section",
      { class: "card tile", key: kind },
      el("div", {}, el("h2", {}, resourceName(kind)), gone > 0 && badge("lost", `${amount(kind, gone)} lost`)),
      el("p", {}, el("strong", {}, percent(fraction)), el("span", {}, figures)),
      meter(fraction, `${figures} allocated`),
    );
  });
  return tiles.length > 0 && el("div", { class: "tiles", key: "tiles" }, tiles);
}
