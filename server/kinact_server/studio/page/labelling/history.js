// Undo and redo of each recording's edits. The browser keeps them, so they outlast a reload.

/** @import { Edit } from "../state/types.js" */
/** @typedef {{name: string, edit: Edit}} Step */
/** @typedef {{undo: Step[], redo: Step[]}} Stacks */

const MAX_CHARACTERS = 1e6; // a browser stores five million for a site

export class History {
  #key;
  /** As they were last read or written. Another tab may have added to them since. */
  #stacks;

  /** @param {string} folder */
  constructor(folder) {
    this.#key = `kinact-history ${JSON.stringify(folder)}`;
    this.#stacks = this.#read();
  }

  /** @returns {Stacks} */
  #read() {
    return JSON.parse(localStorage.getItem(this.#key) ?? '{"undo": [], "redo": []}');
  }

  /** @param {Stacks} stacks */
  #write(stacks) {
    while (JSON.stringify(stacks).length > MAX_CHARACTERS) {
      for (const stack of [stacks.undo, stacks.redo]) stack.splice(0, Math.ceil(stack.length / 4));
    }
    localStorage.setItem(this.#key, JSON.stringify(stacks));
    this.#stacks = stacks;
  }

  /**
   * @param {string} name
   * @param {Edit} edit
   */
  note(name, edit) {
    const { undo, redo } = this.#read();
    this.#write({
      undo: [...undo, { name, edit: inverse(edit) }],
      redo: redo.filter((step) => step.name !== name),
    });
  }

  /**
   * @param {string} name
   * @param {"undo" | "redo"} direction
   */
  has(name, direction) {
    return this.#stacks[direction].some((step) => step.name === name);
  }

  /**
   * The edit that undoes or redoes the recording's last one, if there is one.
   * @param {string} name
   * @param {"undo" | "redo"} direction
   */
  take(name, direction) {
    const stacks = this.#read();
    const at = stacks[direction].findLastIndex((step) => step.name === name);
    if (at < 0) return null;
    const [{ edit }] = stacks[direction].splice(at, 1);
    stacks[direction === "undo" ? "redo" : "undo"].push({ name, edit: inverse(edit) });
    this.#write(stacks);
    return edit;
  }
}

/** @param {Edit} edit */
const inverse = ({ remove, add }) => ({ remove: add, add: remove });
