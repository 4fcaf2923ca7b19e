import { ApiError, call } from "../api.js";
import { el, patch } from "../dom.js";
import { setToken } from "../session.js";
import { brand } from "../shell.js";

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
    const secret = input.value.trim();
    try {
      await call("whoami", { secret });
      setToken(secret);
      onSignedIn();
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      patch(failure, error.message);
      input.select();
    }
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
