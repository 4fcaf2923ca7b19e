/** The tree of queues. */

import assert from "node:assert/strict";
import { it } from "node:test";
import { DevCluster } from "./support/cluster.js";
import { PHONE, cluster, hide, page, rows, see, suite, visit } from "./support/suite.js";

function tree() {
  it("draws the queues as a tree, each against its bounds", async () => {
    const queues = { eng: { min: { cpu: 1 }, max: { cpu: "75%" } }, "eng-ops": {}, "eng.ml": {} };
    for (const [path, settings] of Object.entries(queues)) await cluster.call("PUT", `queues/${path}`, settings);
    await cluster.submit({ command: "sleep 600", queue: "eng.ml", resources: { cpu: 2 }, kill_grace: 0 });
    await visit("queues");
    const bar = page.getByRole("img", { name: /^Used 2, Demand 2, Guaranteed 1, Fair share .*, Maximum 3$/ });
    const [whole, used] = [await bar.boundingBox(), await bar.locator(".used").boundingBox()];
    assert.equal(Math.round((100 * used.width) / whole.width), 50);
    assert.deepEqual(await rows().getByRole("link").allTextContents(), ["root", "default", "eng", "ml", "eng-ops"]);
  });

  it("marks a queue that borrows, and one that waits below its guarantee", async () => {
    await cluster.call("PUT", "queues/idle", { min: { cpu: 1 } });
    await cluster.call("PUT", "queues/owed", { min: { cpu: 2 }, weight: 0.0001 });
    await cluster.submit({ command: "true", queue: "owed", resources: { cpu: 3 } });
    await hide(false);
    await page.getByRole("row", { name: /^owed below its guarantee of CPU/ }).waitFor();
    await page.getByRole("row", { name: /^eng borrowing CPU/ }).waitFor();
    assert.equal(await rows().locator(".badge").count(), 2);
  });

  it("has every figure on a phone, and bars as wide as the page", async () => {
    const desk = page.viewportSize();
    await page.setViewportSize(PHONE);
    assert.equal(await rows().first().locator(".number:visible").count(), 7);
    assert.ok((await page.locator(".shares").first().boundingBox()).width > 0.75 * PHONE.width);
    await page.setViewportSize(desk);
  });

  it("rounds nothing to none or to all", async () => {
    await see("weight 0.0001");
    await cluster.addNode("wide", { cpu: 256, fpga: 1000 });
    await cluster.call("POST", "jobs", { command: "true", resources: { cpu: 255, fpga: 1 } });
    await visit("nodes/wide");
    await page.locator(".tile", { hasText: ">99%255 of 256" }).waitFor();
    await page.locator(".tile", { hasText: "<1%1 of 1,000" }).waitFor();
  });
}

suite("queues", new DevCluster(), tree);
