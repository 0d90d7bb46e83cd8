// Edits to labels that the server has not saved yet. The browser stores each until it has, so a
// reload, a crash or a full disk loses none. Any tab of this studio sends them, in their order.

import { post } from "./api.js";

/** @import { Edit, Span } from "./types.js" */
/** @typedef {{key: string, name: string, edit: Edit}} Unsaved */

export class Outbox {
  /** @type {(Unsaved & {cause: string}) | null} The first edit that could not be saved. */
  failure = null;
  #folder;
  #prefix;
  #saved;
  #changed;
  #lastTime = 0;

  /**
   * @param {string} folder
   * @param {(name: string, spans: Span[], edit: Edit) => void} saved
   * @param {() => void} changed
   */
  constructor(folder, saved, changed) {
    this.#folder = folder;
    this.#prefix = `kinact-edit ${JSON.stringify(folder)} `;
    this.#saved = saved;
    this.#changed = changed;
  }

  /** @returns {Unsaved[]} */
  unsaved() {
    return Object.entries(localStorage)
      .filter(([key]) => key.startsWith(this.#prefix))
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([key, text]) => ({ key, ...JSON.parse(text) }));
  }

  /**
   * @param {string} name
   * @param {Edit} edit
   */
  add(name, edit) {
    this.#lastTime = Math.max(Date.now(), this.#lastTime + 1);
    const key = `${this.#prefix}${this.#lastTime} ${crypto.randomUUID()}`;
    localStorage.setItem(key, JSON.stringify({ name, edit }));
    this.#changed();
    this.send();
  }

  /** Give up the unsaved edits of the recording that failed. */
  discardFailed() {
    for (const { key, name } of this.unsaved()) {
      if (name === this.failure?.name) localStorage.removeItem(key);
    }
    this.failure = null;
    this.#changed();
  }

  /** After a failure, that recording's later edits wait too. */
  send() {
    return navigator.locks.request(this.#prefix, async () => {
      const failures = new Map();
      const unsaved = this.unsaved();
      for (const { key, name, edit } of unsaved) {
        if (failures.has(name)) continue;
        try {
          this.#saved(name, await post("labels", { name, folder: this.#folder }, edit), edit);
          localStorage.removeItem(key);
        } catch (error) {
          failures.set(name, { key, name, edit, cause: /** @type {Error} */ (error).message });
        }
      }
      const hadFailed = this.failure !== null;
      [this.failure = null] = failures.values();
      if (unsaved.length || hadFailed) this.#changed();
    });
  }
}
