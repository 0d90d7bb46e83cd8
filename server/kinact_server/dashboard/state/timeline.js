// @ts-nocheck
// What has happened in a stream or a recording. Every view draws from this, at some time `t`.

export const WINDOW = 20; // seconds that the charts show
const FRESH = 0.35; // seconds for which a prediction describes the present

/** How many of `items`, which are in order of `t`, are at or before `t`. */
export function countUpTo(items, t, timeOf = (item) => item.t) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (timeOf(items[middle]) <= t) low = middle + 1;
    else high = middle;
  }
  return low;
}

export class Timeline {
  frames = [];
  events = []; // an open one has no `end`
  #predictions = new Map(); // by person
  #earlier = new Map(); // by person: the counts of events that are no longer kept

  constructor(model, threshold, counts = {}) {
    this.model = model;
    this.threshold = threshold;
    this.setCounts(counts);
  }

  /** The server's counts, which take in every event that has ended so far. */
  setCounts(byPerson) {
    const entries = Object.entries(byPerson);
    this.#earlier = new Map(entries.map(([n, own]) => [Number(n), new Map(Object.entries(own))]));
    for (const event of this.events) event.counted = "end" in event;
    // After a reset, nobody's own count is higher than their number's.
    for (const [person, own] of this.#predictions) {
      const capped = ([label, count]) => [label, Math.min(count, this.#earlier.get(person)?.get(label) ?? 0)];
      own.at(-1).counts = Object.fromEntries(Object.entries(own.at(-1).counts).map(capped));
    }
  }

  addPrediction(prediction) {
    if (!this.#predictions.has(prediction.person)) this.#predictions.set(prediction.person, []);
    this.#predictions.get(prediction.person).push(prediction);
  }

  /** Of a live stream. No prediction may follow an end, so the last one takes its count. */
  addEvent(event) {
    const last = this.events.findLastIndex((open) => open.id === event.id);
    this.events[last < 0 ? this.events.length : last] = event;
    const prediction = this.#predictions.get(event.person)?.at(-1);
    if (prediction && "end" in event) {
      Object.assign(prediction, { event: null, counts: { ...prediction.counts, [event.label]: event.count } });
    }
  }

  /** Forget what is over at `start`, or everything, so that memory stays flat. Counts stay. */
  forget(start = Infinity) {
    for (const [person, own] of this.#predictions) {
      own.splice(0, Math.min(countUpTo(own, start), own.length - 1)); // the last has their counts
      if (start === Infinity) this.#predictions.delete(person);
    }
    const needed = (event) => this.#predictions.get(event.person)?.at(-1).event === event.id;
    const stays = (event) => !("end" in event) || event.end > start || needed(event);
    for (const event of this.events.filter((each) => !stays(each))) {
      if (!this.#earlier.has(event.person)) this.#earlier.set(event.person, new Map());
      tally(this.#earlier.get(event.person), event);
    }
    this.events = this.events.filter(stays);
  }

  frameAt(t) {
    return this.frames[Math.max(countUpTo(this.frames, t) - 1, 0)];
  }

  predictions(person, start, end) {
    const own = this.#predictions.get(person) ?? [];
    return own.slice(countUpTo(own, start), countUpTo(own, end + 0.003));
  }

  latest(person, t) {
    return this.predictions(person, t - FRESH - 1 / this.model.rate_hz, t).at(-1);
  }

  /** Everyone who has been seen lately or has counts, by number. */
  people() {
    const counted = [...this.#earlier].filter(([, own]) => own.size).map(([person]) => person);
    const acted = this.events.map(({ person }) => person); // events that were caught up on have no predictions
    return [...new Set([...this.#predictions.keys(), ...counted, ...acted])].sort((a, b) => a - b);
  }

  /** The last that is known of a person at `t`, however old. */
  #lastKnown(person, t) {
    const own = this.#predictions.get(person) ?? [];
    return own[countUpTo(own, t + 0.003) - 1];
  }

  /** Over the whole run, for everyone who has had this number. */
  totalsAt(person, t) {
    const totals = new Map(this.#earlier.get(person));
    for (const event of this.events) {
      if (event.person === person && event.end <= t + 0.003) tally(totals, event);
    }
    return totals;
  }

  /** Since this person came into view. */
  countsAt(person, t) {
    const prediction = this.#lastKnown(person, t);
    if (!prediction) return this.totalsAt(person, t);
    const counts = new Map(Object.entries(prediction.counts));
    // In a recording, an action that ends with it, or with its person leaving, has no prediction after it.
    const last = this.events.findLast(({ id }) => id === prediction.event);
    if (last?.end <= t + 0.003) counts.set(last.label, last.count);
    return counts;
  }
}

function tally(counts, { label, completed, counted }) {
  if (completed && !counted) counts.set(label, (counts.get(label) ?? 0) + 1);
}
