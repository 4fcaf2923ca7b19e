/** Shortcuts: `/` goes to the search box, and `g` then a section's letter goes to that section. */

import { SECTIONS } from "./shell.js";

export function listenForKeys() {
  let previous = "";
  addEventListener("keydown", (event) => {
    const isTyping = event.target instanceof Element && event.target.closest("input, textarea, select, dialog");
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
    const section = previous === "g" && SECTIONS.find(({ key }) => key === event.key);
    const search = event.key === "/" && document.querySelector("input[type=search]");
    previous = event.key;
    if (section) location.hash = `#/${section.path}`;
    if (search instanceof HTMLElement) {
      event.preventDefault();
      search.focus();
    }
  });
}
