/** What queues and users have held, day by day, beside the past use that orders them. */

import { addressWith, currentQuery } from "../address.js";
import { call } from "../api.js";
import { el, patch } from "../dom.js";
import { amount, number, percent, share } from "../format.js";
import { meter } from "../parts/bars.js";
import { card, empty, pageHead } from "../parts/blocks.js";
import { dayChart } from "../parts/day_chart.js";
import { choices } from "../parts/filters.js";
import { resourceChoice } from "../parts/resource_choice.js";
import { pagedTable } from "../parts/table.js";
import { fetchReport, unitOf } from "./usage_report.js";

/** @import {Cluster, View} from "../types.js" */
/** @import {Consumer, Question, Report} from "./usage_report.js" */

const PAGE_SIZE = 25;
const DAY_COUNTS = [7, 30, 90];
const USUAL_DAY_COUNT = 30;
/** Totals of days change slowly, and cost the server more than other answers do. */
const REPORT_LASTS_MS = 30000;

/**
 * @param {Question} question
 * @param {Report} report
 * @returns {import("../parts/table.js").Column<Consumer>[]}
 */
function columnsFor({ by, kind }, { consumers, series }) {
  const total = consumers.reduce((sum, { hours }) => sum + hours, 0);
  const other = by === "queue" ? "user" : "queue";

  /** @param {Consumer} consumer */
  function nameCell({ name }) {
    const colour = series.find((one) => one.name === name)?.colour ?? "idle";
    const href = addressWith({ [by]: name, [other]: null, by: other, after: null });
    const swatch = el("i", { class: "swatch", style: `--tone: var(--${colour})` });
    return [swatch, el("a", { href, title: `${name}, by ${other}` }, name)];
  }

  /** @param {Consumer} consumer */
  function shareCell({ hours }) {
    const text = percent(share(hours, total));
    return el("div", { class: "gauge wide" }, meter(share(hours, total), text), el("span", {}, text));
  }

  return [
    { title: by === "queue" ? "Queue" : "User", style: "name", cell: nameCell },
    { title: "Share", style: "main extra", cell: shareCell },
    { title: unitOf(kind).name, style: "number", cell: ({ hours }) => number(hours) },
    { title: "Held now", style: "number extra", cell: ({ used }) => amount(kind, used) },
    { title: "Past use", style: "number", cell: ({ pastUse }) => amount(kind, pastUse) },
  ];
}

/**
 * @param {Question} question
 * @param {Report} report
 */
function reportCards(question, report) {
  const { by, kind, dayCount } = question;
  if (!report.consumers.length) return card("By day", null, empty(`None was held in the last ${dayCount} days`));
  const unit = unitOf(kind).name;
  const total = report.consumers.reduce((sum, { hours }) => sum + hours, 0);
  const advice = "Past use is the mean held, in which recent days count most. Those with less of it go first.";
  return [
    card("By day", el("span", {}, `${number(total)} ${unit}`), dayChart(report.days, report.series, unit)),
    card(
      `By ${by}`,
      null,
      pagedTable(columnsFor(question, report), report.consumers, ({ name }) => name, PAGE_SIZE),
      el("p", { class: "footnote" }, advice),
    ),
  ];
}

/** @param {Question} question */
function head({ queue, user }) {
  const scope = [user && `of ${user}`, queue && `in ${queue}`].filter(Boolean).join(" ");
  const everyone = el("a", { href: addressWith({ queue: null, user: null, after: null }) }, "Show all");
  return pageHead(`Usage ${scope}`.trim(), ["What tasks were allocated, by UTC day", scope !== "" && everyone]);
}

/** @param {Question} question */
function controls({ by, dayCount }) {
  /** @type {[string, string][][]} */
  const [groups, spans] = [
    ["queue", "user"].map((field) => [field, `by ${field}`]),
    DAY_COUNTS.map((count) => [String(count), `${count} days`]),
  ];
  return [choices("Group", "by", groups, { current: by }), choices("Span", "days", spans, { current: `${dayCount}` })];
}

/** @returns {View} */
export function usageView() {
  const element = el("div", { class: "stack" });
  /** @type {{key: string, untilMs: number, report: Report} | undefined} */
  let kept;

  /** @param {AbortSignal} signal */
  async function refresh(signal) {
    /** @type {Cluster} */
    const cluster = await call("cluster", { signal });
    const { kind, control } = resourceChoice(cluster);
    const { by, days, queue, user } = currentQuery();
    const dayCount = DAY_COUNTS.find((count) => String(count) === days) ?? USUAL_DAY_COUNT;
    /** @type {Question} */
    const question = { by: by === "user" ? "user" : "queue", dayCount, kind, queue, user };
    const key = JSON.stringify(question);
    if (kept?.key !== key || kept.untilMs < performance.now())
      kept = { key, untilMs: performance.now() + REPORT_LASTS_MS, report: await fetchReport(question, signal) };
    const toolbar = el("div", { class: "toolbar" }, controls(question), control);
    patch(element, head(question), toolbar, reportCards(question, kept.report));
  }

  return { element, refresh };
}
