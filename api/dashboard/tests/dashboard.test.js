/** The dashboard in a real browser. The tests share one cluster and one page, and run in the order written. */

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, before, describe, it } from "node:test";
import { launchBrowser, openPage } from "./browser.js";
import { ADMIN_TOKEN, Cluster } from "./cluster.js";

const MARKUP = `<img src=x onerror="document.title='run'"><b>&amp;</b>`;
const cluster = new Cluster();
let browser, page;

const visit = (address) => page.goto(`${cluster.url}/#/${address}`);
const see = (text) => page.getByText(text).filter({ visible: true }).first().waitFor();
const seeState = (state) => page.locator(".page-head .badge", { hasText: state }).waitFor();
const rows = () => page.locator("tbody tr");
const seeRows = (count) => page.waitForFunction((n) => document.querySelectorAll("tbody tr").length === n, count);
const press = (name, within = page) => within.getByRole("button", { name, exact: true }).click();
const follow = (name) => page.getByRole("link", { name, exact: true }).click();

async function act(verb) {
  await press(verb);
  await press(verb, page.getByRole("dialog"));
}

function signingIn() {
  it("asks for a token, and says when it is wrong", async () => {
    await visit("queues");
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
    assert.ok(!cluster.log.includes(cluster.link.split("=")[1]));
    assert.ok(!cluster.output.includes(ADMIN_TOKEN));
  });
}

function jobPages() {
  it("shows a new job without a reload, and follows its output, all as plain text", async () => {
    const gate = join(cluster.folder, "gate");
    const script = `printf '%s\\n10%%\\r\\033[1m99%%\\033[0m\\n' "$0"; until [ -e "$1" ]; do sleep 0.05; done; echo late >&2`;
    await cluster.submit({ name: MARKUP, command: ["sh", "-c", script, MARKUP, gate], labels: { note: MARKUP } });
    await follow(MARKUP);
    await page.getByRole("log").filter({ hasText: "99%" }).waitFor();
    assert.equal(await page.getByRole("log").textContent(), `${MARKUP}\n99%\n`);
    writeFileSync(gate, "");
    await see("End of the output");
    await follow("stderr");
    await page
      .getByRole("log")
      .filter({ hasText: /^late\n$/ })
      .waitFor();
    assert.equal(await page.locator("main img, main b").count(), 0);
    assert.equal(await page.title(), `${MARKUP} · Berth`);
  });

  it("says why a job waits, cancels it and reruns it", async () => {
    const { id } = await cluster.submit({ command: "true", resources: { cpu: 64 } });
    await visit(`jobs/${id}`);
    await see("Why it waits: no fit");
    await see("1 with too little cpu");
    await act("Cancel job");
    await seeState("cancelled");
    await act("Rerun");
    await see("Rerun of");
    assert.equal((await cluster.call("GET", page.url().split("#/")[1])).rerun_of, id);
  });

  it("shows where the node has cut a log, and by how much", async () => {
    const { id } = await cluster.submit({ command: ["sh", "-c", "printf '%14092s\\nend' first"] });
    await cluster.call("GET", `jobs/${id}?wait=60s`);
    await visit(`jobs/${id}`);
    await see("End of the output. 10,000 bytes are missing");
    assert.match(await page.getByRole("log").textContent(), /^ {1024}\n\[10,000 bytes are missing\]\n +first\nend$/);
  });

  it("shows the output of the task and attempt that are chosen", async () => {
    const command =
      "echo said by $BERTH_TASK_INDEX/$BERTH_ATTEMPT; [ $BERTH_TASK_INDEX$BERTH_ATTEMPT != 10 ] || exit 3";
    const { id } = await cluster.submit({ command, count: 2, retries: 1 });
    await cluster.call("GET", `jobs/${id}?wait=60s`);
    await visit(`jobs/${id}`);
    await see("said by 0/0");
    await follow("Task 1");
    await see("said by 1/1");
    await follow("Attempt 0");
    await see("said by 1/0");
    await page.getByRole("row", { name: /Attempt 0.*exit 3/ }).waitFor();
  });
}

function accidents() {
  it("gives back the connection of a log while its tab is hidden, and catches up afterwards", async () => {
    const gate = join(cluster.folder, "second-gate");
    const command = `echo one; until [ -e ${gate} ]; do sleep 0.05; done; echo two`;
    const hide = (value) =>
      page.evaluate((hidden) => {
        Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
        document.dispatchEvent(new Event("visibilitychange"));
      }, value);
    await visit(`jobs/${(await cluster.submit({ command })).id}`);
    await page.getByRole("log").filter({ hasText: "one" }).waitFor();
    await Promise.all([page.waitForEvent("requestfailed", (request) => request.url().includes("/logs")), hide(true)]);
    writeFileSync(gate, "");
    await hide(false);
    await see("End of the output");
    assert.equal(await page.getByRole("log").textContent(), "one\ntwo\n");
  });

  it("reruns a job once, although the first answer is lost", async () => {
    const { id } = await cluster.submit({ name: "unlucky", command: "false" });
    await visit(`jobs/${id}`);
    await page.route("**/rerun", (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await act("Rerun");
    await see("The server does not answer");
    await press("Rerun", page.getByRole("dialog"));
    await see("Rerun of");
    assert.equal((await cluster.call("GET", "jobs?name=unlucky")).items.length, 2);
  });

  it("leaves neither a question nor a title behind when the user goes back", async () => {
    const { id } = await cluster.submit({ command: "true", held: true });
    await visit("jobs/none");
    await visit(`jobs/${id}`);
    await press("Cancel job");
    await page.goBack();
    await see("Not found");
    assert.equal(await page.getByRole("dialog").count(), 0);
    assert.equal(await page.title(), "Refused · Berth");
  });
}

function lists() {
  it("searches, filters and pages jobs, and keeps all of that in the address", async () => {
    const sweep = Array.from({ length: 60 }, (_, index) => ({
      name: `Sweep ${index}`,
      command: "true",
      held: true,
      user: index % 20 ? "ann" : "bob",
    }));
    await cluster.call("POST", "jobs", sweep);
    await visit("jobs");
    await page.getByRole("searchbox").fill("sweep");
    await page.waitForURL(/search=sweep/);
    await follow("Next");
    await seeRows(10);
    await page.reload();
    await see("Sweep 9");
    assert.equal(await page.getByRole("searchbox").inputValue(), "sweep");
    await follow("Previous");
    await seeRows(50);
    await page.getByLabel("User", { exact: true }).fill("bob");
    await seeRows(3);
    await follow("failed");
    await see("No job matches");
    await page.goBack();
    await seeRows(3);
  });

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

  it("works by keyboard, and keeps the focus while the list changes", async () => {
    await page.keyboard.type("gj");
    await page.getByRole("searchbox").waitFor();
    await page.keyboard.type("/Sweep 7");
    await seeRows(1);
    await rows().getByRole("link").focus();
    await cluster.submit({ name: "Sweep 70", command: "true", held: true });
    await seeRows(2);
    await page.keyboard.press("Enter");
    await page.getByRole("heading", { name: "Sweep 7", exact: true }).waitFor();
  });
}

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
    await page.getByRole("row", { name: `${id} waiting 8 CPU` }).waitFor();
    await see(MARKUP);
  });

  it("shows that a node rests, and counts no disabled GPU", async () => {
    await cluster.addNode("tired", { cpu: 3, gpu: 4 });
    await cluster.call("PATCH", "nodes/tired", { disabled_gpus: [1] });
    const { id } = await cluster.submit({ command: "true", count: 3, constraints: [{ label: "host", in: ["tired"] }] });
    const { start } = await cluster.call("POST", "nodes/tired/heartbeat", { wait: "10s" });
    const finished = start.map((order) => ({ id: order.id, reason: "launch_failed" }));
    await cluster.call("POST", "nodes/tired/heartbeat", { finished });
    await cluster.call("DELETE", `jobs/${id}`);
    await visit("nodes");
    await page.getByRole("row", { name: /tired resting/i }).waitFor();
    await visit("nodes/tired");
    await page
      .getByText(/^0 of 3$/)
      .nth(1)
      .waitFor();
    await cluster.call("DELETE", "nodes/tired");
    await visit("nodes/gpu-1");
  });

  it("cordons and drains a node, and shows a refusal where it was asked", async () => {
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
    await act("Uncordon");
    await seeState("ready");
  });
}

function oddNames() {
  it("links to a job whose name is blank, and lets no text reorder itself", async () => {
    const twisted = "\u202egnp.exe";
    await cluster.submit({ name: twisted, command: twisted, labels: { note: twisted }, held: true });
    const { id } = await cluster.submit({ name: " \u200b", command: "true", held: true });
    await visit("jobs");
    await follow(id);
    await page.getByRole("heading", { name: id }).waitFor();
    await page.goBack();
    await follow("\ufffdgnp.exe");
    await press("Cancel job");
    assert.doesNotMatch(await page.locator("html").textContent(), /\u202e/);
    await press("Go back");
  });

  it("lets no long name of a user or a queue push a table's columns out of sight", async () => {
    const [user, queue] = ["u".repeat(200), "q".repeat(200)];
    await cluster.call("PUT", `queues/${queue}`, {});
    await cluster.submit({ command: "true", held: true, user, queue });
    const desk = page.viewportSize();
    for (const address of ["jobs", "queues"]) {
      await visit(address);
      await see(queue);
      for (const size of [{ width: 360, height: 740 }, desk]) {
        await page.setViewportSize(size);
        assert.equal(await page.locator(".table").evaluate((box) => box.scrollWidth - box.clientWidth), 0, address);
      }
    }
  });
}

function everyView() {
  it("fits every view on a phone, in the dark", async () => {
    const { id } = await cluster.submit({ name: "w".repeat(300), command: "w".repeat(300), held: true });
    const desk = page.viewportSize();
    await page.setViewportSize({ width: 360, height: 740 });
    await page.emulateMedia({ colorScheme: "dark" });
    for (const [address, heading] of [
      ["", "Overview"],
      ["queues", "Queues"],
      ["jobs", "Jobs"],
      [`jobs/${id}`, "www"],
      ["nodes", "Nodes"],
      ["nodes/gpu-1", "gpu-1"],
    ]) {
      await visit(address);
      await page.getByRole("heading", { name: heading, level: 1 }).waitFor();
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, address);
    }
    const background = await page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor);
    assert.ok(
      background.match(/\d+/g).every((level) => level < 64),
      background,
    );
    await page.setViewportSize(desk);
  });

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

function hardTimes() {
  it("keeps what it had while the server is away, and asks again for a token that has ended", async () => {
    await page.goto(cluster.link);
    await see("Newest jobs");
    await cluster.stop();
    await see("This is the cluster as it was at");
    await see("Newest jobs");
    await cluster.start();
    await see("does not accept your token any more: the token is wrong, or was revoked");
    await page.goto(cluster.link);
    await page.getByRole("status").filter({ hasText: "Live" }).waitFor();
  });

  it("maps more than 10,000 nodes with few elements, and reaches any by key or pointer", async () => {
    await Promise.all(Array.from({ length: 10000 }, (_, index) => cluster.addNode(`n${index}`, { cpu: 1 })));
    await visit("nodes");
    await see("10,002 nodes");
    assert.ok((await page.locator("*").count()) < 1000);
    await page.locator("canvas").hover({ position: { x: 1, y: 1 } });
    await see(/^gpu-1 · ready/);
    await page.locator("canvas").focus();
    for (const key of ["End", "ArrowLeft", "Enter"]) await page.keyboard.press(key);
    await page.getByRole("heading", { name: "n9998" }).waitFor();
  });
}

describe("the dashboard", { timeout: 300000 }, () => {
  before(async () => {
    await cluster.start("debug");
    browser = await launchBrowser();
    page = await openPage(browser, cluster.url);
  });
  afterEach(() => assert.deepEqual(page.faults.splice(0), []));
  after(() => Promise.all([browser?.close(), cluster.remove()]));

  for (const group of [signingIn, jobPages, accidents, lists, nodePages, oddNames, everyView, hardTimes]) group();
});
