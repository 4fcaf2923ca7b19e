/** The dashboard as clusters are deployed: with TLS, behind a proxy, and with an agent of its own on the node. */

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { it } from "node:test";
import { SplitCluster, TlsCluster } from "./support/cluster.js";
import { act, cluster, follow, hide, page, press, see, seeState, suite, visit } from "./support/suite.js";
import { until } from "./support/until.js";

const PREFIX = "/tools/berth";

/** The page's faults include any request outside the cluster's URL. */
function wholeVisit() {
  it("shows every section, follows output as it comes, and cancels a job", async () => {
    for (const section of ["Queues", "Nodes", "Usage", "Schedules", "Jobs"]) {
      await page.getByRole("navigation", { name: "Sections" }).getByText(section).click();
      await page.getByRole("heading", { name: section, level: 1 }).waitFor();
    }
    const gate = join(cluster.folder, "gate");
    const command = `echo first; until [ -e ${gate} ]; do sleep 0.05; done; echo second; sleep 600`;
    await cluster.submit({ name: "talker", command, kill_grace: 0 });
    await hide(false);
    await follow("talker");
    await page.getByRole("log").filter({ hasText: "first" }).waitFor();
    writeFileSync(gate, "");
    await page.getByRole("log").filter({ hasText: "second" }).waitFor();
    await act("Cancel job");
    await seeState("cancelled");
    assert.ok(await page.locator(".brand img").evaluate((logo) => logo.naturalWidth));
  });
}

/** A short timeout could lose a healthy node on a busy machine, so it holds only while the agent is gone. */
async function restartWithNodeTimeout(timeout) {
  await cluster.servers[0].stop();
  cluster.flags = ["--node-timeout", timeout];
  await cluster.startServer(0);
}

function realAgent() {
  let job;
  const task = () => cluster.call("GET", `tasks/${job.id}.0`);
  const untilTaskIs = (state) => until(async () => (await task()).state === state).then(() => hide(false));

  it("drains a node, whose task is stopped at the deadline and comes back with the node", async () => {
    job = await cluster.submit({ name: "sleeper", command: "sleep 600", kill_grace: 0 });
    await visit("nodes/local");
    await untilTaskIs("running");
    await act("Drain");
    await seeState("draining");
    await page.getByRole("row", { name: /sleeper.*running/ }).waitFor();
    await press("Drain");
    await page.getByLabel("Deadline").fill("1ms");
    await page.keyboard.press("Enter");
    await untilTaskIs("pending");
    await seeState("drained");
    assert.equal((await task()).reason, "drained");
    await act("Uncordon");
    await untilTaskIs("running");
    await seeState("ready");
  });

  it("shows a node as lost once its agent is killed, and a cordon on it", async () => {
    await cluster.agent.kill();
    await restartWithNodeTimeout("100ms");
    await untilTaskIs("pending");
    await seeState("lost");
    await see("Nothing runs here");
    assert.equal((await task()).reason, "lost");
    await act("Cordon");
    await seeState("cordoned");
    assert.deepEqual(await page.locator("main button").allTextContents(), ["Uncordon", "Drain"]);
    await visit("nodes");
    await page.getByRole("row", { name: /local lost cordoned/ }).waitFor();
  });

  it("keeps showing a resource whose last node is lost", async () => {
    await visit("");
    await page.locator(".tile", { hasText: /Memory\s*8 GiB lost/ }).waitFor();
    for (const address of ["queues", "nodes", "usage"]) {
      await visit(`${address}?resource=memory`);
      await page.locator(".choices [aria-current]", { hasText: "Memory" }).waitFor();
    }
  });

  it("shows the node as cordoned when its agent is back", async () => {
    await restartWithNodeTimeout("1h");
    cluster.startAgent();
    await until(async () => (await cluster.call("GET", "nodes/local")).state !== "lost");
    await visit("nodes/local");
    await seeState("cordoned");
    assert.equal(await page.locator(".page-head .badge").count(), 1);
  });
}

suite("with TLS", new TlsCluster(), wholeVisit);
suite("behind a proxy with a prefix", new SplitCluster({ prefix: PREFIX }), wholeVisit, realAgent);
