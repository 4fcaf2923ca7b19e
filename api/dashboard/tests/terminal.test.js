/** Output as a terminal would show it, a terminal in a task, and what a task uses. */

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { it } from "node:test";
import { DevCluster } from "./support/cluster.js";
import {
  ended,
  enter,
  gate,
  log,
  numbers,
  openTerminal,
  seeInLog,
  seeInTerminal,
  shownOf,
  start,
} from "./support/job.js";
import { PHONE, cluster, follow, page, press, see, suite, visit } from "./support/suite.js";
import { until } from "./support/until.js";

const status = () => page.locator(".log-status").last().textContent();

function rendering() {
  it("keeps every line around bars that are drawn thousands of times, and around a very long line", async () => {
    const bar = `printf '\\r%4d ${"#".repeat(80)}' $(seq 2500); echo`;
    const long = "head -c 3000000 /dev/zero | tr '\\0' x; echo";
    const lines = (await shownOf(`for n in 1 2 3; do echo epoch $n; ${bar}; done; ${long}; echo last`)).split("\n");
    assert.deepEqual(
      lines.slice(0, 6),
      [1, 2, 3].flatMap((n) => [`epoch ${n}`, `2500 ${"#".repeat(80)}`]),
    );
    assert.match(lines[6], /^x{90000,} \[2,9\d\d,\d{3} more characters\]$/);
    assert.deepEqual(lines.slice(7), ["last", ""]);
  });

  it("shows colours, and obeys backspaces and what moves the cursor or erases", async () => {
    const colours = "\\033[31mred\\033(B\\033[m \\033[1;38;2;0;200;0mgreen\\033[0m plain\\n";
    const edits = "abX\\bc\\na long line\\r\\033[Kshort\\nold\\n\\033[A\\033[2Knew\\n世界\\n";
    assert.equal(await shownOf(["printf", colours + edits]), "red green plain\nabc\nshort\nnew\n世界\n");
    const inks = await log().evaluate((box) =>
      [box, ...box.querySelectorAll(".run")].map((run) => getComputedStyle(run).color),
    );
    assert.equal(new Set(inks).size, 3);
  });

  it("lets output neither act on the page, hang it, nor take earlier lines away", async () => {
    const acts =
      "\\033]0;owned\\007\\033]52;c;b3duZWQ=\\007\\033]8;;http://127.0.0.1:1/\\033\\\\link\\033]8;;\\033\\\\\\n";
    const loops = "x\\033[2147483647b\\033[2147483647I\\033[2147483647S\\n";
    const wipes = "\\033[H\\033[2J\\033[3J\\033c\\033[?1049h\\033]never ended\\nlast\\n";
    assert.equal(await shownOf(["printf", `first\\n${acts}${loops}${wipes}`]), "first\nlink\nx\n\nlast\n");
    assert.doesNotMatch(await page.title(), /^owned/);
    assert.equal(await log().locator("a").count(), 0);
  });

  it("says that a log is cut only when it is, and how to get the rest of that attempt", async () => {
    assert.equal(await shownOf("seq 1000"), numbers(1000));
    assert.equal(await status(), "End of the output.");
    const { id } = await cluster.submit({ command: "seq 6000; exit 1", retries: 1 });
    await ended(id);
    await visit(`jobs/${id}?attempt=0&stream=stdout`);
    await see(/End of the output. Earlier output is left out/);
    await see(`berth logs ${id}.0 --attempt 0 --stream stdout`);
  });

  it("shows the end of a failure's output in the same way, when there is no log to read", async () => {
    await start({ command: "printf '10%%\\r\\033[31mbad\\033[m'; exit 1", output: join(cluster.folder, "out") });
    await page.getByLabel("The end of its output").filter({ hasText: /^bad$/ }).waitFor();
  });
}

function reading() {
  it("keeps a selection, and the reader's place when the oldest lines make way", async () => {
    const more = gate();
    await start({ command: `seq 5000; ${more.wait}; seq 5001 6000` });
    await seeInLog("5000");
    const offset = () =>
      log().evaluate((box) => getSelection().anchorNode.getBoundingClientRect().top - box.getBoundingClientRect().top);
    await log().evaluate((box) => {
      box.scrollTop = box.children[2999].offsetTop;
      getSelection().selectAllChildren(box.children[2999]);
    });
    const before = await offset();
    more.open();
    await see("Earlier output is left out");
    await seeInLog("6000");
    assert.equal(await page.evaluate(() => String(getSelection()).trim()), "3000");
    assert.ok(Math.abs((await offset()) - before) < 3);
  });

  it("stays with its task when that leaves the filter, and with its attempt when another starts", async () => {
    const [first, second] = [gate(), gate()];
    const fails = `[ $BERTH_TASK_INDEX$BERTH_ATTEMPT = 00 ] && { ${first.wait}; exit 1; }`;
    const command = `echo I am $BERTH_TASK_INDEX/$BERTH_ATTEMPT; ${fails}; [ $BERTH_TASK_INDEX = 0 ] || ${second.wait}`;
    await start({ command, count: 2, retries: 1 });
    await follow("2 running");
    await page.getByRole("link", { name: "2 running" }).and(page.locator("[aria-current]")).waitFor();
    await seeInLog("I am 0/0");
    first.open();
    await see("1 succeeded");
    assert.equal(await log().textContent(), "I am 0/0\n");
    await follow("Go to attempt 1");
    await seeInLog("I am 0/1");
    second.open();
  });
}

function inside() {
  it("opens a shell in a task, of the terminal's size, and takes a paste larger than the window", async () => {
    await start({ command: "sleep 600", env: { WORD: "inside" } });
    await openTerminal();
    await page.keyboard.type("gj/");
    await page.keyboard.press("Control+u");
    await enter(`printf '\\033]0;owned\\007\\033[38;2;1;200;3m%s\\033[m\\n' "$WORD-$BERTH_TASK_INDEX"`);
    await seeInTerminal("inside-0");
    assert.equal(await page.getByText("inside-0").evaluate((run) => getComputedStyle(run).color), "rgb(1, 200, 3)");
    assert.doesNotMatch(await page.title(), /owned/);
    await enter("stty raw -echo; echo rea''dy; head -c 1500000 | wc -c; stty sane; seq 20000; echo do''ne");
    await seeInTerminal("ready");
    await page.locator(".xterm textarea").evaluate((input) => {
      const clipboardData = new DataTransfer();
      clipboardData.setData("text/plain", "x".repeat(1500000));
      input.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
    });
    await seeInTerminal(/20000\s*done/);
    const desk = page.viewportSize();
    await page.setViewportSize(PHONE);
    await enter("until [ $(stty size | cut -d' ' -f2) -lt 50 ]; do sleep 0.1; done; echo nar''row; sleep 600");
    await seeInTerminal("narrow");
    await press("Ctrl-C");
    await page.setViewportSize(desk);
    await enter("exit 3");
    await see("The shell has ended, with exit code 3");
  });

  it("lets the keyboard out of a terminal, and ends its shell with the page", async () => {
    const file = join(cluster.folder, "pid");
    await openTerminal();
    await enter(`echo $$ >${file}; echo wro''te`);
    await seeInTerminal("wrote");
    await page.keyboard.press("Shift+Tab");
    assert.equal(await page.evaluate(() => document.activeElement.textContent), "Close");
    await follow("Jobs");
    await until(() => !existsSync(`/proc/${readFileSync(file, "utf8").trim()}`));
  });
}

function plots() {
  it("plots a task's cores and memory against what it asked for", async () => {
    await start({ command: "sleep 600", resources: { cpu: 0.5, memory: "1Gi" } });
    await page.getByRole("img", { name: /^CPU cores, of 0.5 asked for: [\d.]+ now/ }).waitFor();
    const memory = page.getByRole("img", { name: /^Memory, of 1 GiB asked for: [\d.]+ [KM]iB now/ });
    await memory.locator(".bound").waitFor({ state: "attached" });
    assert.equal(await page.getByRole("img", { name: /GPU/ }).count(), 0);
  });

  it("plots GPUs too, and the cores of the last interval, from a stand-in for the node's figures", async () => {
    const constraints = [{ label: "host", in: ["cards"] }];
    const gpus = [100, 50].map((utilisation) => ({ utilisation, memory: 2 ** 30, total_memory: 2 ** 34 }));
    const samples = [
      { seconds: 10, cpu_seconds: 5 },
      { seconds: 12, cpu_seconds: 11 },
    ];
    await page.route("**/stats", (route) =>
      route.fulfill({ json: { live: true, memory: 0, gpus, ...(samples.length > 1 ? samples.shift() : samples[0]) } }),
    );
    await cluster.addNode("cards", { cpu: 8, gpu: 2 });
    const { id } = await cluster.submit({ command: "true", resources: { cpu: 2, gpu: 2 }, constraints });
    const [order] = await until(
      async () => (await cluster.call("POST", "nodes/cards/heartbeat", { wait: "10s" })).start,
    );
    await cluster.call("POST", "nodes/cards/heartbeat", { running: [order.id] });
    await visit(`jobs/${id}`);
    for (const name of [
      "GPUs busy, of 2 asked for: 1.5 now",
      "GPU memory, of 32 GiB asked for: 2 GiB now",
      "CPU cores, of 2 asked for: 3 now",
    ])
      await page.getByRole("img", { name }).waitFor();
  });
}

suite("output and terminals", new DevCluster(), rendering, reading, inside, plots);
