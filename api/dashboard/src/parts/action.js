/** Buttons that change the cluster. Each asks first, and a refusal is shown in the dialog that asked. */

import { ApiError } from "../api.js";
import { el, patch } from "../dom.js";
import { refreshNow } from "../live.js";

/**
 * @typedef {object} Action
 * @property {string} verb The text of both buttons.
 * @property {string} question
 * @property {string} effect
 * @property {boolean} [isHarsh] It stops work.
 * @property {{label: string, example: string}} [field] One text to ask for.
 * @property {(text: string) => Promise<unknown>} perform
 */

/** @param {Action} action */
function confirm({ verb, question, effect, isHarsh, field, perform }) {
  const input = el("input", { type: "text", placeholder: field?.example, autocomplete: "off" });
  const failure = el("p", { class: "failure", role: "alert" });
  const back = el("button", { type: "button", onclick: () => dialog.close() }, "Go back");
  const proceed = el("button", { class: isHarsh ? "danger" : "primary" }, verb);
  const form = el(
    "form",
    { onsubmit },
    el("h2", {}, question),
    el("p", {}, effect),
    field && el("label", {}, field.label, input),
    failure,
    el("div", { class: "actions" }, back, proceed),
  );
  /** @type {HTMLDialogElement} */
  const dialog = el("dialog", { "aria-label": question, onclose: () => dialog.remove() }, form);

  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    proceed.disabled = true;
    try {
      await perform(input.value.trim());
      dialog.close();
      refreshNow();
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      patch(failure, error.message);
      proceed.disabled = false;
    }
  }

  document.body.append(dialog);
  dialog.showModal();
}

/** @param {Action} action */
export function actionButton(action) {
  return el(
    "button",
    { key: action.verb, class: action.isHarsh && "harsh", onclick: () => confirm(action) },
    action.verb,
  );
}
