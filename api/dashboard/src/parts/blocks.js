/** The small pieces of which views are made. */

import { addressOf } from "../address.js";
import { el } from "../dom.js";
import { inOrder, nodeStates, relative, words } from "../format.js";

/** @typedef {import("../dom.js").Content} Content */

/**
 * @param {Content} title
 * @param {Content} subtitle
 * @param {Content[]} actions
 */
export function pageHead(title, subtitle, ...actions) {
  const names = el("div", {}, el("h1", {}, title), el("p", { class: "subtitle" }, subtitle));
  return el("header", { class: "page-head" }, names, el("div", { class: "actions" }, ...actions));
}

/**
 * @param {string} title
 * @param {Content} aside Shown beside the title.
 * @param {Content[]} content
 */
export function card(title, aside, ...content) {
  return el("section", { class: "card", key: title }, el("header", {}, el("h2", {}, title), aside), ...content);
}

/**
 * @param {string} title
 * @param {Content[]} advice
 */
export function empty(title, ...advice) {
  return el("div", { class: "empty" }, el("strong", {}, title), el("p", {}, ...advice));
}

/**
 * @param {string} state
 * @param {string} [text]
 */
export function badge(state, text = words(state)) {
  return el("span", { class: "badge", "data-tone": state }, text);
}

/** @param {import("../types.js").BriefNode} node */
export function nodeBadges(node) {
  return nodeStates(node).map((state) => badge(state));
}

/** @param {([style: string, meaning: string] | false)[]} entries */
export function legend(entries) {
  const keys = entries.map((entry) => entry && el("span", {}, el("i", { class: entry[0] }), entry[1]));
  return el("div", { class: "legend" }, keys);
}

/** @param {string | null} time */
export function when(time) {
  return time && el("time", { datetime: time, title: new Date(time).toLocaleString() }, relative(time));
}

/** @param {[string, Content][]} pairs Those without a value are left out. */
export function facts(pairs) {
  const known = pairs.filter(([, value]) => (Array.isArray(value) ? value.length : value || value === 0));
  return el(
    "dl",
    { class: "facts" },
    known.map(([name, value]) => el("div", { key: name }, el("dt", {}, name), el("dd", {}, value))),
  );
}

/** @param {string[]} texts */
export function chips(texts) {
  return texts.map((text) => el("span", { class: "chip" }, inOrder(text)));
}

/**
 * @param {string} id
 * @param {string} [text]
 */
export function jobLink(id, text = id) {
  return el("a", { href: addressOf("jobs", id) }, text);
}

/** @param {string | null} name */
export function nodeLink(name) {
  return name && el("a", { href: addressOf("nodes", name) }, name);
}
