/** Rules that hold in every view. */

import assert from "node:assert/strict";
import { it } from "node:test";
import { DevCluster } from "./support/cluster.js";
import { ADMIN_TOKEN } from "./support/program.js";
import { faintTexts, focusFault } from "./support/rules.js";
import { PHONE, cluster, hide, page, see, suite, visit } from "./support/suite.js";

/** The address of each view, and its heading. */
const views = [];

/** Gives every view something to show, and names that are too long. */
async function populate() {
  const long = "w".repeat(200);
  const constraints = [{ label: "host", in: ["gpu-1"] }];
  await cluster.addNode("gpu-1", { cpu: 27, gpu: 2 }, { rack: long });
  await cluster.call("PATCH", "nodes/gpu-1", { disabled_gpus: [0] });
  await cluster.call("PATCH", "queues/default", { reserve_after: 0, min: { cpu: 1 } });
  await cluster.call("PUT", `schedules/${long}`, { cron: "@yearly", job: { command: long } });
  const failed = await cluster.submit({ command: "echo oh; false" });
  await cluster.call("GET", `jobs/${failed.id}?wait=60s`);
  await cluster.submit({ command: "true", count: 26, time_limit: "1h", user: long, constraints });
  const after = [{ job: failed.id, on: "end" }];
  const waiting = await cluster.submit({
    name: long,
    command: long,
    count: 2,
    resources: { cpu: 27 },
    constraints,
    after,
  });
  views.push(
    ["", "Overview"],
    ...["Queues", "Jobs", "Nodes", "Schedules"].map((title) => [title.toLowerCase(), title]),
    ["usage?by=user", "Usage"],
    [`jobs/${failed.id}`, "echo oh"],
    [`jobs/${waiting.id}`, long],
    ["nodes/gpu-1", "gpu-1"],
    [`schedules/${long}`, long],
  );
}

async function open([address, heading]) {
  await visit(address);
  await page.getByRole("heading", { name: heading, level: 1 }).waitFor();
}

/** Resolves once the view has been refreshed, and so redrawn. */
async function settle() {
  await page.evaluate(() => delete document.body.dataset.state);
  await hide(false);
  await page.locator("body[data-state=live]").waitFor({ state: "attached" });
}

function rules() {
  it("fits each view on a phone, and gives each text enough contrast, light and dark", async () => {
    await populate();
    const desk = page.viewportSize();
    for (const view of views) {
      await open(view);
      for (const colorScheme of ["dark", "light"]) {
        await page.emulateMedia({ colorScheme });
        assert.deepEqual(await page.evaluate(faintTexts), [], `${view[0]}, ${colorScheme}`);
      }
      await page.setViewportSize(PHONE);
      const overflows = (boxes) => boxes.filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.className);
      assert.deepEqual(await page.locator("html, .card, .table").evaluateAll(overflows), [], view[0]);
      await page.setViewportSize(desk);
    }
  });

  it("gives every badge that the styles know enough contrast, wherever one stands", async () => {
    await open(["jobs", "Jobs"]);
    await hide(true);
    await page.evaluate(() => {
      const selectors = [...document.styleSheets].flatMap((sheet) => [...sheet.cssRules].map((rule) => rule.cssText));
      const tones = [...selectors.join().matchAll(/data-tone="(\w+)"/g)].map(([, tone]) => tone);
      const row = document.querySelector("tbody").insertRow();
      row.ariaCurrent = "true";
      for (const place of [document.querySelector("main"), row.insertCell()])
        for (const tone of ["unknown", ...tones]) {
          const badge = Object.assign(document.createElement("span"), { className: "badge", textContent: tone });
          place.appendChild(badge).dataset.tone = tone;
        }
    });
    for (const colorScheme of ["dark", "light"]) {
      await page.emulateMedia({ colorScheme });
      assert.deepEqual(await page.evaluate(faintTexts), [], colorScheme);
    }
    await page.reload();
  });

  it("keeps a visible focus after each control of each view is worked by keyboard", async () => {
    const controls = page.locator("main :is(button, .choices > :last-child, .pager [href]):visible");
    for (const view of views) {
      await open(view);
      for (let index = 0; index < (await controls.count()); index++) {
        const name = `${view[0]}: ${await controls.nth(index).textContent()}`;
        await controls.nth(index).press("Enter");
        await page.keyboard.press("Escape");
        await settle();
        assert.equal(await page.evaluate(focusFault), null, name);
      }
    }
  });

  it("hands the focus to a neighbour when its element goes, and to the view after signing in", async () => {
    await open(["nodes/gpu-1", "gpu-1"]);
    await page.getByRole("button", { name: "Cordon" }).press("Enter");
    await page.getByRole("dialog").getByRole("button", { name: "Cordon" }).press("Enter");
    await page.locator("button:focus", { hasText: "Uncordon" }).waitFor();
    await page.getByRole("button", { name: "Sign out" }).press("Enter");
    await page.getByLabel("Token").fill(ADMIN_TOKEN);
    await page.keyboard.press("Enter");
    await page.locator("main:focus h1", { hasText: "gpu-1" }).waitFor();
  });
}

function layout() {
  it("lets no long name of a user or a queue push a table's columns out of sight", async () => {
    const [user, queue] = ["u".repeat(200), "q".repeat(200)];
    await cluster.call("PUT", `queues/${queue}`, {});
    await cluster.submit({ command: "true", held: true, user, queue });
    const desk = page.viewportSize();
    for (const address of ["jobs", "queues"]) {
      await visit(address);
      await see(queue);
      for (const size of [PHONE, desk]) {
        await page.setViewportSize(size);
        assert.equal(await page.locator(".table").evaluate((box) => box.scrollWidth - box.clientWidth), 0, address);
      }
    }
  });
}

function refusals() {
  it("says when there is no such job or page, or a filter is refused", async () => {
    for (const [address, text] of [
      ["jobs/none", "Not found"],
      ["nodes?after=25", "Nothing is left on this page"],
      ["%zz", "No such page"],
      ["jobs?state=odd", 'got "odd"'],
    ]) {
      await visit(address);
      await see(text);
    }
  });

  it("offers a reader no changes and no output", async () => {
    const { id } = await cluster.submit({ command: "true", held: true, user: "rita" });
    await page.goto(`${cluster.url}/#token=${await cluster.tokenFor("rita", "reader")}`);
    await page.locator(".account", { hasText: "rita" }).waitFor();
    await visit(`jobs/${id}`);
    await see("Only rita and admins may read");
    assert.equal(await page.locator("main button").count(), 0);
    await visit("nodes/gpu-1");
    await see("GPU 1");
    assert.equal(await page.locator("main button").count(), 0);
  });
}

suite("every view", new DevCluster(), rules, layout, refusals);
