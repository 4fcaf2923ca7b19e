/** Rows of work along one axis of time, on which the present is a line. */

import { el } from "../dom.js";
import { duration } from "../format.js";

/** @typedef {import("../dom.js").Content} Content */

/**
 * Times are in seconds from now, so the past is negative, and Infinity is an end that nobody knows.
 * @typedef {{style: string, from: number, to: number}} Stretch
 * @typedef {{style: string, at: number}} Mark A line through all rows.
 * @typedef {object} Row
 * @property {string} key
 * @property {string} tone
 * @property {Content} label
 * @property {Stretch[]} stretches
 * @property {Content} note What the stretches show, in words.
 * @property {Content} [explanation]
 */

const [MINUTE, HOUR, DAY] = [60, 3600, 86400];
const STEPS = [
  30,
  ...[1, 2, 5, 10, 15, 30].map((count) => count * MINUTE),
  ...[1, 2, 3, 6, 12].map((count) => count * HOUR),
];
const STEPS_AHEAD_MAX = 4;

/**
 * Whole steps of a round length. The past gets at most a third, since it explains less than what is to come.
 * @param {number} past
 * @param {number} future
 */
function axisFor(past, future) {
  const least = future / STEPS_AHEAD_MAX;
  const step = STEPS.find((size) => size >= least) ?? Math.ceil(least / DAY) * DAY;
  const ahead = Math.max(Math.ceil(future / step), 2);
  const behind = Math.min(Math.max(Math.ceil(past / step), 1), Math.floor(ahead / 2));
  return {
    ticks: Array.from({ length: behind + ahead + 1 }, (_, index) => (index - behind) * step),
    place: (/** @type {number} */ time) => Math.min(Math.max((time / step + behind) / (behind + ahead), 0), 1),
  };
}

/** @param {number} time */
function tickText(time) {
  return time ? `${time < 0 ? "−" : "+"}${duration(Math.abs(time))}` : "now";
}

/**
 * @param {Row[]} rows
 * @param {Mark[]} marks
 * @param {number} future How far ahead it must reach.
 */
export function timeline(rows, marks, future) {
  const past = -Math.min(0, ...rows.flatMap(({ stretches }) => stretches.map(({ from }) => from)));
  const { ticks, place } = axisFor(past, future);
  const lines = [{ style: "now", at: 0 }, ...marks].filter(({ at }) => at <= ticks[ticks.length - 1]);

  /** @param {Stretch} stretch */
  function bar({ style, from, to }) {
    const isCut = to > ticks[ticks.length - 1];
    const position = `--from: ${place(from)}; --to: ${place(to)}`;
    return place(to) > place(from) && el("i", { key: style, class: style, "data-cut": isCut, style: position });
  }

  /** @param {Row} row */
  function item({ key, tone, label, stretches, note, explanation }) {
    const crossing = lines.map(({ style, at }) => el("b", { class: style, style: `--at: ${place(at)}` }));
    return el(
      "li",
      { key, "data-tone": tone },
      el("div", { class: "label" }, label),
      el("div", { class: "track" }, stretches.map(bar), crossing),
      el("div", { class: "note" }, note),
      explanation && el("p", {}, explanation),
    );
  }

  const labels = ticks.map((time) => el("span", { style: `--at: ${place(time)}` }, tickText(time)));
  const axis = el("li", { class: "axis", "aria-hidden": "true" }, el("div", { class: "track" }, labels));
  return el("ol", { class: "timeline" }, axis, rows.map(item));
}
