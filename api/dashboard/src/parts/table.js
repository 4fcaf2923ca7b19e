/** Tables, and the links that page through them. */

import { addressWith, currentQuery } from "../address.js";
import { el } from "../dom.js";
import { empty } from "./blocks.js";

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => import("../dom.js").Content} cell
 * @property {string} [style] Classes: "number" aligns right, "extra" is left out on a phone, "main" takes spare width,
 *   and "name" is cut short if it is long.
 */

/**
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 * @param {(row: Row) => string} keyOf
 * @param {string} [chosen] The key of a row to mark.
 */
export function table(columns, rows, keyOf, chosen) {
  const head = el(
    "tr",
    {},
    columns.map(({ title, style }) => el("th", { scope: "col", class: style }, title)),
  );
  const body = rows.map((row) =>
    el(
      "tr",
      { key: keyOf(row), "aria-current": keyOf(row) === chosen && "true" },
      columns.map(({ title, cell, style }) => el("td", { class: style, "data-title": title }, cell(row))),
    ),
  );
  return el("div", { class: "table" }, el("table", {}, el("thead", {}, head), el("tbody", {}, body)));
}

/** The API pages only forwards, so the address keeps the cursor of every page passed. */
function cursors() {
  return currentQuery().after?.split(" ") ?? [];
}

export function currentCursor() {
  return cursors().at(-1);
}

/**
 * A page is read from its top, and its pager is at the bottom.
 * @param {MouseEvent} event
 */
function scrollToList({ currentTarget }) {
  const list = currentTarget instanceof Element && currentTarget.closest(".card");
  if (list && list.getBoundingClientRect().top < 0) list.scrollIntoView();
}

/** @param {string | null} next The cursor of the next page. */
export function pager(next) {
  const passed = cursors();
  const link = (/** @type {string} */ text, /** @type {string[] | null} */ trail) =>
    el(
      "a",
      {
        class: "button",
        key: text,
        href: trail && addressWith({ after: trail.join(" ") }),
        onclick: trail && scrollToList,
      },
      text,
    );
  if (!next && !passed.length) return null;
  return el(
    "nav",
    { class: "pager", "aria-label": "Pages" },
    el("span", {}, `Page ${passed.length + 1}`),
    link("Previous", passed.length ? passed.slice(0, -1) : null),
    link("Next", next ? [...passed, next] : null),
  );
}

/**
 * One page of a list that is all at hand, and its pager. The list may have shrunk since the user went to that page.
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 * @param {(row: Row) => string} keyOf
 * @param {number} pageSize
 */
export function pagedTable(columns, rows, keyOf, pageSize) {
  const start = Number(currentCursor()) || 0;
  const page = rows.slice(start, start + pageSize);
  return [
    page.length ? table(columns, page, keyOf) : empty("Nothing is left on this page"),
    pager(start + pageSize < rows.length ? String(start + pageSize) : null),
  ];
}
