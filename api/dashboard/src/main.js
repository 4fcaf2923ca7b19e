/** Shows the view that the address names, keeps it fresh, and says so when it cannot. */

import { currentPath } from "./address.js";
import { ApiError, call } from "./api.js";
import { el } from "./dom.js";
import { listenForKeys } from "./keys.js";
import { keepFresh, refreshNow } from "./live.js";
import { empty } from "./parts/blocks.js";
import { currentCaller, onTokenChange, setCaller, setToken, takeTokenFromLink, token } from "./session.js";
import { createShell } from "./shell.js";
import { jobView } from "./views/job.js";
import { jobsView } from "./views/jobs.js";
import { nodeView } from "./views/node.js";
import { nodesView } from "./views/nodes.js";
import { overviewView } from "./views/overview.js";
import { queuesView } from "./views/queues.js";
import { scheduleView } from "./views/schedule.js";
import { schedulesView } from "./views/schedules.js";
import { signIn, signInPage } from "./views/sign_in.js";
import { usageView } from "./views/usage.js";

/** @typedef {import("./types.js").View} View */

/** @type {[RegExp, (name: string) => View][]} */
const ROUTES = [
  [/^$/, overviewView],
  [/^queues$/, queuesView],
  [/^jobs$/, jobsView],
  [/^jobs\/([^/]+)$/, jobView],
  [/^nodes$/, nodesView],
  [/^nodes\/([^/]+)$/, nodeView],
  [/^usage$/, usageView],
  [/^schedules$/, schedulesView],
  [/^schedules\/([^/]+)$/, scheduleView],
];

/** A frozen server keeps its connections open, so only time tells it from one that works. */
const PATIENCE_MS = 3000;

const shell = createShell(() => signOut());
/** @type {{path: string, view: View} | null} */
let shown = null;

/**
 * @param {string} path
 * @returns {View}
 */
function viewAt(path) {
  // Names hold no percent sign, so one that is not an escape of ASCII names nothing.
  const decoded = /%(?![0-7][\da-f])/i.test(path) ? path : decodeURIComponent(path);
  for (const [pattern, create] of ROUTES) {
    const match = pattern.exec(decoded);
    if (match) return create(match[1]);
  }
  const element = empty("No such page", el("a", { href: "#/" }, "Go to the overview"));
  return { element, refresh: async () => {} };
}

function leave() {
  document.querySelector("dialog")?.close();
  shown?.view.close?.();
  shown = null;
  keepFresh(null);
}

/** @param {string} [cause] */
function askForToken(cause) {
  leave();
  const page = signInPage(cause, navigate);
  document.title = "Sign in · Berth";
  document.body.replaceChildren(page);
  page.querySelector("input")?.focus();
}

/** @param {string} [cause] */
function signOut(cause) {
  setToken(null);
  askForToken(cause);
}

/**
 * @param {View} view
 * @param {AbortSignal} signal
 */
async function refresh(view, signal) {
  const secret = token();
  const timer = setTimeout(() => shell.sayStale("The server is slow to answer."), PATIENCE_MS);
  try {
    if (!currentCaller()) setCaller(await call("whoami", { signal }));
    await view.refresh(signal);
    shell.sayFresh();
  } catch (error) {
    // Another tab may have signed in meanwhile.
    if (signal.aborted || secret !== token()) return;
    if (!(error instanceof ApiError)) throw error;
    if (error.status === 401) signOut(`The server does not accept your token any more: ${error.message}.`);
    else if (error.isPassing) shell.sayStale(`${error.message} Trying again.`);
    else shell.sayRefused(error);
  } finally {
    clearTimeout(timer);
  }
}

/** @param {string} [news] What to tell the user, above the view or the sign-in. */
function showAddress(news) {
  const path = currentPath();
  if (!token()) {
    askForToken(news);
  } else if (shown?.path === path) {
    refreshNow();
  } else {
    leave();
    const view = viewAt(path);
    shown = { path, view };
    shell.show(path, view.element, news && `${news} You are still signed in as before.`);
    keepFresh((signal) => refresh(view, signal));
  }
}

async function navigate() {
  const secret = takeTokenFromLink();
  if (token() || !secret) showAddress();
  if (!secret) return;
  const refusal = await signIn(secret);
  leave();
  showAddress(refusal ? `That link did not sign you in. ${refusal}` : undefined);
}

addEventListener("hashchange", navigate);
onTokenChange(navigate);
listenForKeys();
navigate();
