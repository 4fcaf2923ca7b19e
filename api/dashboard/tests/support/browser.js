/** The system's Chromium, found on PATH or named by CHROMIUM. */

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { WAIT_MS } from "./until.js";

export function launchBrowser() {
  const candidates = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = process.env.CHROMIUM ?? candidates.find((path) => existsSync(path));
  assert.ok(executablePath, "there is no chromium on PATH; install it, or name one in CHROMIUM");
  const args = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
  ];
  return chromium.launch({ executablePath, args });
}

/** A page whose `faults` gathers uncaught errors, breaches of the content security policy, and requests to elsewhere. */
export async function openPage(browser, origin, options) {
  const page = await browser.newPage(options);
  page.setDefaultTimeout(WAIT_MS);
  page.faults = [];
  page.on("pageerror", (error) => page.faults.push(error.stack));
  page.on("request", (request) => request.url().startsWith(`${origin}/`) || page.faults.push(request.url()));
  page.on("console", (message) => {
    // The browser logs every 4xx and failed connection, which tests bring about on purpose.
    if (message.type() === "error" && !/^(Failed to load|WebSocket connection to .* failed)/.test(message.text()))
      page.faults.push(message.text());
  });
  return page;
}
