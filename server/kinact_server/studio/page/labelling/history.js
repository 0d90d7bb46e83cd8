// Undo and redo of each recording's edits. The browser keeps them, so they outlast a reload.

/** @import { Edit, Recording } from "../state/types.js" */
/** @typedef {{recording: string, edit: Edit}} Step */
/** @typedef {{undo: Step[], redo: Step[]}} Stacks */

const MAX_CHARACTERS = 1e6; // a browser stores five million for a site

export class History {
  #key;
  #recording;
  /** As they were last read or written. Another tab may have added to them since. */
  #stacks;

  /**
   * @param {string} folder
   * @param {Recording} recording a later one of the same name does not get its edits
   */
  constructor(folder, { name, version }) {
    this.#recording = `${version} ${name}`;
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

  /** @param {Step} step */
  #isOwn = (step) => step.recording === this.#recording;

  /** @param {Edit} edit */
  note(edit) {
    const { undo, redo } = this.#read();
    this.#write({
      undo: [...undo, { recording: this.#recording, edit: inverse(edit) }],
      redo: redo.filter((step) => !this.#isOwn(step)),
    });
  }

  /** @param {"undo" | "redo"} direction */
  has(direction) {
    return this.#stacks[direction].some(this.#isOwn);
  }

  /**
   * The edit that undoes or redoes the recording's last one, if there is one.
   * @param {"undo" | "redo"} direction
   */
  take(direction) {
    const stacks = this.#read();
    const at = stacks[direction].findLastIndex(this.#isOwn);
    if (at < 0) return null;
    const [{ edit }] = stacks[direction].splice(at, 1);
    stacks[direction === "undo" ? "redo" : "undo"].push({
      recording: this.#recording,
      edit: inverse(edit),
    });
    this.#write(stacks);
    return edit;
  }
}

/** @param {Edit} edit */
const inverse = ({ remove, add }) => ({ remove: add, add: remove });
