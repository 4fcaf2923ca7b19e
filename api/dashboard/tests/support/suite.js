/**
 * What a file of tests starts from, and the things that a user does. The tests of one suite share a cluster and a page,
 * and run in the order written.
 */

import assert from "node:assert/strict";
import { after, afterEach, before, describe } from "node:test";
import { launchBrowser, openPage } from "./browser.js";
import { ADMIN_TOKEN } from "./program.js";

export const MARKUP = `<img src=x onerror="document.title='run'"><b>&amp;</b>`;
export const PHONE = { width: 360, height: 740 };

/** Those of the suite that is running. */
export let cluster, page;

/** The page starts signed in as the admin. Each group is a function that declares tests. */
export function suite(name, itsCluster, ...groups) {
  describe(name, { timeout: 300000 }, () => {
    let browser;
    before(async () => {
      cluster = itsCluster;
      [browser] = await Promise.all([launchBrowser(), cluster.start()]);
      page = await openPage(browser, cluster.url, { ignoreHTTPSErrors: true });
      await signIn(ADMIN_TOKEN);
    });
    afterEach(() => assert.deepEqual(page.faults.splice(0), []));
    after(() => Promise.all([browser?.close(), cluster.remove()]));
    for (const group of groups) group();
  });
}

/** Resolves once the page has taken the address in, so that nothing of an earlier view can be mistaken for the new. */
export function visit(address) {
  return page.evaluate(async (hash) => {
    const earlier = location.href;
    location.hash = hash;
    if (location.href !== earlier) await new Promise((resolve) => addEventListener("hashchange", resolve));
  }, `#/${address}`);
}

export const see = (text) => page.getByText(text).filter({ visible: true }).first().waitFor();
export const rows = () => page.locator("tbody tr");
export const press = (name, within = page) => within.getByRole("button", { name, exact: true }).click();
export const follow = (name) => page.getByRole("link", { name, exact: true }).click();

/** A refresh may show the new state before the dialog that asked for it has its answer. */
export async function seeState(state) {
  await page.locator(".page-head .badge", { hasText: state }).waitFor();
  await page.getByRole("dialog").waitFor({ state: "hidden" });
}

export function seeRows(count) {
  return page.waitForFunction((wanted) => document.querySelectorAll("tbody tr").length === wanted, count);
}

/** Leaves the page at the overview. */
export async function signIn(token) {
  // Otherwise the earlier session would show the overview while the token is tried.
  if (page.url() !== "about:blank") await page.evaluate(() => localStorage.clear());
  await page.goto("about:blank");
  await page.goto(`${cluster.url}/#token=${token}`);
  await see("Newest jobs");
}

/** Presses a button, and says yes to its question. */
export async function act(verb) {
  await press(verb);
  await press(verb, page.getByRole("dialog"));
}

/** Makes the page believe that its tab is hidden, or seen again, which also refreshes it at once. */
export function hide(isHidden) {
  return page.evaluate((value) => {
    Object.defineProperty(document, "hidden", { value, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
  }, isHidden);
}
