/** A process that a test starts. Set BERTH_TEST_SERVER to choose the build of Berth. */

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { until } from "./until.js";

export const ADMIN_TOKEN = "an-admin-token-for-tests";
export const BERTH =
  process.env.BERTH_TEST_SERVER ?? fileURLToPath(new URL("../../../../build/test/berth", import.meta.url));

export class Program {
  output = "";
  log = "";

  constructor(path, ...words) {
    const env = { PATH: process.env.PATH, G_SLICE: "always-malloc", BERTH_ADMIN_TOKEN: ADMIN_TOKEN };
    this.process = spawn(path, words, { env });
    this.process.stdout.on("data", (text) => (this.output += text));
    this.process.stderr.on("data", (text) => (this.log += text));
    this.ended = once(this.process, "exit");
  }

  /** Resolves with the match, once it has written one. */
  says(pattern) {
    return until(() => {
      assert.equal(this.process.exitCode, null, `it ended without saying ${pattern}:\n${this.log}`);
      return pattern.exec(this.output) ?? pattern.exec(this.log);
    });
  }

  /** A sanitizer's finding, or a leak, makes this fail. */
  async stop() {
    if (this.process.signalCode === "SIGKILL") return;
    this.process.kill("SIGTERM");
    this.process.kill("SIGCONT");
    const [code] = await this.ended;
    assert.equal(code, 0, this.log.slice(-4000));
  }

  async kill() {
    this.process.kill("SIGKILL");
    await this.ended;
  }
}
