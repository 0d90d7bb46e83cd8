// A recording's poses, as the server packs them, and a play head.

import { authorised, refusal } from "../../../dashboard/api/api.js";
import { countUpTo } from "../../../dashboard/state/timeline.js";
import { address } from "./api.js";

/** @import { Recording } from "./types.js" */
/** @typedef {(number[] | null)[]} Pose 25 joints, in metres */

const JOINTS = 25;
const MISSING = -32768;
const IN_VIEW_SECONDS = 0.5; // after a body's last frame
const LIMB_ENDS = [3, 6, 10, 14, 18]; // the head, the wrists and the ankles
const SPEED_FRAMES = 3; // to each side
const MAX_KEPT_BYTES = 100e6;

/** One body, or the only one. */
export class Track {
  /** @type {Float32Array | null} */
  #speeds = null;
  #millimetres;

  /**
   * @param {string | null} body
   * @param {Float64Array} times
   * @param {Int16Array} millimetres
   */
  constructor(body, times, millimetres) {
    this.body = body;
    this.times = times;
    this.#millimetres = millimetres;
  }

  /**
   * How many frames there are up to this time.
   * @param {number} t
   * @returns {number}
   */
  framesUpTo(t) {
    return countUpTo(this.times, t, Number);
  }

  /**
   * @param {number} frame
   * @returns {Pose}
   */
  pose(frame) {
    return Array.from({ length: JOINTS }, (_, joint) => {
      const at = 3 * (frame * JOINTS + joint);
      const point = [...this.#millimetres.subarray(at, at + 3)];
      return point[0] === MISSING ? null : point.map((value) => value / 1000);
    });
  }

  /** Of the quickest limb at each frame, in metres a second. */
  get speeds() {
    const values = this.#millimetres;
    this.#speeds ??= Float32Array.from(this.times, (_, frame) => {
      const first = Math.max(frame - SPEED_FRAMES, 0);
      const last = Math.min(frame + SPEED_FRAMES, this.times.length - 1);
      let furthest = 0;
      for (const joint of LIMB_ENDS) {
        const [a, b] = [3 * (first * JOINTS + joint), 3 * (last * JOINTS + joint)];
        if (values[a] === MISSING || values[b] === MISSING) continue;
        const way = [0, 1, 2].reduce(
          (sum, axis) => sum + (values[b + axis] - values[a + axis]) ** 2,
          0,
        );
        furthest = Math.max(furthest, way);
      }
      return Math.sqrt(furthest) / 1000 / (this.times[last] - this.times[first] || 1);
    });
    return this.#speeds;
  }
}

export class Playback {
  /** @param {ArrayBuffer} bytes */
  constructor(bytes) {
    const headerLength = new DataView(bytes).getUint32(0, true);
    /** @type {{bodies: {id: string | null, frames: number}[], warnings: string[]}} */
    const header = JSON.parse(new TextDecoder().decode(new Uint8Array(bytes, 4, headerLength)));
    const total = header.bodies.reduce((sum, { frames }) => sum + frames, 0);
    const times = new Float64Array(bytes, 4 + headerLength, total);
    const poses = new Int16Array(bytes, times.byteOffset + times.byteLength);
    let end = 0;
    this.tracks = header.bodies.map(({ id, frames }) => {
      const first = end;
      end += frames;
      const own = poses.subarray(3 * JOINTS * first, 3 * JOINTS * end);
      return new Track(id, times.subarray(first, end), own);
    });
    this.warnings = header.warnings;
    this.size = bytes.byteLength;
    this.start = Math.min(...this.tracks.map((track) => track.times[0]));
    this.end = Math.max(...this.tracks.map((track) => track.times[track.times.length - 1]));
  }

  /** @param {number} t */
  frameAt(t) {
    const bodies = this.tracks.flatMap((track) => {
      const frame = track.framesUpTo(t) - 1;
      const inView = frame >= 0 && t - track.times[frame] < IN_VIEW_SECONDS;
      return inView ? [{ id: track.body, joints: track.pose(frame) }] : [];
    });
    return { bodies };
  }
}

/** @type {Map<string, Playback>} The one that was used last is last. */
const kept = new Map();

/** @param {Recording} recording */
export async function loadPlayback({ name, version }) {
  const key = `${version} ${name}`;
  const playback = kept.get(key) ?? (await download(name));
  kept.delete(key);
  let size = [...kept.values()].reduce((sum, each) => sum + each.size, playback.size);
  for (const [oldest, each] of kept) {
    if (size < MAX_KEPT_BYTES) break;
    kept.delete(oldest);
    size -= each.size;
  }
  kept.set(key, playback);
  return playback;
}

/** @param {string} name */
async function download(name) {
  const response = await authorised(address("playback", { name }));
  if (!response.ok) throw refusal(await response.json().catch(() => null), response.status);
  return new Playback(await response.arrayBuffer());
}

const MAX_TICK_SECONDS = 0.1; // so that time spent hidden is not played

export class PlayHead {
  playing = false;
  #tickedAt = 0;

  /**
   * @param {number} start
   * @param {number} end
   */
  constructor(start, end) {
    this.start = start;
    this.end = end;
    this.t = start;
    this.stopAt = end;
  }

  /** @param {number} t */
  seek(t) {
    this.t = Math.min(Math.max(t, this.start), this.end);
  }

  /** @param {{start: number, end: number}} part */
  play(part = { start: this.t < this.end ? this.t : this.start, end: this.end }) {
    this.seek(part.start);
    this.stopAt = Math.min(part.end, this.end);
    this.playing = true;
    this.#tickedAt = performance.now();
  }

  tick() {
    if (!this.playing) return;
    const now = performance.now();
    const passed = Math.min((now - this.#tickedAt) / 1000, MAX_TICK_SECONDS);
    this.#tickedAt = now;
    this.seek(Math.min(this.t + passed, this.stopAt));
    this.playing = this.t < this.stopAt;
  }
}
