/** What surrounds every view: the navigation, who is signed in, and whether what is shown is current. */

import { el, patch } from "./dom.js";
import { keepingFocus } from "./focus.js";
import { empty } from "./parts/blocks.js";
import { currentCaller } from "./session.js";

export const SECTIONS = [
  { title: "Overview", path: "", key: "o" },
  { title: "Queues", path: "queues", key: "q" },
  { title: "Jobs", path: "jobs", key: "j" },
  { title: "Nodes", path: "nodes", key: "n" },
  { title: "Usage", path: "usage", key: "u" },
  { title: "Schedules", path: "schedules", key: "s" },
];

export function brand() {
  return el("a", { class: "brand", href: "#/" }, el("img", { src: "dashboard/logo.svg", alt: "" }), "Berth");
}

/** @param {string} current */
function sectionLinks(current) {
  return SECTIONS.map(({ title, path, key }) =>
    el("a", { href: `#/${path}`, "aria-current": path === current && "page", title: `g, then ${key}` }, title),
  );
}

/** @param {() => void} signOut */
export function createShell(signOut) {
  const nav = el("nav", { "aria-label": "Sections" });
  const pulse = el("span", { class: "pulse", role: "status" });
  const user = el("span", { class: "user" });
  const notice = el("div", { role: "alert" });
  const content = el("div", { class: "content" });
  const news = el("div", { role: "alert" });
  const main = el("main", { tabindex: -1 }, news, notice, content);
  const skip = el("button", { class: "skip", onclick: () => main.focus() }, "Skip to content");
  const leave = el("button", { class: "quiet", onclick: signOut }, "Sign out");
  const account = el("div", { class: "account" }, pulse, user, leave);
  const header = el("header", { class: "top" }, skip, brand(), nav, account);
  /** @type {Date | null} */
  let freshAt = null;

  /**
   * @param {"Loading" | "Live" | "Stale" | "Refused"} state
   * @param {HTMLElement} [message]
   */
  function say(state, message) {
    document.body.dataset.state = state.toLowerCase();
    keepingFocus(content, () => (content.hidden = state === "Refused" || !freshAt));
    const heading = content.hidden ? state : (content.querySelector("h1")?.textContent ?? "Not found");
    document.title = `${heading} · Berth`;
    patch(pulse, state);
    patch(user, currentCaller()?.user);
    patch(notice, message);
  }

  return {
    /**
     * @param {string} path
     * @param {HTMLElement} element
     * @param {string} [message] Stays above this view.
     */
    show(path, element, message) {
      const isFirst = !document.querySelector("main");
      freshAt = null;
      patch(nav, sectionLinks(path.split("/")[0]));
      content.replaceChildren(element);
      say("Loading");
      patch(news, message && el("p", { class: "notice" }, message));
      if (!main.isConnected) document.body.replaceChildren(header, main);
      if (!isFirst) main.focus({ preventScroll: true });
      scrollTo(0, 0);
    },

    sayFresh() {
      freshAt = new Date();
      say("Live");
    },

    /** @param {string} cause */
    sayStale(cause) {
      const age = freshAt
        ? `This is the cluster as it was at ${freshAt.toLocaleTimeString()}.`
        : "Nothing to show yet.";
      say("Stale", el("p", { class: "notice" }, el("strong", {}, cause), ` ${age}`));
    },

    /** @param {import("./api.js").ApiError} error */
    sayRefused(error) {
      const title = { 403: "Not allowed", 404: "Not found" }[error.status] ?? "The server refused this";
      say("Refused", empty(title, error.message, el("br"), el("a", { href: "#/" }, "Go to the overview")));
    },
  };
}
