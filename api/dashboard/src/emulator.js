/** xterm.js, set up for text that nobody vouches for. It leaves titles and the clipboard alone unless it is asked. */

import { Terminal } from "./vendor/xterm.js";

const HYPERLINK = 8;
/** The final bytes of the sequences that it carries out so many times in a loop, which could hang the page. */
const REPEATED = "ILMSTZb";
const REPEATS_MAX = 1000;

/** @param {ConstructorParameters<typeof Terminal>[0]} options */
export function createEmulator(options) {
  const terminal = new Terminal({ logLevel: "off", ...options });
  terminal.parser.registerOscHandler(HYPERLINK, () => true);
  for (const final of REPEATED) terminal.parser.registerCsiHandler({ final }, ([count]) => Number(count) > REPEATS_MAX);
  return terminal;
}

/**
 * Shows a terminal in `parent`, and returns what takes it away. xterm.js styles itself by <style> elements and `style`
 * attributes, which the content security policy forbids. So both are led to the style objects, which it allows.
 * @param {Terminal} terminal
 * @param {HTMLElement} parent
 */
export function openEmulator(terminal, parent) {
  /** @type {CSSStyleSheet[]} */
  const sheets = [];
  const create = document.createElement.bind(document);

  function createStyle() {
    const sheet = new CSSStyleSheet();
    sheets.push(sheet);
    document.adoptedStyleSheets.push(sheet);
    return Object.defineProperty(create("template"), "textContent", { set: sheet.replaceSync.bind(sheet) });
  }

  HTMLSpanElement.prototype.setAttribute = function (/** @type {string} */ name, /** @type {string} */ value) {
    if (name === "style") this.style.cssText = value;
    else Element.prototype.setAttribute.call(this, name, value);
  };
  // It makes all its <style> elements as it opens.
  document.createElement = (/** @type {string} */ tag) => (tag === "style" ? createStyle() : create(tag));
  try {
    terminal.open(parent);
  } finally {
    Reflect.deleteProperty(document, "createElement");
  }
  return () => {
    terminal.dispose();
    document.adoptedStyleSheets = document.adoptedStyleSheets.filter((sheet) => !sheets.includes(sheet));
  };
}
