// @ts-nocheck
// Every body as a skeleton, with its joints coloured by trust.

import { Camera } from "./camera.js";
import { Surface } from "../charts/surface.js";
import { jointText } from "./text.js";
import { colours, DISTRUSTED, trustColour } from "./theme.js";

const KEYS = { ArrowLeft: [-0.15, 0], ArrowRight: [0.15, 0], ArrowUp: [0, 0.1], ArrowDown: [0, -0.1] };

const MARGIN = 6; // pixels between a name and the edge

const isReal = (point) => point?.every((v) => v !== null && Math.abs(v) < 50) && point.some(Boolean);

/** The 25 joints of the Kinect v2, with null for those that are missing. */
function poseOf({ joints, states }) {
  const points = joints.map((point, at) => (isReal(point) && states?.[at] !== 0 ? point : null));
  if (points.length === 25) return points;
  return [points[0], points[1], null, ...points.slice(3), points[2], null, null, null, null];
}

export class Stage {
  #camera = new Camera();
  #targets = []; // the joints that can be clicked, where they were last drawn

  /** `picked` gets a joint's name and its person. */
  constructor(canvas, changed, picked) {
    this.surface = new Surface(canvas, changed);
    let dragged = null; // pixels since the press
    canvas.onpointerdown = (event) => {
      dragged = 0;
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) => {
      const joint = this.#under(event)?.joint;
      if (joint) canvas.title = jointText(joint);
      else canvas.removeAttribute("title");
      if (dragged === null) return;
      dragged += Math.hypot(event.movementX, event.movementY);
      this.#camera.turn(event.movementX / 120, event.movementY / 200);
      changed();
    };
    canvas.onpointerup = (event) => {
      const target = dragged < 6 && this.#under(event);
      if (target) picked(target.joint, target.person);
      dragged = null;
    };
    canvas.onpointercancel = () => (dragged = null);
    canvas.onkeydown = (event) => {
      if (event.key === "Home") this.#camera.home();
      else if (event.key in KEYS) this.#camera.turn(...KEYS[event.key]);
      else return;
      event.preventDefault();
      changed();
    };
  }

  #under({ offsetX, offsetY }) {
    const distance = ({ x, y }) => Math.hypot(x - offsetX, y - offsetY);
    const nearest = this.#targets.toSorted((a, b) => distance(a) - distance(b))[0];
    return nearest && distance(nearest) < 1.4 * this.surface.rem ? nearest : null;
  }

  draw(view) {
    const { surface } = this;
    const { timeline, t, skeleton, stale } = view;
    const latest = timeline?.people().map((person) => timeline.latest(person, t)) ?? [];
    const bodies = ((skeleton && !stale && timeline?.frameAt(t)?.bodies) || [])
      .map((body) => ({ id: body.id, pose: poseOf(body), prediction: latest.find((each) => each?.body === body.id) }))
      .filter(({ pose }) => pose.some(Boolean));
    this.#camera.follow(bodies.map(({ pose }) => pose.filter(Boolean)));
    const project = this.#camera.projection(surface.width, surface.height);
    surface.clear();
    this.#drawFloor(project);
    this.#targets = [];
    for (const body of bodies) body.points = body.pose.map((point) => point && project(point));
    const nearness = ({ points }) => points.find(Boolean)[2];
    for (const body of bodies.sort((a, b) => nearness(a) - nearness(b))) {
      this.#drawBody(body, view, bodies.length > 1);
    }
  }

  #drawFloor(project) {
    const { x = 0, z = 0, floor = 0, width = 1.7 } = this.#camera.target ?? {};
    const radius = 0.5 * width - 0.25;
    const lines = [];
    for (let offset = -3; offset <= 3; offset++) {
      const [across, half] = [(offset * radius) / 3.5, radius * Math.sqrt(1 - (offset / 3.5) ** 2)];
      lines.push([x + across, z - half], [x + across, z + half], null);
      lines.push([x - half, z + across], [x + half, z + across], null);
    }
    for (let step = 0; step <= 48; step++) {
      const angle = (step * Math.PI) / 24;
      lines.push([x + radius * Math.cos(angle), z + radius * Math.sin(angle)]);
    }
    this.surface.line(lines.map((point) => point && project([point[0], floor, point[1]])), colours.line);
  }

  #drawBody({ id, points, prediction }, { timeline, skeleton, person, joint: chosen, colourOf }, crowd) {
    const { surface } = this;
    const scale = points.find(Boolean)[2];
    const bones = points.flatMap((point, at) => {
      let above = skeleton.parents[at];
      while (above >= 0 && !points[above]) above = skeleton.parents[above];
      return point && above >= 0 ? [points[above], point, null] : [];
    });
    const head = points[skeleton.joints.indexOf("Head")];
    if (colourOf) {
      // A plain figure, where there is no trust to show.
      surface.line(bones, colourOf(id), 0.04 * scale);
      if (head) surface.dot(head[0], head[1], 0.085 * head[2], colourOf(id));
      return;
    }
    surface.line(bones, colours.bone, 0.024 * scale);
    if (!prediction) return;

    const mine = prediction.person === person;
    const top = head ?? points.find(Boolean);
    if (crowd) {
      const style = { colour: mine ? colours.accent : colours.muted, align: "center", weight: 650, size: 1 };
      surface.text(String(prediction.person), top[0], top[1] - 0.1 * scale - 0.7 * surface.rem, style);
    }
    const names = [];
    timeline.model.joints.forEach((joint, at) => {
      const point = points[skeleton.joints.indexOf(joint)];
      if (!point) return;
      const [[x, y], trust] = [point, prediction.trust[at]];
      const radius = (joint === "Head" ? 0.085 : 0.036) * point[2];
      // Distrust shows in size and in words too, and not in colour alone.
      if (trust < DISTRUSTED) surface.dot(x, y, radius + 0.04 * scale, null, trustColour(trust), 2.5);
      else if (mine && joint === chosen) surface.dot(x, y, radius + 0.02 * scale, null, colours.text);
      surface.dot(x, y, radius, trustColour(trust), colours.card);
      if (trust < DISTRUSTED) {
        const side = x < top[0] ? -1 : 1;
        names.push({ text: jointText(joint), x: x + side * (radius + 0.07 * scale), y, side });
      }
      this.#targets.push({ x, y, joint, person: prediction.person });
    });
    this.#drawNames(names);
  }

  /** Over the joints, one below the other, and moved inwards where one would run off the canvas. */
  #drawNames(names) {
    const { surface } = this;
    const taken = []; // the heights at which a name stands already
    for (const { text, x, y, side } of names) {
      const style = { colour: colours.warn, align: side < 0 ? "right" : "left", weight: 650, size: 0.95, halo: true };
      let height = y;
      while (taken.some((other) => Math.abs(other - height) < 1.1 * surface.rem)) height += 2;
      taken.push(height);
      const width = surface.measure(text, style.size, style.weight) + MARGIN;
      surface.text(text, side < 0 ? Math.max(x, width) : Math.min(x, surface.width - width), height, style);
    }
  }
}
