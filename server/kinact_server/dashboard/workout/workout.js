// How far a workout has got. It takes a stream's messages, and knows nothing of the page.

/**
 * @typedef {import("./plan.js").Exercise} Exercise
 *
 * @typedef {object} Measures
 * @property {number | null} rest_degrees
 * @property {number | null} peak_degrees
 * @property {number | null} hold_seconds
 * @property {number | null} quality
 * @property {string[]} faults
 *
 * @typedef {object} ActionEvent
 * @property {number} id
 * @property {string} phase
 * @property {number} person
 * @property {string} label
 * @property {boolean} completed
 * @property {Measures} measures
 *
 * @typedef {{t: number, person: number, event: number | null, degrees: number | null}} Prediction
 */

const IN_VIEW_SECONDS = 1.5;
const MAX_EVENTS = 2000; // that the server makes a summary of

export class Workout {
  /** @type {(ActionEvent & {exercise: number, set: number})[]} */
  events = [];
  /** Repetitions so far in this set. */
  count = 0;
  /** @type {ActionEvent | null} What the person did last in this set, whatever it was. */
  lastEvent = null;
  /** @type {{t: number, degrees: number}[]} The main angle in the repetition that is under way. */
  angles = [];
  #plan;
  #sets;
  #setsDone = 0;
  #restEndsAt = 0;
  /** @type {number | null} Whoever has begun the set. */
  #person = null;
  /** @type {ActionEvent | null} */
  #open = null;
  /** @type {Map<number, number>} When each person was last seen, on the stream's clock. */
  #seenAt = new Map();
  #latestT = 0;
  #predictionCameAt = -Infinity;

  /** @param {import("./plan.js").Plan} plan */
  constructor(plan) {
    this.#plan = plan;
    this.#sets = plan.exercises.flatMap(({ sets }, exercise) =>
      Array.from({ length: sets }, (_, at) => ({ exercise, set: at + 1 })),
    );
  }

  get isOver() {
    return this.#setsDone >= this.#sets.length || this.events.length >= MAX_EVENTS;
  }

  /** The set that is under way, or that follows the rest. */
  get #current() {
    return this.#sets[Math.min(this.#setsDone, this.#sets.length - 1)];
  }

  get exercise() {
    return this.#plan.exercises[this.#current.exercise];
  }

  get set() {
    return this.#current.set;
  }

  /** Seconds, or 0 during a set. */
  get restLeft() {
    return Math.max(this.#restEndsAt - performance.now(), 0) / 1000;
  }

  get isAnyoneInView() {
    return performance.now() - this.#predictionCameAt < 1000 * IN_VIEW_SECONDS;
  }

  get isUnderWay() {
    return this.#open?.label === this.exercise.label;
  }

  /** @param {number} seconds */
  rest(seconds) {
    this.#restEndsAt = performance.now() + 1000 * seconds;
  }

  /** The rest, or what is left of the set. */
  skip() {
    if (!this.restLeft) this.#endSet();
    this.rest(0);
  }

  /** A new run has its own people and its own event ids. */
  forgetRun() {
    this.#person = null;
    this.#open = null;
    this.angles = [];
  }

  /** @param {Prediction} prediction */
  takePrediction({ t, person, event, degrees }) {
    this.#seenAt.set(person, t);
    this.#latestT = t;
    this.#predictionCameAt = performance.now();
    if (event === this.#open?.id && degrees !== null) this.angles.push({ t, degrees });
  }

  /**
   * Returns the number that it gets in its set, or null if it does not count.
   * @param {ActionEvent} event
   */
  takeEvent(event) {
    if (this.isOver || this.#isOfBystander(event)) return null;
    this.angles = [];
    this.#open = event.phase === "decided" ? event : null;
    if (this.restLeft) return null;
    const isWanted = event.label === this.exercise.label;
    if (isWanted) this.#person = event.person;
    if (this.#open) return null;

    this.lastEvent = event;
    if (!isWanted) return null;
    this.events.push({ ...event, ...this.#current });
    if (!event.completed) return null;
    const number = ++this.count;
    if (number >= this.exercise.repetitions) {
      this.#endSet();
      this.rest(this.#plan.rest);
    }
    return number;
  }

  #endSet() {
    this.#setsDone++;
    this.count = 0;
    this.lastEvent = null;
  }

  /** @param {ActionEvent} event */
  #isOfBystander({ person }) {
    return this.#person !== null && person !== this.#person && this.#isInView(this.#person);
  }

  /**
   * Events that catch up come without predictions, so whoever was in view then still is.
   * @param {number} person
   */
  #isInView(person) {
    return Math.abs(this.#latestT - (this.#seenAt.get(person) ?? Infinity)) < IN_VIEW_SECONDS;
  }
}
