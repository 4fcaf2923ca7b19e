/** Numbers, amounts and times as people read them. */

import { nowMs } from "./clock.js";

const BYTE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
const TIME_UNITS = /** @type {const} */ ([
  ["d", 86400],
  ["h", 3600],
  ["m", 60],
  ["s", 1],
]);
const BUILT_IN = new Map([
  ["cpu", "CPU"],
  ["memory", "Memory"],
  ["gpu", "GPU"],
  ["disk", "Disk"],
]);

const TINY = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const FINE = new Intl.NumberFormat("en", { maximumFractionDigits: 3 });
const COARSE = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });
const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

/**
 * Only 0 reads as 0.
 * @param {number} value
 */
export function number(value) {
  return (value < 0.1 ? TINY : value < 10 ? FINE : value < 10000 ? COARSE : WHOLE).format(value);
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function plural(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} count */
export function bytes(count) {
  const power = Math.min(Math.floor(Math.log2(Math.max(count, 1)) / 10), BYTE_UNITS.length - 1);
  return count ? `${(count < 1 ? TINY : COARSE).format(count / 1024 ** power)} ${BYTE_UNITS[power]}` : "0";
}

/**
 * From 0 to 1, also when the whole is nothing.
 * @param {number} part
 * @param {number} whole
 */
export function share(part, whole) {
  return whole > 0 ? Math.min(part / whole, 1) : 0;
}

/**
 * Only nothing reads as 0%, and only the whole as 100%.
 * @param {number} fraction
 */
export function percent(fraction) {
  const rounded = Math.round(fraction * 100);
  if (rounded === 0 && fraction > 0) return "<1%";
  return rounded === 100 && fraction < 1 ? ">99%" : `${rounded}%`;
}

/** @param {string} kind */
export function resourceName(kind) {
  return BUILT_IN.get(kind) ?? kind;
}

/**
 * @param {string} kind
 * @param {number} value
 */
export function amount(kind, value) {
  return kind === "memory" || kind === "disk" ? bytes(value) : number(value);
}

/**
 * A custom resource may be called "constructor", so only an object's own fields count.
 * @param {import("./types.js").Resources | null} resources
 * @param {string} kind
 */
export function amountIn(resources, kind) {
  return resources && Object.hasOwn(resources, kind) ? resources[kind] : undefined;
}

/**
 * The kinds of which any of them has some, the built-in ones first.
 * @param {import("./types.js").Resources[]} sets
 */
export function kindsIn(...sets) {
  const kinds = new Set([...BUILT_IN.keys(), ...sets.flatMap(Object.keys)]);
  return [...kinds].filter((kind) => sets.some((resources) => amountIn(resources, kind)));
}

/**
 * "2 CPU · 4 GiB · 1 GPU"
 * @param {import("./types.js").Resources} resources
 */
export function request(resources) {
  const noun = (/** @type {string} */ kind) => (kind === "memory" ? "" : ` ${resourceName(kind)}`);
  return kindsIn(resources)
    .map((kind) => amount(kind, resources[kind]) + noun(kind))
    .join(" · ");
}

/**
 * The two largest units: "3h 20m".
 * @param {number} seconds
 */
export function duration(seconds) {
  const first = TIME_UNITS.findIndex(([, size]) => seconds >= size);
  if (first < 0) return seconds > 0 ? `${Math.round(seconds * 1000)}ms` : "0s";
  const [[unit, size], lesser] = TIME_UNITS.slice(first);
  const rest = lesser ? Math.floor((seconds % size) / lesser[1]) : 0;
  return `${Math.floor(seconds / size)}${unit}${rest ? ` ${rest}${lesser[0]}` : ""}`;
}

/**
 * @param {string} start
 * @param {string | null} end null for now
 */
export function elapsed(start, end) {
  return duration(((end ? Date.parse(end) : nowMs()) - Date.parse(start)) / 1000);
}

/** @param {string} time */
export function relative(time) {
  const seconds = Math.round((Date.parse(time) - nowMs()) / 1000);
  if (Math.abs(seconds) < 2) return "just now";
  return seconds < 0 ? `${duration(-seconds)} ago` : `in ${duration(seconds)}`;
}

/**
 * "out_of_memory" as "out of memory".
 * @param {string} name
 */
export function words(name) {
  return name.replaceAll("_", " ");
}

/** @param {import("./types.js").Outcome} ended */
export function outcome({ reason, exit_code: code, signal }) {
  const how = signal ? `signal ${signal}` : code !== null && `exit ${code}`;
  return [reason && (reason !== "exited" || !how) && words(reason), how].filter(Boolean).join(", ");
}

/**
 * With a mark in place of each character that would reorder those after it, and so make one text look like another.
 * @param {string} text
 */
export function inOrder(text) {
  return text.replace(/[\u202a-\u202e\u2066-\u2069]/g, "\ufffd");
}

/**
 * A job's or a task's name, or its id if there would be nothing to see or click.
 * @param {{id: string, name: string}} work
 */
export function nameOf({ id, name }) {
  return /[^\s\p{Cc}\p{Default_Ignorable_Code_Point}]/u.test(name) ? inOrder(name) : id;
}

/**
 * As a shell would take it.
 * @param {string | string[]} command
 */
export function commandLine(command) {
  if (typeof command === "string") return command;
  return command.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(" ");
}

/**
 * A node's state, or "resting" for a ready one that gets no tasks for a while. A lost node has a second, if it will
 * come back to one that an admin has set.
 * @param {import("./types.js").BriefNode} node
 */
export function nodeStates({ state, cordoned, draining, resting_until: restingUntil }) {
  if (state === "lost" && (cordoned || draining)) return [state, draining ? "drained" : "cordoned"];
  return [state === "ready" && restingUntil ? "resting" : state];
}
