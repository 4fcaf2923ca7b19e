/** Controls whose values live in the address. A filter that changes goes back to the first page. */

import { addressWith, amendAddress, currentQuery } from "../address.js";
import { el } from "../dom.js";

const TYPING_PAUSE_MS = 200;

/**
 * A row of links, of which the current one is marked.
 * @param {string} label
 * @param {string} parameter
 * @param {[value: string, title: string][]} options
 * @param {{current?: string, keepsPage?: boolean}} [settings]
 */
export function choices(label, parameter, options, { current = currentQuery()[parameter] ?? "", keepsPage } = {}) {
  const links = options.map(([value, title]) => {
    const href = addressWith({ [parameter]: value, ...(!keepsPage && { after: null }) });
    return el("a", { href, key: value, "aria-current": value === current && "true" }, title);
  });
  return el("nav", { class: "choices", "aria-label": label }, links);
}

/**
 * @param {string[]} states
 * @returns {HTMLElement}
 */
export function stateChoices(states) {
  return choices("State", "state", [
    ["", "all"],
    ...states.map((state) => /** @type {[string, string]} */ ([state, state])),
  ]);
}

/**
 * Text boxes. They are made once, and `follow` brings them up to the address after the user has gone back.
 * @param {Record<string, string>} labels By parameter; the one called "search" is the search box.
 */
export function textFilters(labels) {
  let timer = 0;
  const inputs = Object.entries(labels).map(([name, label]) =>
    el("input", {
      name,
      type: name === "search" ? "search" : "text",
      placeholder: label,
      "aria-label": label,
      autocomplete: "off",
      spellcheck: "false",
      oninput,
    }),
  );

  function oninput() {
    clearTimeout(timer);
    timer = setTimeout(() => {
      timer = 0;
      const values = Object.fromEntries(inputs.map(({ name, value }) => [name, value.trim()]));
      if (inputs[0].isConnected) amendAddress({ ...values, after: null });
    }, TYPING_PAUSE_MS);
  }

  function follow() {
    for (const input of inputs) {
      const value = currentQuery()[input.name] ?? "";
      if (!timer && input.value.trim() !== value) input.value = value;
    }
  }

  return { inputs, follow };
}
