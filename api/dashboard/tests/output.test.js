/** A task's output. */

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { it } from "node:test";
import { DevCluster } from "./support/cluster.js";
import { MARKUP, cluster, follow, hide, page, see, suite, visit } from "./support/suite.js";

function reading() {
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
    await visit(`jobs/${(await cluster.submit({ command })).id}`);
    await page.getByRole("log").filter({ hasText: "one" }).waitFor();
    await Promise.all([page.waitForEvent("requestfailed", (request) => request.url().includes("/logs")), hide(true)]);
    writeFileSync(gate, "");
    await hide(false);
    await see("End of the output");
    assert.equal(await page.getByRole("log").textContent(), "one\ntwo\n");
  });
}

suite("output", new DevCluster("--log-cap", "4Ki"), reading, accidents);
