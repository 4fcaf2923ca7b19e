/** Every job that is kept, newest first. The server filters and pages. */

import { addressOf, currentQuery } from "../address.js";
import { listPage } from "../api.js";
import { el, patch } from "../dom.js";
import { empty, pageHead } from "../parts/blocks.js";
import { stateChoices, textFilters } from "../parts/filters.js";
import { noJobs } from "../parts/first_steps.js";
import { jobTable } from "../parts/job_table.js";
import { currentCursor, pager } from "../parts/table.js";

/** @import {Job, Page, View} from "../types.js" */

const PAGE_SIZE = 50;
const STATES = ["pending", "held", "running", "succeeded", "failed", "cancelled"];

/**
 * Spaces or commas part them, outside of quotes: `team=ml note="two words"`.
 * @param {string} text
 */
function labelsIn(text) {
  const labels = (text.match(/(?:"[^"]*"?|[^\s,"])+/g) ?? []).map((label) => label.replaceAll('"', ""));
  // One that lacks its name is still being typed.
  return labels.filter((label) => /^[^=]/.test(label));
}

/** @returns {View} */
export function jobsView() {
  const filters = textFilters({
    search: "Search by name, user, id or number",
    queue: "Queue",
    user: "User",
    label: "Labels: a=1 b=2",
  });
  const states = el("div");
  const list = el("section", { class: "card" });
  const toolbar = el("div", { class: "toolbar job-filters", role: "search" }, filters.inputs, states);

  /** @param {AbortSignal} signal */
  async function refresh(signal) {
    filters.follow();
    patch(states, stateChoices(STATES));
    const { search, queue, user, label, state } = currentQuery();
    const standing = state === "held" ? { held: "true" } : { state };
    const query = { search, queue, user, label: labelsIn(label ?? ""), ...standing, after: currentCursor() };
    /** @type {Page<Job>} */
    const jobs = await listPage("jobs", PAGE_SIZE, { query, signal });
    const none = Object.values(query).flat().some(Boolean)
      ? empty("No job matches", el("a", { href: addressOf("jobs") }, "Clear the filters"))
      : noJobs();
    patch(list, jobs.items.length ? jobTable(jobs.items) : none, pager(jobs.next));
  }

  return { element: el("div", { class: "stack" }, pageHead("Jobs", "Newest first"), toolbar, list), refresh };
}
