import { ApiError, call } from "../api.js";
import { el, patch } from "../dom.js";
import { setToken } from "../session.js";
import { brand } from "../shell.js";

/**
 * Why a token did not sign in. Any token of a person may ask whose it is, so one that may not is a machine's.
 * @param {ApiError} error
 */
function refusalOf({ status, message }) {
  if (status === 403) return "That token is for a node or a task. Sign in with one of an admin, a user or a reader.";
  return status === 401 ? `${message[0].toUpperCase()}${message.slice(1)}.` : message;
}

/**
 * Takes the token for the session's only if the server accepts it, and otherwise resolves with the reason.
 * @param {string} secret
 */
export async function signIn(secret) {
  try {
    await call("whoami", { secret });
    setToken(secret);
    return null;
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return refusalOf(error);
  }
}

/**
 * @param {string | undefined} cause Why the user has to sign in again.
 * @param {() => void} onSignedIn
 */
export function signInPage(cause, onSignedIn) {
  const input = el("input", { type: "password", required: true, autocomplete: "current-password" });
  const failure = el("p", { class: "failure", role: "alert" }, cause);

  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    const refusal = await signIn(input.value.trim());
    if (!refusal) return onSignedIn();
    patch(failure, refusal);
    input.select();
  }

  const advice = el(
    "p",
    { class: "subtitle" },
    "An admin makes tokens with ",
    el("code", {}, "berth token"),
    ". The first one is in ",
    el("code", {}, "admin-token"),
    ", in the server's data directory.",
  );
  const fields = [el("label", {}, "Token", input), failure, el("button", { class: "primary" }, "Sign in")];
  return el(
    "main",
    { class: "sign-in" },
    el("form", { class: "card", onsubmit }, brand(), el("h1", {}, "Sign in"), fields, advice),
  );
}
