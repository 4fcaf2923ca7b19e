/** What a new cluster shows in place of its lists. */

import { el } from "../dom.js";
import { empty } from "./blocks.js";

export function noJobs() {
  return empty("No jobs yet", "Run one with ", el("code", {}, "berth run -- echo hello"));
}

export function noNodes() {
  const server = new URL(".", location.href).href.replace(/\/$/, "");
  return empty(
    "No nodes yet",
    "On each machine, start ",
    el("code", {}, `berth agent --server ${server} --token-file FILE`),
  );
}
