/** The list of jobs, and a job's page. */

import assert from "node:assert/strict";
import { it } from "node:test";
import { DevCluster } from "./support/cluster.js";
import { act, cluster, follow, page, press, rows, see, seeRows, seeState, suite, visit } from "./support/suite.js";

function actions() {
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

  it("works by keyboard, and keeps the focus while the list changes", async () => {
    await visit("queues");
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
}

suite("jobs", new DevCluster(), actions, lists, oddNames);
