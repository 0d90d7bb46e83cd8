// @ts-nocheck
// A recording that was dropped on the page: the server's view of it, and a play head.

import { upload } from "../api/upload.js";
import { Timeline } from "./timeline.js";

export class Clip {
  playing = true;
  chosenEvent = null; // the panels name it for as long as the play head stays
  #tickedAt = null;

  static async open(file, model, { layout, signal, onProgress }) {
    const query = new URLSearchParams({ model: model.name, layout });
    const [detection, classification] = await Promise.all([
      upload(`v1/detect?${query}&include=frames,predictions`, file, { signal, onProgress }),
      upload(`v1/classify?${query}`, file, { signal }).catch((error) => ({ refusal: error.message })),
    ]);
    return new Clip(file.name, model, detection, classification);
  }

  constructor(name, model, { frames, predictions, events, warnings }, classification) {
    Object.assign(this, { name, events, classification, t: 0 });
    this.warnings = [...new Set([...warnings, ...(classification.warnings ?? [])])];
    this.timeline = new Timeline(model, model.min_confidence);
    const stretches = joinClocks(frames);
    this.timeline.frames = frames;
    this.length = frames.at(-1).t;
    const shift = shifter(stretches);
    const shifts = new Map(); // by event: its times may fit several stretches, but its predictions cannot
    for (const prediction of predictions) {
      const by = shift(prediction.t);
      shifts.set(prediction.event, by);
      this.timeline.addPrediction({ ...prediction, t: prediction.t + by });
    }
    for (const event of events) {
      const by = shifts.get(event.id) ?? (stretches.find((each) => holds(each, event.end)) ?? stretches[0]).shift;
      const times = ["start", "decided_at", "end"].map((key) => [key, event[key] + by]);
      this.timeline.events.push({ ...event, ...Object.fromEntries(times), fileStart: event.start });
    }
  }

  get state() {
    return this.timeline.frameAt(this.t).bodies.length ? null : "nobody";
  }

  seek(t) {
    this.t = Math.min(Math.max(t, 0), this.length);
    this.chosenEvent = null;
  }

  /** Go to where an event was decided. Until then, the panels would still tell of the one before. */
  goTo(event) {
    this.seek(event.decided_at);
    this.chosenEvent = event;
  }

  toggle() {
    this.playing = !this.playing;
    if (this.playing && this.t >= this.length) this.t = 0;
  }

  /** Advance to `now`, in milliseconds. Time spent hidden is not played. */
  tick(now) {
    if (this.playing) this.seek(this.t + Math.min((now - (this.#tickedAt ?? now)) / 1000, 0.1));
    this.#tickedAt = now;
    this.playing &&= this.t < this.length;
  }
}

/** Put the frames on one clock that starts at 0. Returns the stretches between the old one's jumps. */
function joinClocks(frames) {
  const stretches = [];
  for (const frame of frames) {
    let last = stretches.at(-1);
    if (!last || frame.restart) {
      const from = last ? last.end + last.shift + 0.5 : 0;
      stretches.push((last = { start: frame.t, shift: from - frame.t }));
    }
    last.end = frame.t;
    frame.t += last.shift;
  }
  return stretches;
}

const holds = ({ start, end }, t) => t >= start - 0.003 && t <= end + 0.003;

/** For times that come in the recording's order: how far each moves. */
function shifter(stretches) {
  let [at, previous] = [0, -Infinity];
  return (t) => {
    if (t < previous || !holds(stretches[at], t)) {
      const next = stretches.findIndex((stretch, index) => index > at && holds(stretch, t));
      if (next >= 0) at = next;
    }
    previous = t;
    return stretches[at].shift;
  };
}
