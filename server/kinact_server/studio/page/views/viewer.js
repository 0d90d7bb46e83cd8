// The stage, which shows a live stream or a recording, and the choice of that stream.

import { token } from "../../../dashboard/api/api.js";
import { Live } from "../../../dashboard/api/live.js";
import { Camera } from "../../../dashboard/camera/camera.js";
import { option } from "../../../dashboard/views/panels.js";
import { Stage } from "../../../dashboard/views/stage.js";
import { $, element } from "../../../dashboard/views/text.js";
import { colours } from "../../../dashboard/views/theme.js";
import { button, codeBlock, hint, onClick, rebuild, warn } from "./parts.js";

export const TRIAL_STREAM = "studio";
const SOURCE_KEY = "kinact-studio-source";
/** @type {Record<string, string[]>} */
const LIVE_STATES = {
  nobody: ["Nobody in view", "Stand back until your whole body is seen."],
  unusable: ["These bodies cannot be used", "None has the size and shape of a person."],
  silent: ["No frames are arriving", "Check the sensor's cables, and the sender's network."],
  "sender-lost": ["The sender's link is lost", "This goes on when it is back."],
};

export const serverOptions = () =>
  option("server", location.origin, "URL") + option("token", token.get() ?? "", "TOKEN");

export class Viewer {
  /** @type {string | null} The stream to record and to try on. */
  #chosen = sessionStorage.getItem(SOURCE_KEY);
  /** @type {{parents: number[]} | null} Kept while the server is away. */
  #skeleton = null;
  #stage;
  #camera;
  #changed;

  /** @param {() => void} changed */
  constructor(changed) {
    this.#changed = changed;
    /** @type {any} */
    this.live = new Live(changed, () => {});
    this.#stage = new Stage($("#skeletons"), changed, () => {});
    this.#camera = new Camera($("#camera"), {
      changed: () => this.#choose(this.#camera.stream ?? this.#chosen),
      failed: ({ message }) => warn(message),
    });
    onClick("#use-camera", () => (this.#camera.isOn ? this.#camera.stop() : this.#camera.start()));
    $("#source").onchange = () => {
      this.#camera.stop(); // its video would cover the other stream's skeletons
      this.#choose($("#source").value);
    };
  }

  /** @returns {string[]} */
  get #sources() {
    const names = this.live.streams.map((/** @type {{name: string}} */ { name }) => name);
    return names.filter((/** @type {string} */ name) => name !== TRIAL_STREAM);
  }

  /** The chosen stream if it is live, or else another that is. */
  get source() {
    const { stream } = this.#camera;
    return stream ?? this.#sources.find((name) => name === this.#chosen) ?? this.#sources.at(0);
  }

  /** @returns {string[]} */
  get modelNames() {
    return this.live.server?.models.map((/** @type {{name: string}} */ { name }) => name) ?? [];
  }

  /** @returns {number[] | undefined} Each joint's parent. */
  get parents() {
    return this.#skeleton?.parents;
  }

  /** @param {string | null} name */
  #choose(name) {
    this.#chosen = name;
    if (name) sessionStorage.setItem(SOURCE_KEY, name);
    this.#changed();
  }

  drawHeader() {
    this.#skeleton = this.live.server?.skeleton ?? this.#skeleton;
    const names = this.#sources;
    rebuild($("#source"), names, () => names.map((name) => new Option(name, name)));
    if (this.source && $("#source").value !== this.source) $("#source").value = this.source;
    $("#source").parentElement.hidden = !names.length;
    $("#use-camera").hidden = !(this.#camera.isOn || this.live.server?.camera);
    $("#use-camera").ariaPressed = String(this.#camera.isOn);
  }

  /**
   * Returns whether that stream is arriving.
   * @param {boolean} isTrial the trial's stream with its trust, in place of the source
   */
  showLive(isTrial) {
    const { live, source } = this;
    const wanted = isTrial ? TRIAL_STREAM : source;
    if (wanted && live.name !== wanted) live.choose(wanted);
    live.pause(false);
    $("#stage").dataset.shows = "live";
    const { timeline, t, stale } = live;
    const isArriving = Boolean(source) && !stale;
    if (isTrial) this.#stage.draw({ timeline, t, stale, skeleton: this.#skeleton });
    else this.#drawFrame(isArriving ? timeline.frameAt(t) : undefined, () => colours.accent);

    if (this.#camera.isOn || (source && !live.state)) this.#say();
    else if (source) this.#say(...(LIVE_STATES[live.state] ?? ["Connecting…"]));
    else if (live.server) this.#askForSource();
    else this.#say("Waiting for the studio…");
    return isArriving;
  }

  /**
   * @param {object | undefined} frame
   * @param {(body: string | null) => string} colourOf
   */
  showFrame(frame, colourOf) {
    this.showMessage();
    this.#drawFrame(frame, colourOf);
  }

  /**
   * In place of any skeleton.
   * @param {string} [title]
   * @param {string} [text]
   * @param {...HTMLElement} more
   */
  showMessage(title, text, ...more) {
    this.live.pause(true);
    $("#stage").dataset.shows = "recording";
    if (title) this.#drawFrame(undefined, () => colours.bone);
    this.#say(title, text, ...more);
  }

  /**
   * @param {object | undefined} frame
   * @param {(body: string | null) => string} colourOf
   */
  #drawFrame(frame, colourOf) {
    const timeline = { people: () => [], frameAt: () => frame };
    this.#stage.draw({ timeline, colourOf, skeleton: this.#skeleton });
  }

  /**
   * @param {string} [title]
   * @param {string} [text]
   * @param {...HTMLElement} more
   */
  #say(title, text = "", ...more) {
    $("#state").hidden = !title;
    rebuild($("#state"), [title, text, more.length], () => [
      element("h2", {}, title ?? ""),
      element("p", {}, text),
      ...more,
    ]);
  }

  #askForSource() {
    const start = button("Use my camera", () => this.#camera.start(), {
      className: "primary large",
    });
    const kinect = codeBlock(`kinact capture${serverOptions()}`);
    if (this.live.server.camera) {
      const text = "Only skeletons are kept. No picture is stored, or leaves this computer.";
      this.#say("Step in front of a camera", text, start, hint("Or send a Kinect:"), kinect);
    } else {
      const camera = hint('For a webcam, install the extra "camera", and start the studio again.');
      this.#say("No live stream yet", "Send a Kinect with this command.", kinect, camera);
    }
  }
}
