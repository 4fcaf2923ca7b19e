/** The list of schedules, and a schedule's page. */

import assert from "node:assert/strict";
import { it } from "node:test";
import { DevCluster } from "./support/cluster.js";
import { MARKUP, act, cluster, follow, hide, page, see, signIn, suite, visit } from "./support/suite.js";

/** A real run takes up to a minute to come, so this puts one into the server's answer. */
async function pretendRun(changes) {
  await page.route("**/v1/schedules/leap", async (route) => {
    await route.fulfill({ json: { ...(await cluster.call("GET", "schedules/leap")), ...changes } });
  });
  await hide(false);
}

function schedules() {
  it("lists schedules, and shows what one submits and when", async () => {
    await visit("schedules");
    await see("No schedules");
    const schedule = { cron: "30 2 29 2 *", time_zone: "Asia/Tokyo", job: { name: MARKUP, command: "true" } };
    const { next_runs: times } = await cluster.call("PUT", "schedules/leap", schedule);
    await hide(false);
    await page.getByRole("row", { name: /leap 30 2 29 2 \* Asia\/Tokyo admin skip none yet in \d/ }).waitFor();
    await follow("leap");
    await see(JSON.stringify(MARKUP));
    const shown = await page.locator("dd div time").evaluateAll((all) => all.map((time) => time.dateTime));
    assert.deepEqual(shown, times);
  });

  it("shows the jobs of its last run, and why a run failed", async () => {
    const { id, submitted_at: at } = await cluster.submit({ name: "report", command: "true", held: true });
    await pretendRun({ last_jobs: [id], last_run: { at, outcome: "failed", error: "the queue is closed" } });
    await page.getByRole("row", { name: /report/ }).waitFor();
    await see("the queue is closed");
    await page.unrouteAll({ behavior: "ignoreErrors" });
  });

  it("lets only its user and admins delete it", async () => {
    await signIn(await cluster.tokenFor("ann", "user"));
    await visit("schedules/leap");
    await see("What it submits");
    assert.equal(await page.locator("main button").count(), 0);
    await signIn(await cluster.tokenFor("root", "admin"));
    await visit("schedules/leap");
    await act("Delete");
    await see("No schedules");
  });
}

suite("schedules", new DevCluster(), schedules);
