/** A followed log and an open terminal, while the parts between them and their task come and go. */

import assert from "node:assert/strict";
import { it } from "node:test";
import { SplitCluster } from "./support/cluster.js";
import { enter, gate, log, numbers, openTerminal, seeInLog, seeInTerminal, start } from "./support/job.js";
import { cluster, hide, page, see, suite } from "./support/suite.js";
import { until } from "./support/until.js";

const FIRST_LINES = 2000;
const SCROLL_PX = 1234;
let steps;
let lineCount = FIRST_LINES;

/** Lets the task print one more line. */
function step() {
  steps.shift().open();
  lineCount++;
}

async function seeNothingLost() {
  await seeInLog(String(lineCount));
  assert.equal(await log().textContent(), numbers(lineCount));
  const place = await log().evaluate((box) => [box.scrollTop, box.firstChild === window.firstLine]);
  assert.deepEqual(place, [SCROLL_PX, true]);
}

function outages() {
  it("keeps a log and its place while its tab is hidden", async () => {
    steps = [gate(), gate(), gate(), gate()];
    const rest = steps.map(({ wait }, index) => `${wait}; echo ${FIRST_LINES + index + 1}`);
    await start({ command: `seq ${FIRST_LINES}; ${rest.join("; ")}; sleep 600` });
    await seeInLog(String(FIRST_LINES));
    await log().evaluate((box, top) => ([box.scrollTop, window.firstLine] = [top, box.firstChild]), SCROLL_PX);
    await Promise.all([page.waitForEvent("requestfailed", (request) => request.url().includes("/logs")), hide(true)]);
    step();
    await hide(false);
    await seeNothingLost();
  });

  it("goes on with a log and a shell through a failover", async () => {
    await openTerminal();
    await enter("kept=still; echo be''fore");
    await seeInTerminal("before");
    // The proxy sends everything to the first server, which started alone and so leads.
    await cluster.servers[0].kill();
    step();
    await enter("echo $kept-here");
    await seeNothingLost();
    await seeInTerminal("still-here");
  });

  it("goes on with both once the last server is back", async () => {
    await cluster.servers[1].stop();
    await see("This is the cluster as it was at");
    await see("The connection broke");
    await seeNothingLost();
    step();
    await enter("echo $kept-typed");
    await cluster.startServer(1);
    await seeNothingLost();
    await seeInTerminal("still-typed");
  });

  it("says that the agent is away, keeps the log meanwhile, and goes on", async () => {
    await cluster.agent.stop();
    await page.locator(".trouble", { hasText: /The output (broke off|cannot be read)/ }).waitFor();
    await seeNothingLost();
    step();
    cluster.startAgent();
    await seeNothingLost();
    await see("Following the output");
    await until(async () => (await page.locator(".trouble").count()) === 0);
  });
}

suite("outages", new SplitCluster({ replicas: 2, prefix: "/berth", flags: ["--node-timeout", "1h"] }), outages);
