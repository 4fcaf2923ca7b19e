/** The map of nodes, and a node's page. */

import assert from "node:assert/strict";
import { it } from "node:test";
import { DevCluster } from "./support/cluster.js";
import {
  MARKUP,
  act,
  cluster,
  follow,
  page,
  press,
  rows,
  see,
  seeRows,
  seeState,
  suite,
  visit,
} from "./support/suite.js";
import { until } from "./support/until.js";

function nodePages() {
  it("shows a node's tasks, GPUs and reservations", async () => {
    const constraints = [{ label: "host", in: ["gpu-1"] }];
    await cluster.addNode("gpu-1", { cpu: 8, gpu: 2 });
    await cluster.call("PATCH", "nodes/gpu-1", { disabled_gpus: [0], note: MARKUP });
    await cluster.call("PATCH", "queues/default", { reserve_after: 0 });
    await cluster.submit({ name: "half", command: "true", resources: { gpu: 0.5 }, constraints });
    const { id } = await cluster.submit({ command: "true", resources: { cpu: 8 }, constraints });
    await visit("nodes/gpu-1");
    await page
      .getByRole("listitem")
      .filter({ hasText: /GPU 1.*50%.*half/ })
      .waitFor();
    await page
      .getByRole("listitem")
      .filter({ hasText: /GPU 0.*disabled/ })
      .waitFor();
    await page
      .locator(".timeline li", { hasText: /8 CPU.*no known start/ })
      .locator(`[href$="${id}"]`)
      .waitFor();
    await see(MARKUP);
  });

  it("shows that a node rests, and counts no disabled GPU", async () => {
    await cluster.addNode("tired", { cpu: 3, gpu: 4 });
    await cluster.call("PATCH", "nodes/tired", { disabled_gpus: [1] });
    // A real rest is over in seconds, perhaps before the page has asked. So this puts one into the server's answer.
    await page.route(/v1\/nodes\?/, async (route) => {
      const json = await (await route.fetch()).json();
      json.items.find(({ name }) => name === "tired").resting_until = "2100-01-01T00:00:00.000Z";
      await route.fulfill({ json });
    });
    await visit("nodes");
    await page.getByRole("row", { name: /tired resting/i }).waitFor();
    await page.unrouteAll({ behavior: "ignoreErrors" });
    await visit("nodes/tired");
    await page
      .getByText(/^0 of 3$/)
      .nth(1)
      .waitFor();
    await cluster.call("DELETE", "nodes/tired");
    await visit("nodes/gpu-1");
  });

  it("cordons and drains a node, keeps the deadline through a second drain, and shows a refusal where it was asked", async () => {
    await act("Cordon");
    await seeState("cordoned");
    await press("Drain");
    await page.getByLabel("Deadline").fill("1:30");
    await page.keyboard.press("Enter");
    await page.getByRole("dialog").getByRole("alert").filter({ hasText: "1:30" }).waitFor();
    await page.getByLabel("Deadline").fill("2h");
    await page.keyboard.press("Enter");
    await seeState("draining");
    await see("Drain deadline");
    const { drain_deadline_at: deadline } = await cluster.call("GET", "nodes/gpu-1");
    await act("Drain");
    await page.getByRole("dialog").waitFor({ state: "detached" });
    assert.equal((await cluster.call("GET", "nodes/gpu-1")).drain_deadline_at, deadline);
    await act("Uncordon");
    await seeState("ready");
  });
}

function busyNodes() {
  const on = (name) => [{ label: "host", in: [name] }];

  it("offers no way back once a request has been sent", async () => {
    const held = new Promise((resolve) => page.route("**/cordon", resolve, { times: 1 }));
    await act("Cordon");
    const route = await held;
    await page.keyboard.press("Escape");
    const buttons = page.getByRole("dialog").getByRole("button");
    assert.deepEqual(await buttons.allTextContents(), ["Cordon"]);
    await route.fetch();
    await route.abort();
    await see("It may have been done all the same");
    assert.deepEqual(await buttons.allTextContents(), ["Close", "Cordon"]);
    await press("Close");
    await seeState("cordoned");
  });

  it("shows on a timeline what is in a waiting job's way, and when it should start", async () => {
    await cluster.addNode("full", { cpu: 4 }, { rack: "r1" });
    const job = { command: "true", constraints: on("full"), kill_grace: 0 };
    await cluster.submit({ ...job, name: "long", time_limit: "2h30m", resources: { cpu: 2 } });
    await cluster.submit({ ...job, name: "short", time_limit: "1h30m", count: 2 });
    await cluster.submit({ ...job, name: "large", time_limit: "1h", resources: { cpu: 4 } });
    await visit("nodes/full");
    await see(/should start in 2h \d\dm/);
    const items = page.locator(".timeline").getByRole("listitem");
    const [short, long, large] = await items.allTextContents();
    assert.match(short, /^short.*2 tasks · 2 CPU.*ends within 1h/);
    assert.match(long, /^long.*ends within 2h/);
    assert.match(large, /^large.*Why it waits: .*room is being kept for it on full/);
    const [before, after] = [items.nth(1).locator(".expected"), items.nth(2).locator(".reserved")];
    const [{ x, width }, reserved] = [await before.boundingBox(), await after.boundingBox()];
    assert.ok(width > 100 && Math.abs(x + width - reserved.x) < 1);
  });

  it("finds nodes by a whole label, also from a node's page", async () => {
    await cluster.addNode("crowded", { cpu: 3 }, { rack: "r10" });
    await follow("rack=r1");
    await see("1 matching node");
    assert.deepEqual(await rows().getByRole("link").allTextContents(), ["full"]);
    await page.getByRole("searchbox").fill("rack=");
    await seeRows(2);
  });

  it("pages a node's thousands of tasks, and starts each page at its top", async () => {
    const job = { command: "true", count: 85, resources: { cpu: 0.001 }, constraints: on("crowded") };
    await cluster.call("POST", "jobs", Array(30).fill(job));
    await until(async () => (await cluster.call("GET", "nodes/crowded")).tasks === 2550);
    await visit("nodes/crowded");
    await see("2,550 tasks");
    await see(/^Other jobs850 tasks/);
    assert.ok((await page.locator("*").count()) < 1000);
    const first = await rows().first().textContent();
    await follow("Next");
    await see("Page 2");
    assert.equal(await rows().count(), 25);
    assert.notEqual(await rows().first().textContent(), first);
    assert.ok((await rows().first().boundingBox()).y >= 0);
  });
}

function map() {
  it("maps more than 10,000 nodes with few elements, and reaches any by key or pointer", async () => {
    await Promise.all(Array.from({ length: 10000 }, (_, index) => cluster.addNode(`n${index}`, { cpu: 1 })));
    await visit("nodes");
    await see("10,004 nodes");
    assert.ok((await page.locator("*").count()) < 1000);
    await page.locator("canvas").hover({ position: { x: 1, y: 1 } });
    await see(/^crowded · ready/);
    await page.locator("canvas").focus();
    for (const key of ["End", "ArrowLeft", "Enter"]) await page.keyboard.press(key);
    await page.getByRole("heading", { name: "n9998" }).waitFor();
  });
}

suite("nodes", new DevCluster(), nodePages, busyNodes, map);
