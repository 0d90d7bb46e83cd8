// What the server says of the folder and of its own work. It is asked again and again, since other
// tabs and programs change both.

import { get, post } from "./api.js";
import { Outbox } from "./outbox.js";
import { actionsOf, edited, IDLE, labelKey, UNSURE, withSpans } from "./spans.js";

/** @import { Action } from "./spans.js" */
/** @import { Edit, Model, Recording, Span, Status } from "./types.js" */

export const MODEL_NAME = "mine"; // under which the model in use is served
const FOLDER_MS = 2000;
const STATUS_MS = 500;
const RECORDING_STATUS_MS = 100; // the prompts come this way
const REST_PER_WORK = 5; // so that a huge folder does not keep the server busy
const MAX_REST_MS = 10_000;

export class Store {
  /** @type {string | null} Null until the first reply. */
  folder = null;
  /** @type {Recording[]} With the edits that are not saved yet. */
  recordings = [];
  /** @type {Map<string, Action>} */
  actions = new Map();
  /** @type {{id: number, name: string}[]} */
  trash = [];
  /** @type {Model[]} The newest first. */
  models = [];
  /** @type {Status} */
  status = { recording: null, job: null, trial_source: null };
  /** @type {(Error & {code?: string}) | null} Why the folder could not be read just now. */
  error = null;
  /** @type {Outbox | null} */
  outbox = null;
  unsavedEdits = 0;
  /** It rises when the folder changes, so that a view can tell whether to draw itself again. */
  version = 0;
  /** @type {Recording[]} */
  #saved = [];
  /** @type {Map<string, string>} Spellings by key, in the order of their first appearance. */
  #labels = new Map();
  /** @type {Map<string, number>} By spelling; a timeline asks for thousands in each picture. */
  #places = new Map();
  #revision = "";
  #requests = 0;
  #overtaken = 0; // the last request whose reply would be older than what is shown
  #commands = 0;
  #changed;

  /** @param {() => void} changed */
  constructor(changed) {
    this.#changed = changed;
    addEventListener("storage", () => this.#update());
    repeat(
      () => this.refresh(),
      (took) => Math.min(Math.max(FOLDER_MS, REST_PER_WORK * took), MAX_REST_MS),
    );
    repeat(
      () => this.#askStatus(),
      () => (this.status.recording?.running ? RECORDING_STATUS_MS : STATUS_MS),
    );
  }

  /** The actions' names. Each keeps its place, and so its colour and its key. */
  get labels() {
    return [...this.#labels.values()];
  }

  get modelInUse() {
    return this.models.find((model) => model.in_use);
  }

  /** @param {string} label */
  takesOf(label) {
    return this.actions.get(labelKey(label))?.takes ?? [];
  }

  /**
   * Returns the spelling that the action has already, if it is not new.
   * @param {string} label
   */
  learnLabel(label) {
    const key = labelKey(label);
    if (![IDLE, UNSURE].includes(key) && !this.#labels.has(key)) this.#labels.set(key, label);
    return this.#labels.get(key) ?? label;
  }

  /** @param {string} label */
  labelIndex(label) {
    const index = this.#places.get(label) ?? [...this.#labels.keys()].indexOf(labelKey(label));
    if (index >= 0) this.#places.set(label, index);
    return index;
  }

  /**
   * @param {string} name
   * @param {Edit} edit
   */
  edit(name, edit) {
    this.outbox?.add(name, edit);
  }

  /**
   * A route that replies with the status. The edits are saved first, so that it sees them.
   * @param {string} route
   * @param {Record<string, string>} [query]
   * @param {unknown} [body]
   */
  async command(route, query, body) {
    await this.outbox?.send();
    const status = await post(route, query, body);
    this.#commands++;
    this.#setStatus(status);
  }

  async refresh() {
    await this.outbox?.send();
    const mine = ++this.#requests;
    try {
      const reply = await get("folder", { unless: this.#revision });
      this.error = null;
      if (mine > this.#overtaken) {
        this.#overtaken = mine;
        if (reply.recordings) this.#take(reply); // it has none if nothing has changed
      }
    } catch (error) {
      this.error = /** @type {Error} */ (error);
    }
    this.#changed();
  }

  /** @param {any} reply */
  #take({ revision, folder, recordings, trash, models }) {
    if (folder !== this.folder) {
      this.outbox = new Outbox(folder, this.#editWasSaved.bind(this), () => this.#update());
      this.outbox.send();
    }
    Object.assign(this, { folder, trash, models });
    [this.#revision, this.#saved] = [revision, recordings];
    this.#update();
  }

  /**
   * @param {string} name
   * @param {Span[]} spans
   * @param {Edit} edit
   */
  #editWasSaved(name, spans, edit) {
    this.#overtaken = this.#requests;
    this.#revision = "";
    this.#saved = this.#saved.map((each) =>
      each.name === name ? withSpans(each, spans, edit) : each,
    );
  }

  #update() {
    const unsaved = this.outbox?.unsaved() ?? [];
    this.unsavedEdits = unsaved.length;
    this.recordings = this.#saved.map((recording) =>
      unsaved
        .filter(({ name }) => name === recording.name)
        .reduce((before, { edit }) => edited(before, edit), recording),
    );
    this.actions = actionsOf(this.recordings);
    for (const { label } of this.actions.values()) this.learnLabel(label);
    this.version++;
    this.#changed();
  }

  async #askStatus() {
    const commands = this.#commands;
    const status = await get("status").catch(() => null); // `refresh` tells of the cause
    if (status && commands === this.#commands) this.#setStatus(status);
  }

  /** @param {Status} status */
  #setStatus(status) {
    /** @param {Status} of */
    const stage = (of) => [of.recording?.running, of.job?.state].join();
    if (stage(status) !== stage(this.status)) this.refresh();
    this.status = status;
    this.#changed();
  }
}

/**
 * While the page can be seen.
 * @param {() => Promise<void>} work
 * @param {(took: number) => number} pause both in milliseconds
 */
async function repeat(work, pause) {
  for (;;) {
    const start = performance.now();
    if (!document.hidden) await work();
    await new Promise((resolve) => setTimeout(resolve, pause(performance.now() - start)));
  }
}
