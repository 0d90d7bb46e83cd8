// The live video, as a mirror shows it, under the skeleton and a hint.

const NOT_TRACKED = 0;
const DISTRUSTED = 0.5;
const JOINT_RADIUS = 0.015; // shares of the picture's shorter side
const DISTRUSTED_RADIUS = 0.024;

// A camera's skeleton has no spine, so its trunk is drawn as a box.
const LIMB_BONES = [
  "Shoulder Elbow",
  "Elbow Wrist",
  "Wrist Hand",
  "Shoulder Hip",
  "Hip Knee",
  "Knee Ankle",
  "Ankle Foot",
];
const BONES = [
  ["ShoulderLeft", "ShoulderRight"],
  ["HipLeft", "HipRight"],
  ...["Left", "Right"].flatMap((side) =>
    LIMB_BONES.map((bone) => bone.split(" ").map((part) => part + side)),
  ),
];

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 */
function shape(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return element;
}

export class Overlay {
  video = document.createElement("video");
  #drawing = shape("svg", { "aria-hidden": "true" });
  #hint = document.createElement("p");
  #element;

  /** @param {HTMLElement} element */
  constructor(element) {
    this.#element = element;
    this.video.muted = true;
    this.video.playsInline = true;
    this.video.ariaLabel = "Your camera, with your skeleton drawn over it";
    this.#hint.role = "status";
    element.classList.add("camera");
    element.hidden = true;
    element.append(this.video, this.#drawing, this.#hint);
  }

  /** @param {string} text */
  show(text) {
    this.#element.hidden = false;
    this.say(text);
  }

  hide() {
    this.#element.hidden = true;
    this.video.srcObject = null;
  }

  /**
   * In place of the skeleton.
   * @param {string} text
   */
  say(text) {
    this.#drawing.replaceChildren();
    this.#showHint(text, "waiting");
  }

  /**
   * @param {import("./poses.js").Pose} pose
   * @param {{joints: string[]}} skeleton
   * @param {Map<string, number>} trust
   */
  draw({ frame, places, hint }, { joints }, trust) {
    this.#showHint(hint?.message ?? "", hint?.code ?? "");
    const { videoWidth: width, videoHeight: height } = this.video;
    const unit = Math.min(width, height);
    const points = (places ?? []).map(([x, y], at) =>
      x === null || y === null || frame.bodies[0].states[at] === NOT_TRACKED
        ? null
        : [x * width, y * height],
    );
    const bones = BONES.map((ends) => {
      const [from, to] = ends.map((joint) => points[joints.indexOf(joint)]);
      return from && to ? `M${from}L${to}` : "";
    });
    const dots = [...trust].flatMap(([joint, share]) => {
      const point = points[joints.indexOf(joint)];
      if (!point) return [];
      const radius = share < DISTRUSTED ? DISTRUSTED_RADIUS : JOINT_RADIUS;
      const dot = shape("circle", { cx: point[0], cy: point[1], r: radius * unit });
      dot.style.setProperty("--trusted", `${Math.round(100 * share)}%`);
      return [dot];
    });
    this.#drawing.setAttribute("viewBox", `0 0 ${width} ${height}`);
    this.#drawing.replaceChildren(shape("path", { d: bones.join("") }), ...dots);
  }

  /**
   * @param {string} text
   * @param {string} kind
   */
  #showHint(text, kind) {
    if (this.#hint.textContent !== text) this.#hint.textContent = text;
    this.#hint.dataset.kind = kind;
  }
}
