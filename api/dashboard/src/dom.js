/** Making and updating elements. A string only ever becomes a text node or an attribute's value, never markup. */

import { keepingFocus } from "./focus.js";

/** @typedef {Node | string | number | false | null | undefined} Child */
/** @typedef {Child | Child[]} Content */

/**
 * Attributes by name; false, null and undefined leave one out. A function is a handler, such as `onclick`. `style`
 * holds custom properties. `key` names an element among its siblings, for patch().
 * @typedef {Record<string, string | number | boolean | null | undefined | ((event: never) => unknown)>} Attributes
 */

/** @param {Content[]} content */
function nodesOf(content) {
  return content
    .flat()
    .filter((child) => child !== false && child !== null && child !== undefined)
    .map((child) => (child instanceof Node ? child : document.createTextNode(String(child))));
}

/**
 * @param {HTMLElement | SVGElement} element
 * @param {string} name
 * @param {string} value
 */
function setAttribute(element, name, value) {
  // The content security policy forbids the style attribute, but not the style object.
  if (name === "style") element.style.cssText = value;
  else element.setAttribute(name === "key" ? "data-key" : name, value);
}

/**
 * @template {HTMLElement | SVGElement} Made
 * @param {Made} element
 * @param {Attributes} attributes
 * @param {Content[]} content
 */
function fill(element, attributes, content) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") Object.assign(element, { [name]: value });
    else if (value !== false && value !== null && value !== undefined)
      setAttribute(element, name, value === true ? "" : String(value));
  }
  element.append(...nodesOf(content));
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {Content[]} content
 */
export function el(tag, attributes = {}, ...content) {
  return fill(document.createElement(tag), attributes, content);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {Content[]} content
 */
export function svg(tag, attributes, ...content) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, content);
}

/**
 * @param {Node} node
 * @returns {node is HTMLElement | SVGElement}
 */
function isElement(node) {
  return node instanceof HTMLElement || node instanceof SVGElement;
}

/** @param {Node} node */
function identityOf(node) {
  return isElement(node) ? `${node.nodeName} ${node.dataset.key ?? ""}` : node.nodeName;
}

/**
 * @param {Node} shown
 * @param {Node} wanted
 */
function update(shown, wanted) {
  if (!isElement(shown) || !isElement(wanted)) {
    if (shown.nodeValue !== wanted.nodeValue) shown.nodeValue = wanted.nodeValue;
    return;
  }
  for (const name of shown.getAttributeNames()) if (!wanted.hasAttribute(name)) shown.removeAttribute(name);
  for (const { name, value } of wanted.attributes)
    if (shown.getAttribute(name) !== value) setAttribute(shown, name, value);
  shown.onclick = wanted.onclick;
  updateChildren(shown, [...wanted.childNodes]);
}

/**
 * @param {Element} parent
 * @param {Node[]} children
 */
function updateChildren(parent, children) {
  /** @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  for (const node of parent.childNodes) spare.set(identityOf(node), [...(spare.get(identityOf(node)) ?? []), node]);

  const nodes = children.map((wanted) => {
    const shown = spare.get(identityOf(wanted))?.shift();
    if (shown) update(shown, wanted);
    return shown ?? wanted;
  });
  for (const node of [...spare.values()].flat()) node.remove();
  nodes.forEach((node, index) => {
    if (parent.childNodes[index] !== node) parent.insertBefore(node, parent.childNodes[index] ?? null);
  });
}

/**
 * Makes the children of `parent` look like `content`. It keeps the nodes that it can, so that focus, selected text and
 * scroll positions survive a refresh. Of handlers it carries over `onclick` alone.
 * @param {Element} parent
 * @param {Content[]} content
 */
export function patch(parent, ...content) {
  keepingFocus(parent, () => updateChildren(parent, nodesOf(content)));
}
