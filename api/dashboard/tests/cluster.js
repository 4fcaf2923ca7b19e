/** A real `berth dev` on a free port of the loopback, in a temporary folder. Set BERTH_TEST_SERVER to choose the build. */

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { Agent, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

export const ADMIN_TOKEN = "an-admin-token-for-tests";
const PROGRAM = process.env.BERTH_TEST_SERVER ?? fileURLToPath(new URL("../../../build/test/berth", import.meta.url));

export class Cluster {
  folder = mkdtempSync(join(tmpdir(), "berth-dashboard-"));
  output = "";
  log = "";
  #connections = new Agent({ keepAlive: true, maxSockets: 200 });

  /** A second start has the same port and data. */
  async start(logLevel = "warn") {
    const listen = this.url ? new URL(this.url).host : "127.0.0.1:0";
    const flags = ["--listen", listen, "--data-dir", join(this.folder, "data"), "--log-level", logLevel];
    const node = ["--name", "local", "--resources", "cpu=4,memory=8Gi", "--node-timeout", "1h", "--log-cap", "4Ki"];
    const env = { PATH: process.env.PATH, G_SLICE: "always-malloc", BERTH_ADMIN_TOKEN: ADMIN_TOKEN };
    this.output = "";
    this.process = spawn(PROGRAM, ["dev", ...flags, ...node], { env });
    this.process.stderr.on("data", (text) => (this.log += text));
    this.ended = once(this.process, "exit");
    this.link = await new Promise((resolve, reject) => {
      this.ended.then(() => reject(new Error(`berth dev ended:\n${this.log}`)), reject);
      this.process.stdout.on("data", (text) => {
        const link = /(http\S+#token=\S+)\n/.exec((this.output += text));
        if (link) resolve(link[1]);
      });
    });
    this.url = new URL(this.link).origin;
  }

  /** A sanitizer's finding, or a leak, makes this fail. */
  async stop() {
    this.#connections.destroy();
    this.process.kill("SIGTERM");
    const [code] = await this.ended;
    assert.equal(code, 0, this.log.slice(-4000));
  }

  async remove() {
    await this.stop().finally(() => rmSync(this.folder, { recursive: true }));
  }

  /** As the admin. Fails unless the answer is a 2xx. */
  async call(method, route, body) {
    const options = { method, agent: this.#connections, headers: { Authorization: `Bearer ${ADMIN_TOKEN}` } };
    const [response] = await once(request(`${this.url}/v1/${route}`, options).end(JSON.stringify(body)), "response");
    const answer = await json(response);
    assert.ok(response.statusCode < 300, `${method} ${route}: ${JSON.stringify(answer)}`);
    return answer;
  }

  /** Unless it has constraints of its own, it goes to the one node that really runs tasks. */
  submit(job) {
    return this.call("POST", "jobs", { constraints: [{ label: "host", in: ["local"] }], ...job });
  }

  /** Registers a node that has no agent: its tasks stay `assigned`. */
  addNode(name, resources, labels = {}) {
    return this.call("POST", `nodes/${name}/heartbeat`, { resources, labels });
  }

  async tokenFor(user, role) {
    return (await this.call("POST", "tokens", { user, role })).token;
  }
}
