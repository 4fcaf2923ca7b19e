/** One count over time. The drawing stretches to its box, so its labels are ordinary text around it. */

import { el, svg } from "../dom.js";
import { number } from "../format.js";

const SIZE = 1000;
const SPAN_MIN_MS = 60000;

/** @typedef {{atMs: number, value: number}} Point */

/**
 * A top for the axis whose half is a round number too.
 * @param {number} value Above 0.
 */
export function ceilingOf(value) {
  const magnitude = 10 ** Math.floor(Math.log10(value));
  return magnitude * ([2, 4, 6, 8].find((step) => step * magnitude >= value) ?? 10);
}

/**
 * @param {number} top
 * @param {(value: number) => string} [format]
 */
export function levels(top, format = number) {
  const labels = [top, top / 2, 0].map((level) => el("span", {}, format(level)));
  return el("div", { class: "levels", "aria-hidden": "true" }, labels);
}

/**
 * Splits where samples are missing, so that an outage is a gap and not a slope.
 * @param {Point[]} points
 * @param {number} gapMs
 */
function runsOf(points, gapMs) {
  /** @type {Point[][]} */
  const runs = [];
  points.forEach((point, index) => {
    if (index === 0 || point.atMs - points[index - 1].atMs > gapMs) runs.push([]);
    runs[runs.length - 1].push(point);
  });
  return runs;
}

/**
 * @param {string} title
 * @param {string} tone
 * @param {Point[]} points At least one, oldest first.
 * @param {number} intervalMs
 * @param {{format?: (value: number) => string, top?: number, bound?: number, end?: string}} [axis] A line marks
 *   the bound, and `end` names the time of the last point.
 */
export function chart(title, tone, points, intervalMs, axis = {}) {
  const last = points[points.length - 1];
  const spanMs = Math.max(last.atMs - points[0].atMs, SPAN_MIN_MS);
  const peak = Math.max(...points.map(({ value }) => value));
  const { format = number, top = ceilingOf(peak || 1), bound, end = "now" } = axis;
  const x = (/** @type {Point} */ { atMs }) => (SIZE * (1 - (last.atMs - atMs) / spanMs)).toFixed(1);
  const y = (/** @type {Point} */ { value }) => (SIZE * (1 - value / top)).toFixed(1);
  const paths = runsOf(points, 3 * intervalMs).flatMap((run) => {
    const line = `M${run.map((point) => `${x(point)} ${y(point)}`).join("L")}h0`;
    return [
      svg("path", { class: "area", d: `${line}V${SIZE}H${x(run[0])}Z` }),
      svg("path", { class: "line", d: line }),
    ];
  });
  const grid = svg("path", { class: "grid", d: [0, SIZE / 2, SIZE].map((level) => `M0 ${level}H${SIZE}`).join("") });
  const label = `${title}: ${format(last.value)} now, at most ${format(peak)}`;
  const start = new Date(last.atMs - spanMs).toLocaleTimeString([], { timeStyle: "short" });

  return el(
    "figure",
    { class: "chart", "data-tone": tone },
    el("figcaption", {}, el("strong", {}, format(last.value)), title),
    levels(top, format),
    svg(
      "svg",
      { viewBox: `0 0 ${SIZE} ${SIZE}`, preserveAspectRatio: "none", role: "img", "aria-label": label },
      grid,
      bound && svg("path", { class: "bound", d: `M0 ${y({ ...last, value: bound })}H${SIZE}` }),
      paths,
    ),
    el("div", { class: "times", "aria-hidden": "true" }, el("span", {}, start), el("span", {}, end)),
  );
}
