/** Real clusters on free ports of the loopback, each in a temporary folder. */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { Agent, request } from "node:http";
import { Agent as TlsAgent } from "node:https";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { ADMIN_TOKEN, BERTH, Program } from "./program.js";
import { Proxy } from "./proxy.js";
import { until } from "./until.js";

const RESOURCES = ["--resources", "cpu=4,memory=8Gi"];

/** What tests ask of any cluster. Its `url` serves the API, and the node `local` really runs tasks. */
class Cluster {
  folder = mkdtempSync(join(tmpdir(), "berth-dashboard-"));
  connections = new Agent({ keepAlive: true, maxSockets: 200 });

  /** As the admin. Fails unless the answer is a 2xx. */
  async call(method, route, body) {
    const headers = { Authorization: `Bearer ${ADMIN_TOKEN}` };
    const options = { method, agent: this.connections, headers };
    const [response] = await once(request(`${this.url}/v1/${route}`, options).end(JSON.stringify(body)), "response");
    const answer = await json(response);
    assert.ok(response.statusCode < 300, `${method} ${route}: ${JSON.stringify(answer)}`);
    return answer;
  }

  /** Unless it has constraints of its own, it goes to `local`. */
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

  async remove() {
    await this.stop().finally(() => rmSync(this.folder, { recursive: true }));
  }
}

/** `berth dev`. */
export class DevCluster extends Cluster {
  /** The flags are added to the usual ones. */
  constructor(...flags) {
    super();
    this.flags = flags;
  }

  /** A second start has the same port and data. */
  async start() {
    const listen = this.url ? new URL(this.url).host : "127.0.0.1:0";
    const server = ["--listen", listen, "--data-dir", join(this.folder, "data"), "--node-timeout", "1h"];
    this.program = new Program(BERTH, "dev", ...server, "--name", "local", ...RESOURCES, ...this.flags);
    [, this.link] = await this.program.says(/(http\S+#token=\S+)\n/);
    this.url = new URL(this.link).origin;
  }

  stop() {
    this.connections.destroy();
    return this.program.stop();
  }
}

/** `berth dev` with a certificate that it has signed itself. */
export class TlsCluster extends DevCluster {
  start() {
    const [certificate, key] = ["certificate.pem", "key.pem"].map((name) => join(this.folder, name));
    const kind = ["-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"];
    const names = ["-subj", "/CN=berth", "-addext", "subjectAltName=IP:127.0.0.1"];
    execFileSync("openssl", ["req", ...kind, ...names, "-out", certificate, "-keyout", key], { stdio: "pipe" });
    this.flags = ["--tls-cert", certificate, "--tls-key", key];
    this.connections = new TlsAgent({ keepAlive: true, ca: readFileSync(certificate) });
    return super.start();
  }
}

/** Redis, `servers`, an `agent` and its keeper, each a Program. A proxy passes `url` to the first server that runs. */
export class SplitCluster extends Cluster {
  servers = [];

  /** The flags are the servers'. */
  constructor({ replicas = 1, prefix = "", flags = [] } = {}) {
    super();
    this.replicas = replicas;
    this.flags = flags;
    this.proxy = new Proxy(prefix, () => this.servers.find(({ process }) => !process.killed)?.url);
  }

  async start() {
    const durable = ["--save", "", "--appendonly", "yes", "--appendfsync", "always", "--dir", this.folder];
    this.redis = new Program("redis-server", "--port", "0", "--unixsocket", join(this.folder, "redis"), ...durable);
    await until(() => existsSync(join(this.folder, "redis")));
    for (let index = 0; index < this.replicas; index++) await this.startServer(index);
    this.url = await this.proxy.listen();
    this.keeper = new Program(BERTH, "keeper", "--data-dir", join(this.folder, "agent"));
    await this.keeper.says(/./);
    this.startAgent();
    await until(async () => (await this.call("GET", "nodes")).items.length);
  }

  /** Also in place of one that was stopped. */
  async startServer(index) {
    const store = ["--redis", `unix://${join(this.folder, "redis")}`];
    const server = new Program(BERTH, "server", "--listen", "127.0.0.1:0", ...store, ...this.flags);
    [, server.url] = await server.says(/serving cluster \S+ at (\S+)\n/);
    this.servers[index] = server;
  }

  /** Also in place of one that was stopped, whose tasks it takes over. */
  startAgent() {
    const node = ["--name", "local", ...RESOURCES, "--data-dir", join(this.folder, "agent")];
    const account = ["--run-as", userInfo().username];
    this.agent = new Program(BERTH, "agent", "--server", this.url, "--token", ADMIN_TOKEN, ...node, ...account);
  }

  async stop() {
    this.connections.destroy();
    const stops = [];
    for (const program of [this.agent, this.keeper, ...this.servers, this.redis]) {
      stops.push(program?.stop());
      await Promise.allSettled(stops);
    }
    this.proxy.close();
    await Promise.all(stops);
  }
}
