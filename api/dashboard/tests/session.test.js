/** Signing in and out, and what the page does while its server is away. */

import assert from "node:assert/strict";
import { it } from "node:test";
import { DevCluster } from "./support/cluster.js";
import { ADMIN_TOKEN } from "./support/program.js";
import { cluster, hide, page, press, see, signIn, suite, visit } from "./support/suite.js";

function signingIn() {
  it("asks for a token, and says when it is wrong", async () => {
    await visit("queues");
    await press("Sign out");
    await page.getByLabel("Token").fill("not-a-token-of-this-cluster");
    await page.keyboard.press("Enter");
    await page.getByRole("alert").filter({ hasText: /token/ }).waitFor();
    await page.getByLabel("Token").fill(` ${ADMIN_TOKEN} `);
    await page.keyboard.press("Enter");
    await page.getByRole("heading", { name: "Queues" }).waitFor();
    await press("Sign out");
    await page.getByLabel("Token").waitFor();
    assert.equal(await page.evaluate(() => localStorage.length), 0);
  });

  it("signs in by the link of berth dev, and leaves its token in no address or log", async () => {
    await page.goto("about:blank");
    await page.goto(cluster.link);
    await see("No jobs yet");
    await see("0 of 8 GiB");
    assert.equal(page.url(), `${cluster.url}/#/`);
    assert.ok(!cluster.program.log.includes(cluster.link.split("=")[1]));
    assert.ok(!cluster.program.output.includes(ADMIN_TOKEN));
  });
}

function badTokens() {
  it("stays signed in when a link has expired", async () => {
    for (const start of ["about:blank", `${cluster.url}/#/queues`]) {
      await page.goto(start);
      await page.goto(`${cluster.url}/#token=the-token-of-an-earlier-run`);
      await see(/That link did not sign you in.*still signed in/);
      await see("Newest jobs");
      assert.equal(page.url(), `${cluster.url}/#/`);
    }
  });

  it("says that a node's token is not for people, in a link and in the form", async () => {
    const token = await cluster.tokenFor("n1", "node");
    await press("Sign out");
    await page.goto(`${cluster.url}/#token=${token}`);
    await see("That link did not sign you in. That token is for a node or a task");
    await page.getByLabel("Token").fill(token);
    await page.keyboard.press("Enter");
    await see(/^That token is for a node or a task/);
    assert.equal(await page.evaluate(() => localStorage.length), 0);
  });
}

function outages() {
  it("stops looking live when the server freezes, long before it gives up on the answer", async () => {
    await signIn(ADMIN_TOKEN);
    cluster.program.process.kill("SIGSTOP");
    await hide(false);
    await see("The server is slow to answer");
    assert.equal(await page.locator(".pulse").textContent(), "Stale");
    cluster.program.process.kill("SIGCONT");
    await page.locator(".pulse", { hasText: "Live" }).waitFor();
  });

  it("keeps what it had while the server is away, and asks again for a token that has ended", async () => {
    await signIn(cluster.link.split("=")[1]);
    await cluster.stop();
    await see("This is the cluster as it was at");
    await see("Newest jobs");
    await cluster.start();
    await see("does not accept your token any more: the token is wrong, or was revoked");
    await page.goto(cluster.link);
    await page.getByRole("status").filter({ hasText: "Live" }).waitFor();
  });
}

function clocks() {
  it("counts ages by the server's clock, however wrong the browser's is", async () => {
    const { id } = await cluster.submit({ command: "true", start_at: "+5h30m30s" });
    for (const days of [-3, 400]) {
      await page.clock.setSystemTime(Date.now() + days * 86400000);
      await visit("");
      await page.getByRole("cell", { name: /^(just now|\d+s ago|\dm.* ago)$/ }).waitFor();
      await visit(`jobs/${id}`);
      await see(/^in 5h \d\dm$/);
    }
  });
}

suite("a session", new DevCluster("--log-level", "debug"), signingIn, badTokens, outages, clocks);
