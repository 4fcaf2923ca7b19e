/** What surrounds every view: the navigation, who is signed in, and whether what is shown is current. */

import { el, patch } from "./dom.js";
import { empty } from "./parts/blocks.js";
import { currentCaller } from "./session.js";

export const SECTIONS = [
  { title: "Overview", path: "", key: "o" },
  { title: "Queues", path: "queues", key: "q" },
  { title: "Jobs", path: "jobs", key: "j" },
  { title: "Nodes", path: "nodes", key: "n" },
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
  const main = el("main", { tabindex: -1 }, notice, content);
  const skip = el("button", { class: "skip", onclick: () => main.focus() }, "Skip to content");
  const leave = el("button", { class: "quiet", onclick: signOut }, "Sign out");
  const header = el(
    "header",
    { class: "top" },
    skip,
    brand(),
    nav,
    el("div", { class: "account" }, pulse, user, leave),
  );
  /** @type {Date | null} */
  let freshAt = null;

  /**
   * @param {"Loading" | "Live" | "Stale" | "Refused"} state
   * @param {HTMLElement} [message]
   */
  function say(state, message) {
    document.body.dataset.state = state.toLowerCase();
    content.hidden = state === "Refused" || !freshAt;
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
     */
    show(path, element) {
      freshAt = null;
      patch(nav, sectionLinks(path.split("/")[0]));
      content.replaceChildren(element);
      say("Loading");
      if (main.isConnected) main.focus({ preventScroll: true });
      else document.body.replaceChildren(header, main);
      scrollTo(0, 0);
    },

    sayFresh() {
      freshAt = new Date();
      say("Live");
    },

    /** @param {Error} error */
    sayStale(error) {
      const age = freshAt
        ? `This is the cluster as it was at ${freshAt.toLocaleTimeString()}.`
        : "Nothing to show yet.";
      say("Stale", el("p", { class: "notice" }, el("strong", {}, error.message), ` ${age} Trying again.`));
    },

    /** @param {import("./api.js").ApiError} error */
    sayRefused(error) {
      const title = { 403: "Not allowed", 404: "Not found" }[error.status] ?? "The server refused this";
      say("Refused", empty(title, error.message, el("br"), el("a", { href: "#/" }, "Go to the overview")));
    },
  };
}
