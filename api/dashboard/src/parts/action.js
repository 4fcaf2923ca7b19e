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
 * @property {{label: string, example: string, value?: string}} [field] One text to ask for.
 * @property {(text: string) => Promise<unknown>} perform
 */

/** @param {Action} action */
function confirm({ verb, question, effect, isHarsh, field, perform }) {
  const input = el("input", { type: "text", placeholder: field?.example, value: field?.value, autocomplete: "off" });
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
  const dialog = el("dialog", { "aria-label": question, oncancel, onclose }, form);
  let isSending = false;

  /** @param {boolean} value */
  function setSending(value) {
    isSending = back.hidden = value;
    // A button that is really disabled would lose the focus.
    proceed.ariaDisabled = String(value);
  }

  /** @param {Event} event */
  function oncancel(event) {
    if (isSending) event.preventDefault();
  }

  function onclose() {
    dialog.remove();
    if (document.activeElement === document.body) document.querySelector("main")?.focus({ preventScroll: true });
    refreshNow();
  }

  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    if (isSending) return;
    setSending(true);
    try {
      await perform(input.value.trim());
      dialog.close();
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      // Only a refusal shows that nothing has changed, and so that there is still a way back.
      if (error.isPassing) patch(back, "Close");
      patch(failure, error.message, error.isPassing && " It may have been done all the same.");
      setSending(false);
      if (field) input.focus();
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
