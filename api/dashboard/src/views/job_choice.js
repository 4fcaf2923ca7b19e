/**
 * The task and attempt that a job's page shows. What the address leaves open is chosen once, and kept until the user
 * changes the address, so that the output is never changed under its reader.
 */

import { currentQuery } from "../address.js";
import { ApiError, call, path } from "../api.js";

/** @import {Task} from "../types.js" */

export class Choice {
  #address = "";
  /** @type {string | undefined} */
  #index;
  /** @type {string | undefined} */
  #attempt;

  /**
   * `missing` is an index that the address names and the job lacks.
   * @param {string} id
   * @param {Task[]} listed
   * @param {AbortSignal} signal
   */
  async make(id, listed, signal) {
    const { task: index, attempt: wanted, state, after } = currentQuery();
    const address = JSON.stringify([index, wanted, index ? null : [state, after]]);
    if (address !== this.#address) [this.#address, this.#index, this.#attempt] = [address, index, wanted];

    this.#index ||= listed[0] && String(listed[0].index);
    const task = listed.find((one) => String(one.index) === this.#index) ?? (await this.#fetch(id, signal));
    const attempt = task?.attempts.find(({ number }) => String(number) === this.#attempt) ?? task?.attempts.at(-1);
    if (attempt?.started_at) this.#attempt = String(attempt.number);
    return { task, attempt, missing: task ? undefined : this.#index };
  }

  /**
   * @param {string} id
   * @param {AbortSignal} signal
   * @returns {Promise<Task | undefined>}
   */
  async #fetch(id, signal) {
    if (!this.#index || !/^\d+$/.test(this.#index)) return undefined;
    try {
      return await call(path`tasks/${id}.${this.#index}`, { signal });
    } catch (error) {
      if (error instanceof ApiError && error.status === 404) return undefined;
      throw error;
    }
  }
}
