/** The token, which this browser keeps until its user signs out, and whose it is. */

const STORAGE_KEY = "berth-token";

/** @type {import("./types.js").Caller | null} */
let caller = null;

export function token() {
  return localStorage.getItem(STORAGE_KEY);
}

/** @param {string | null} secret */
export function setToken(secret) {
  caller = null;
  if (secret) localStorage.setItem(STORAGE_KEY, secret);
  else localStorage.removeItem(STORAGE_KEY);
}

/** The token of a link that ends in `#token=...`, if the address is one. This wipes it from the address. */
export function takeTokenFromLink() {
  if (!location.hash.startsWith("#token=")) return null;
  const secret = new URLSearchParams(location.hash.slice(1)).get("token");
  history.replaceState(null, "", "#/");
  return secret;
}

/**
 * Calls back when another tab signs in or out.
 * @param {() => void} callback
 */
export function onTokenChange(callback) {
  addEventListener("storage", (event) => {
    if (event.key !== STORAGE_KEY) return;
    caller = null;
    callback();
  });
}

export function currentCaller() {
  return caller;
}

/** @param {import("./types.js").Caller} known */
export function setCaller(known) {
  caller = known;
}

export function isAdmin() {
  return caller?.role === "admin";
}

/**
 * Whether to offer what only a job's owner may do. The server decides; this only spares the user a refusal.
 * @param {string} user
 */
export function actsFor(user) {
  return isAdmin() || (caller?.role === "user" && caller.user === user);
}
