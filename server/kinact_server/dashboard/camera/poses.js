// The server's pose estimator. One picture is on its way at a time, so none ever queues.

import { openSocket, Refusal } from "./socket.js";

const ANSWER_MS = 5000; // with no answer for this long, the link is dead
const LOST = 1006;

/**
 * @typedef {object} Pose
 * @property {{t: number, bodies: {states: number[]}[]}} frame
 * @property {([number, number] | [null, null])[] | null} places each joint, as shares of the picture
 * @property {{code: string, message: string} | null} hint
 */

export class PoseLink {
  #socket;
  /** @type {{resolve: (message: any) => void, reject: (error: Error) => void} | null} */
  #waiting = null;
  /** @type {Error | null} */
  #failure = null;

  /** @param {AbortSignal} signal */
  static async open(signal) {
    signal.throwIfAborted();
    const link = new PoseLink(signal);
    await link.#nextMessage(); // its `hello`
    return link;
  }

  /** @param {AbortSignal} signal */
  constructor(signal) {
    this.#socket = openSocket(
      "v1/camera",
      {},
      {
        received: (message) => {
          if (message.type === "error") this.#fail(new Error(message.message));
          else this.#waiting?.resolve(message);
        },
        closed: (refusal) => this.#fail(refusal),
      },
    );
    signal.addEventListener("abort", () => this.#fail(signal.reason));
  }

  /**
   * @param {import("./webcam.js").Picture} picture
   * @returns {Promise<Pose>}
   */
  async estimate({ t, jpeg }) {
    if (this.#failure) throw this.#failure;
    const message = new Uint8Array(Float64Array.BYTES_PER_ELEMENT + jpeg.length);
    new DataView(message.buffer).setFloat64(0, t, true);
    message.set(jpeg, Float64Array.BYTES_PER_ELEMENT);
    this.#socket.send(message);
    const deadline = setTimeout(() => this.#fail(new Refusal(null, LOST)), ANSWER_MS);
    return this.#nextMessage().finally(() => clearTimeout(deadline));
  }

  #nextMessage() {
    return new Promise((resolve, reject) => {
      this.#waiting = { resolve, reject };
    });
  }

  /** @param {Error} error */
  #fail(error) {
    this.#failure ??= error;
    this.#waiting?.reject(this.#failure);
    this.#socket.close();
  }
}
