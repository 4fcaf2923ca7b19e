/** What the tests of a job's page share. */

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { cluster, page, press, see, visit } from "./suite.js";

let gates = 0;

/** A task that runs `wait` stays there until the test calls `open`. */
export function gate() {
  const file = join(cluster.folder, `gate-${gates++}`);
  return { wait: `until [ -e ${file} ]; do sleep 0.1; done`, open: () => writeFileSync(file, "") };
}

export const ended = (id) => cluster.call("GET", `jobs/${id}?wait=60s`);
export const log = () => page.getByRole("log");
export const seeInLog = (text) => log().filter({ hasText: text }).waitFor();
export const numbers = (count) => Array.from({ length: count }, (_, index) => `${index + 1}\n`).join("");

/** Submits a job, and opens its page. */
export async function start(job) {
  const { id } = await cluster.submit({ kill_grace: 0, ...job });
  await visit(`jobs/${id}`);
  await see(id);
  return id;
}

/** Opens the page of a job once it has ended, and resolves with the output that is shown. */
export async function shownOf(command) {
  const { id } = await cluster.submit({ command });
  await ended(id);
  await visit(`jobs/${id}`);
  await see(id);
  await see("End of the output");
  return log().textContent();
}

export const seeInTerminal = (text) => page.locator(".xterm-rows").filter({ hasText: text }).waitFor();

export async function openTerminal() {
  await press("Open a terminal");
  await see("Connected.");
}

export async function enter(command) {
  await page.keyboard.insertText(command);
  await page.keyboard.press("Enter");
}
