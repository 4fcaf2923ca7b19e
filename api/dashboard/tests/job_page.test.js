/** What a job's page says of reruns, holds and stops, and its map, pipeline and rollout. */

import assert from "node:assert/strict";
import { it } from "node:test";
import { DevCluster } from "./support/cluster.js";
import { ended, gate, seeInLog, start } from "./support/job.js";
import {
  MARKUP,
  PHONE,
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

const squares = () => page.locator(".squares i");
const member = (name) => page.getByRole("navigation", { name: "Pipeline" }).getByRole("link", { name });

async function seeNoOverflow() {
  const desk = page.viewportSize();
  await page.setViewportSize(PHONE);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), PHONE.width);
  await page.setViewportSize(desk);
}

function reruns() {
  it("says that a gang runs again whole, and reruns it once however the user tries again", async () => {
    const { id } = await cluster.submit({ name: "four", command: "[ $BERTH_TASK_INDEX != 3 ]", gang: true, count: 4 });
    await ended(id);
    await visit(`jobs/${id}`);
    await page.route("**/rerun", (route) => route.fetch().then(() => route.abort()), { times: 2 });
    for (const leave of [() => page.keyboard.press("Escape"), () => page.reload()]) {
      await act("Rerun");
      await see("the whole gang of 4 tasks");
      await see("The server does not answer");
      await leave();
    }
    await act("Rerun");
    await see("Rerun of");
    assert.equal((await cluster.call("GET", "jobs?name=four")).items.length, 2);
  });

  it("lists the tasks that a rerun runs, and leads from a skipped one to its output", async () => {
    const { id } = await cluster.submit({
      command: "echo task $BERTH_TASK_INDEX; [ $BERTH_TASK_INDEX != 11 ]",
      count: 12,
    });
    await ended(id);
    await visit(`jobs/${(await cluster.call("POST", `jobs/${id}/rerun`)).id}`);
    await see("1 in this rerun");
    assert.deepEqual(await page.getByRole("link", { name: /^Task/ }).allTextContents(), ["Task 11"]);
    await follow("all 12");
    await follow("Task 4");
    await see("this rerun skipped it");
    await page.locator(".empty").getByRole("link", { name: "succeeded earlier" }).click();
    await seeInLog("task 4");
  });

  it("opens a task by its index, and keeps the page when there is none", async () => {
    for (const [index, text] of [
      ["999", "This job has no task 999"],
      ["x/y", "no task x/y"],
      ["11", "Output of task 11"],
    ]) {
      await page.getByLabel("Go to index").fill(index);
      await page.keyboard.press("Enter");
      await see(text);
      await see("Details");
    }
  });
}

function states() {
  it("lists held jobs, releases one, and says while it is being stopped", async () => {
    const stop = gate();
    await cluster.submit({ name: "waits", command: "true", resources: { cpu: 64 } });
    await cluster.submit({
      name: "kept back",
      command: `trap '' TERM; echo up; ${stop.wait}`,
      held: true,
      kill_grace: "10m",
    });
    await visit("jobs");
    await follow("held");
    await seeRows(1);
    await follow("kept back");
    await act("Release");
    await seeInLog("up");
    await act("Cancel job");
    await seeState("stopping");
    await visit("jobs");
    await page.getByRole("row", { name: /kept back.*stopping/ }).waitFor();
    stop.open();
  });

  it("shows a job's number, opens it by that, and names a held task and what it waits for", async () => {
    const first = await cluster.submit({ command: "true", count: 2, held: true });
    const after = [{ job: first.id, task: 1, on: "start", delay: "5m" }];
    const { id, number } = await cluster.submit({ command: "true", count: 2, after });
    await cluster.call("PATCH", `tasks/${id}.1`, { held: true });
    await visit(`jobs?search=${number}`);
    await see(`${number} · ${id}`);
    await visit(`jobs/${number}`);
    await see(`Job ${number}`);
    await see("(start of task 1, plus 5m)");
    await page.getByRole("row", { name: /Task 1 held/ }).waitFor();
  });

  it("says when a job can never start, even while it is held", async () => {
    await cluster.call("PUT", "queues/small", { max: { cpu: 1 } });
    await start({ command: "true", queue: "small", resources: { cpu: 2 } });
    await page.getByRole("heading", { name: "It can never start" }).waitFor();
    await act("Hold");
    await see(/the job is held.*never start while queue 'small' may use 1 cpu/);
  });

  it("combines labels, and starts the next page at its top", async () => {
    const labelsOf = (index) => ({ team: "ml", size: index ? "big" : "very small" });
    await cluster.call(
      "POST",
      "jobs",
      Array.from({ length: 100 }, (_, index) => ({ command: "true", held: true, labels: labelsOf(index) })),
    );
    await visit("jobs?label=team=ml,size=big");
    await follow("Next");
    await seeRows(49);
    assert.ok((await rows().first().boundingBox()).y >= 0);
    await page.getByLabel("Labels").fill('team size="very small"');
    await seeRows(1);
  });
}

function drawings() {
  it("maps a million tasks, shows one odd task among them, and reaches it by pointer and key", async () => {
    const { id } = await cluster.submit({ command: "true", count: 1000000, held: true });
    await cluster.call("DELETE", `tasks/${id}.765432`);
    await visit(`jobs/${id}`);
    await see("1,000 tasks to a square");
    await squares().nth(765).hover();
    await see("Tasks 765000 to 765999 · 1 cancelled, 999 pending");
    assert.match(await squares().nth(765).getAttribute("style"), /cancelled\) 0 29%/);
    await seeNoOverflow();
    await squares().nth(765).click();
    await page.getByText("tasks to a square").waitFor({ state: "detached" });
    await squares().nth(431).hover();
    await page.keyboard.press("ArrowRight");
    await see("Task 765432 · cancelled");
    await page.keyboard.press("Enter");
    await see("Attempts of task 765432");
    await see("cancelled before it started");
  });

  it("draws a pipeline from any of its jobs, with no edge behind a job", async () => {
    const step = (name, ...after) => ({ name, command: "true", after, held: !after.length });
    const steps = [step("fetch"), step(MARKUP, { index: 0 }), step("alert", { index: 0, on: "failure" })];
    const { items } = await cluster.call("POST", "jobs", [
      ...steps,
      step("tidy", { index: 0 }, { index: 1, on: "end" }),
    ]);
    await visit(`jobs/${items[2].id}`);
    await member("tidy").waitFor();
    const lefts = await Promise.all(
      ["fetch", MARKUP, "alert", "tidy"].map(async (name) => (await member(name).boundingBox()).x),
    );
    assert.ok(lefts[0] < lefts[1] && lefts[1] === lefts[2] && lefts[2] < lefts[3], String(lefts));
    const hidden = await page.locator(".graph").evaluate((graph) => {
      const points = [...graph.querySelectorAll("path")].flatMap((edge) =>
        [0.25, 0.5, 0.75].map((part) => edge.getPointAtLength(part * edge.getTotalLength())),
      );
      const covers = (box, { x, y }) =>
        x > box.offsetLeft &&
        x < box.offsetLeft + box.offsetWidth &&
        y > box.offsetTop &&
        y < box.offsetTop + box.offsetHeight;
      return points.map((point) => [...graph.querySelectorAll("a")].some((box) => covers(box, point)));
    });
    assert.deepEqual(hidden, Array(12).fill(false));
    await seeNoOverflow();
    await member("fetch").click();
    await act("Release");
    await member(/tidy succeeded/).waitFor();
    await member(/alert cancelled/).waitFor();
    assert.equal(await page.locator("main img, main b").count(), 0);
  });

  it("says when the server could not look everywhere for a pipeline's jobs", async () => {
    assert.equal(await page.getByText("may be missing").count(), 0);
    await page.route("**/pipeline", async (route) => {
      await route.fulfill({ json: { ...(await (await route.fetch()).json()), partial: true } });
    });
    await see("A job that waits no more may be missing");
    await page.unrouteAll({ behavior: "ignoreErrors" });
  });
}

function services() {
  it("scales a service, and shows its update and its way back", async () => {
    const crash = gate();
    const id = await start({
      kind: "service",
      command: "sleep 600",
      ports: ["http"],
      resources: { cpu: 0.1 },
      update: { healthy_after: "1h" },
    });
    await press("Scale");
    await page.getByRole("dialog").getByLabel("Tasks").fill("many");
    await page.keyboard.press("Enter");
    await page.getByRole("dialog").getByRole("alert").filter({ hasText: "many" }).waitFor();
    await page.getByRole("dialog").getByLabel("Tasks").fill("3");
    await page.keyboard.press("Enter");
    await see("3 at revision 1");
    await see(/^http \S+:2\d{4}$/);
    await cluster.call("PATCH", `jobs/${id}`, { command: `${crash.wait}; exit 7` });
    await see("Revision 2 is rolling out, 1 task at a time");
    await see("1 at revision 2");
    await see("2 still to be replaced");
    await seeNoOverflow();
    crash.open();
    await see(/back (at|to) revision 1: /);
  });
}

function stepLists() {
  it("lists a gang's steps a page at a time, from any of its members", async () => {
    const id = await start({ command: "sleep 600", gang: true, count: 2, resources: { cpu: 0.1 } });
    await until(async () => (await cluster.call("GET", `jobs/${id}/tasks?state=running`)).items.length === 2);
    for (let number = 0; number <= 20; number++) {
      await cluster.call("POST", `tasks/${id}/steps`, { name: number ? "solve" : MARKUP });
      await cluster.call("POST", `tasks/${id}/steps/${number}/end`, { exit_code: number ? 0 : 3 });
    }
    await follow("Task 1");
    await page.getByRole("row", { name: `0 · ${MARKUP} exit 3 failed local 2` }).waitFor();
    await follow("Later steps");
    await see("20 · solve");
    await seeNoOverflow();
  });
}

suite("a job's page", new DevCluster(), reruns, states, drawings, services, stepLists);
