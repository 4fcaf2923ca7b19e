/** Usage over time. */

import assert from "node:assert/strict";
import { it } from "node:test";
import { DevCluster } from "./support/cluster.js";
import { cluster, follow, page, rows, see, seeRows, suite, visit } from "./support/suite.js";
import { until } from "./support/until.js";

const names = () => rows().getByRole("link").allTextContents();

function reports() {
  it("says so when nothing was held", async () => {
    await visit("usage");
    await see("None was held in the last 30 days");
  });

  it("ranks queues and users, with what they hold and their past use", async () => {
    await cluster.addNode("big", { cpu: 1000, fpga: 2 });
    await cluster.call("PATCH", "queues/root", { history: "1s" });
    await cluster.call("PUT", "queues/lab", {});
    const jobs = ["a", "b", "c", "d", "e", "f", "g", "h"].map((user, index) => ({
      command: "true",
      user,
      queue: index % 2 ? "lab" : "default",
      resources: { cpu: 256 >> index, ...(user === "h" && { fpga: 2 }) },
      constraints: [{ label: "host", in: ["big"] }],
    }));
    await cluster.call("POST", "jobs", jobs);
    await until(async () => (await cluster.call("GET", "queues/lab")).past_use.cpu > 0);
    await follow("7 days");
    await seeRows(2);
    const [name, , , held, past] = await rows().last().getByRole("cell").allTextContents();
    assert.deepEqual([name, held], ["lab", "170"]);
    assert.ok(Number(past) > 0, past);
    await follow("by user");
    await seeRows(8);
    assert.deepEqual(await names(), ["a", "b", "c", "d", "e", "f", "g", "h"]);
  });

  it("draws a column for each day, with the six largest apart", async () => {
    const labels = await page.locator(".columns > *").evaluateAll((days) => days.map((day) => day.ariaLabel));
    assert.equal(labels.length, 7);
    assert.match(labels[0], /: 0 core-hours$/);
    assert.match(labels.join("\n"), /core-hours\na: .*\nb: .*\nc: .*\nd: .*\ne: .*\nf: .*\nall others: /);
  });

  it("goes from a user to their queues and on to a queue's users, in any resource", async () => {
    await follow("b");
    await see("Usage of b");
    assert.deepEqual(await names(), ["lab"]);
    await follow("lab");
    await see("Usage in lab");
    assert.deepEqual(await names(), ["b", "d", "f", "h"]);
    await follow("fpga");
    await see("fpga-hours");
    assert.deepEqual(await names(), ["h"]);
  });
}

suite("usage", new DevCluster(), reports);
