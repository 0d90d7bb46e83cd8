// The spans that the server proposes for one recording. They are asked for anew as labels change.

import { get } from "../state/api.js";
import { labelKey, sharedSeconds } from "../state/spans.js";

/** @import { Span } from "../state/types.js" */

const SAME_SHARE = 0.5; // of a proposal that a rejected one must cover, to stand for it

export class Proposals {
  /** @type {Span[]} */
  found = [];
  isAsking = false;
  hasAnswered = false;
  error = "";
  /** @type {Span[]} */
  #rejected = [];
  #askedFor = "";
  #name;
  #changed;

  /**
   * @param {string} name
   * @param {() => void} changed
   */
  constructor(name, changed) {
    this.#name = name;
    this.#changed = changed;
  }

  /**
   * Asks if `source` or `state` is new. One question is on its way at a time.
   * @param {string} source "examples", "none", or "model:" and a model's name
   * @param {unknown} state on which the answer depends
   */
  async update(source, state) {
    const question = JSON.stringify([source, state]);
    if (this.isAsking || question === this.#askedFor) return;
    [this.#askedFor, this.isAsking, this.error] = [question, true, ""];
    try {
      const query = { name: this.#name, model: source.match(/^model:(.*)/s)?.[1] ?? "" };
      /** @type {Span[]} */
      const found = source === "none" ? [] : await get("proposals", query);
      this.found = found.filter((span) => !this.#wasRejected(span));
    } catch (error) {
      [this.found, this.error] = [[], /** @type {Error} */ (error).message];
    }
    [this.isAsking, this.hasAnswered] = [false, true];
    this.#changed();
  }

  /** @param {Span} span */
  reject(span) {
    this.#rejected.push(span);
    this.found = this.found.filter((each) => !this.#wasRejected(each));
  }

  /** @param {Span} span */
  #wasRejected(span) {
    return this.#rejected.some(
      (other) =>
        other.body === span.body &&
        labelKey(other.label) === labelKey(span.label) &&
        sharedSeconds(span, other) > SAME_SHARE * (span.end - span.start),
    );
  }
}
