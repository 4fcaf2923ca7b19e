/** Amounts by day, as columns in which several series are stacked. */

import { el } from "../dom.js";
import { number } from "../format.js";
import { ceilingOf, levels } from "./chart.js";

/** @typedef {{name: string, colour: string, byDay: Map<string, number>}} Series The colour is one of theme.css. */

const DATE = new Intl.DateTimeFormat("en", { month: "short", day: "numeric", timeZone: "UTC" });

/**
 * @param {string[]} days As 2025-03-01, in order.
 * @param {Series[]} series From the bottom up.
 * @param {string} unit
 */
export function dayChart(days, series, unit) {
  const totalOf = (/** @type {string} */ day) => series.reduce((sum, { byDay }) => sum + (byDay.get(day) ?? 0), 0);
  const top = ceilingOf(Math.max(...days.map(totalOf)) || 1);
  const dateOf = (/** @type {string} */ day) => DATE.format(new Date(day));

  /** @param {string} day */
  function column(day) {
    const parts = series.map((one) => ({ ...one, value: one.byDay.get(day) ?? 0 })).filter(({ value }) => value > 0);
    const figures = parts.map(({ name, value }) => `${name}: ${number(value)}`);
    const label = [`${dateOf(day)}: ${number(totalOf(day))} ${unit}`, ...figures].join("\n");
    return el(
      "div",
      { key: day, role: "img", "aria-label": label, title: label },
      parts.map(({ colour, value }) => el("i", { style: `--tone: var(--${colour}); --share: ${value / top}` })),
    );
  }

  const dates = [0, (days.length - 1) >> 1, days.length - 1].map((index) => el("span", {}, dateOf(days[index])));
  return el(
    "figure",
    { class: "chart by-day" },
    levels(top),
    el("div", { class: "columns" }, days.map(column)),
    el("div", { class: "times", "aria-hidden": "true" }, dates),
  );
}
