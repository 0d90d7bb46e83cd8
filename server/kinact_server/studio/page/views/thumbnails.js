// A take as a small picture: its first pose, its furthest one, and the ways of the limbs between.

import { loadPlayback } from "../state/playback.js";

/** @import { Playback, Pose } from "../state/playback.js" */
/** @import { Take } from "../state/spans.js" */

const SVG = "http://www.w3.org/2000/svg";
const SAMPLES = 24;
const YAW = 0.45; // so that a movement towards the sensor shows too
const HEAD = 3;
const TRAILED = [6, 10, 14, 18]; // the wrists and the ankles
const FINGERS_FROM = 21;
const MARGIN_METRES = 0.16;

/** @type {WeakMap<Element, () => Promise<void>>} */
const painters = new WeakMap();
/** @type {Map<string, SVGElement>} */
const drawn = new Map();
let queue = Promise.resolve(); // one file at a time, so that others need not wait for the server

const observer = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    observer.unobserve(target);
    queue = queue.then(painters.get(target));
  }
});

/** @param {Take} take */
export const takeKey = ({ recording, span }) =>
  JSON.stringify([recording.name, recording.version, span?.start, span?.end, span?.body]);

/**
 * It is drawn into `target` once that is scrolled into view.
 * @param {HTMLElement} target
 * @param {Take} take
 * @param {number[]} parents of each joint
 */
export function showThumbnail(target, take, parents) {
  const key = takeKey(take);
  const known = drawn.get(key);
  if (known) return target.replaceChildren(known.cloneNode(true));
  painters.set(target, async () => {
    if (!target.isConnected) return;
    try {
      const picture = pictureOf(posesOf(await loadPlayback(take.recording), take), parents);
      drawn.set(key, picture);
      target.replaceChildren(picture.cloneNode(true));
    } catch {
      target.replaceChildren("!"); // playing it tells why
    }
  });
  observer.observe(target);
}

/**
 * @param {Playback} playback
 * @param {Take} take
 */
function posesOf(playback, { span }) {
  const { start, end } = span ?? playback;
  const track = playback.tracks.find(({ body }) => body === span?.body) ?? playback.tracks[0];
  return Array.from({ length: SAMPLES }, (_, at) => {
    const t = start + ((end - start) * at) / (SAMPLES - 1);
    return track.pose(Math.max(track.framesUpTo(t) - 1, 0));
  });
}

/**
 * @param {Pose[]} poses
 * @param {number[]} parents
 */
function pictureOf(poses, parents) {
  const flat = poses.map((pose) =>
    pose
      .slice(0, FINGERS_FROM)
      .map((point) => point && [Math.cos(YAW) * point[0] - Math.sin(YAW) * point[2], -point[1]]),
  );
  /** @param {Pose} pose */
  const moved = (pose) =>
    pose.reduce((sum, point, joint) => {
      const first = flat[0][joint];
      return point && first ? sum + Math.hypot(point[0] - first[0], point[1] - first[1]) : sum;
    }, 0);
  const furthest = flat.reduce((best, pose) => (moved(pose) > moved(best) ? pose : best));
  /** @param {Pose} pose */
  const bones = (pose) =>
    pose.map((point, joint) => {
      let above = parents[joint];
      while (above >= 0 && !pose[above]) above = parents[above];
      return point && above >= 0 ? `M${pose[above]}L${point}` : "";
    });
  const trails = TRAILED.map((joint) => flat.map((pose) => pose[joint]).filter(Boolean));

  const points = [...flat[0], ...furthest, ...trails.flat()].filter((point) => point !== null);
  const [left, top] = [0, 1].map((axis) => Math.min(...points.map((point) => point[axis])));
  const [right, bottom] = [0, 1].map((axis) => Math.max(...points.map((point) => point[axis])));
  const margin = MARGIN_METRES;
  const box = [left - margin, top - margin, right - left + 2 * margin, bottom - top + 2 * margin];
  const picture = document.createElementNS(SVG, "svg");
  picture.setAttribute("viewBox", box.join(" "));
  const paths = {
    first: bones(flat[0]).join(""),
    trails: trails.map((trail) => (trail.length ? `M${trail.join("L")}` : "")).join(""),
    furthest: bones(furthest).join(""),
    head: furthest[HEAD] ? `M${furthest[HEAD]}h0` : "",
  };
  for (const [name, path] of Object.entries(paths)) {
    const line = picture.appendChild(document.createElementNS(SVG, "path"));
    line.setAttribute("class", name);
    line.setAttribute("d", path);
  }
  return picture;
}
