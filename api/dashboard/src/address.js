/** Where the user is: `#/jobs/ID?task=3`. It is all in the fragment, so the page also works under a proxy's prefix. */

import { refreshNow } from "./live.js";

/** @typedef {Record<string, string | string[] | number | null | undefined>} Parameters */

function split() {
  const [, path, query] = /^#?\/?([^?]*)\??(.*)$/s.exec(location.hash) ?? ["", "", ""];
  return { path, query };
}

export function currentPath() {
  return split().path;
}

export function currentQuery() {
  return Object.fromEntries(new URLSearchParams(split().query));
}

/**
 * "?name=value&...", without the parameters that are empty. One that is an array is repeated.
 * @param {Parameters} parameters
 */
export function queryText(parameters) {
  const all = Object.entries(parameters).flatMap(([name, values]) => [values].flat().map((value) => ({ name, value })));
  const given = all.filter(({ value }) => value || value === 0);
  return given.length ? `?${new URLSearchParams(given.map(({ name, value }) => [name, String(value)]))}` : "";
}

/**
 * @param {string} section
 * @param {string | null} [name]
 * @param {Parameters} [parameters]
 */
export function addressOf(section, name, parameters = {}) {
  return `#/${section}${name ? `/${encodeURIComponent(name)}` : ""}${queryText(parameters)}`;
}

/**
 * The current address with some parameters changed.
 * @param {Parameters} changes
 */
export function addressWith(changes) {
  return `#/${currentPath()}${queryText({ ...currentQuery(), ...changes })}`;
}

/**
 * Goes there without a new entry in the history, as suits typing.
 * @param {Parameters} changes
 */
export function amendAddress(changes) {
  history.replaceState(null, "", addressWith(changes));
  refreshNow();
}
