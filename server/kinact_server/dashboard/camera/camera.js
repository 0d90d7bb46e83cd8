// The browser's camera as a live stream on the server.
//
//   webcam → picture → /v1/camera → frame → /v1/streams/NAME → predictions → the overlay
//
// A page links camera.css, and gives an empty element to draw in:
//
//   const camera = new Camera(element, { changed, failed });
//   await camera.start({ model: "exercise" });   // then watch the stream `camera.stream`

import { request } from "../api/api.js";
import { Overlay } from "./overlay.js";
import { PoseLink } from "./poses.js";
import { Sender } from "./sender.js";
import { openWebcam, takePicture } from "./webcam.js";

const RETRY_MS = 1000;

/** @typedef {import("./socket.js").Refusal} Refusal */

export class Camera {
  /** @type {string | null} The stream's name, from when the server has taken it. */
  stream = null;
  /** @type {AbortController | null} */
  #running = null;
  #overlay;
  #changed;
  #failed;

  /**
   * @param {HTMLElement} element
   * @param {{changed: () => void, failed: (error: Error) => void}} listeners
   *   `changed` hears of `isOn` and `stream`. `failed` hears why the camera has stopped by itself.
   */
  constructor(element, { changed, failed }) {
    this.#overlay = new Overlay(element);
    this.#changed = changed;
    this.#failed = failed;
    addEventListener("pagehide", () => this.stop());
  }

  get isOn() {
    return this.#running !== null;
  }

  /**
   * Runs until `stop`. It never throws: a failure goes to `failed`.
   * @param {{model?: string, labels?: string[]}} [wishes] for the stream
   */
  async start(wishes = {}) {
    this.stop();
    const running = new AbortController();
    this.#running = running;
    this.#changed();
    try {
      await this.#run(wishes, running.signal);
    } catch (error) {
      if (running.signal.aborted) return;
      this.stop();
      this.#failed(/** @type {Error} */ (error));
    }
  }

  stop() {
    if (!this.#running) return;
    this.#running.abort();
    this.#running = null;
    this.stream = null;
    this.#overlay.hide();
    this.#changed();
  }

  /**
   * @param {{model?: string, labels?: string[]}} wishes
   * @param {AbortSignal} signal
   */
  async #run(wishes, signal) {
    const overlay = this.#overlay;
    overlay.show("Starting the pose estimator. The first time, it fetches 36 MB.");
    const { skeleton } = await request("v1/models");
    // The server agrees first, so that the camera is never turned on in vain.
    let link = await PoseLink.open(signal);
    overlay.say("Allow this page to use the camera.");
    const { video } = overlay;
    const stopped = await openWebcam(video, signal);
    const sender = new Sender(wishes, signal, (stream) => {
      this.stream = stream;
      this.#changed();
    });

    while (!signal.aborted) {
      try {
        const picture = await takePicture(video, stopped);
        const pose = await link.estimate(picture);
        sender.send(pose.frame);
        overlay.draw(pose, skeleton, sender.trust);
      } catch (error) {
        if (!isPassing(error, signal)) throw error;
        overlay.say("The server cannot be reached. The camera goes on when it is back.");
        link = await reopen(signal);
      }
    }
  }
}

/**
 * @param {unknown} error
 * @param {AbortSignal} signal
 */
function isPassing(error, signal) {
  return !signal.aborted && /** @type {Refusal} */ (error).mayRetry === true;
}

/** @param {AbortSignal} signal */
async function reopen(signal) {
  while (true) {
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    try {
      return await PoseLink.open(signal);
    } catch (error) {
      if (!isPassing(error, signal)) throw error;
    }
  }
}
