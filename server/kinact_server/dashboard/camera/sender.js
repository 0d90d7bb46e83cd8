// The camera's frames as a stream. After a lost link it resumes its run.

import { streamPath } from "../api/api.js";
import { openSocket } from "./socket.js";

const NAME = "camera"; // or `camera-2` and so on, if another page has that
const RETRY_MS = 1000;
const MAX_UNSENT_BYTES = 16_000; // about half a second of frames

export class Sender {
  /** @type {Map<string, number>} The latest trust in each of the model's joints. */
  trust = new Map();
  #query;
  #signal;
  #named;
  #number = 1;
  #socket;
  /** @type {string[] | null} The model's, from this link's `hello`. */
  #joints = null;
  /** @type {Error | null} */
  #failure = null;

  /**
   * @param {{model?: string, labels?: string[]}} wishes
   * @param {AbortSignal} signal ends the run
   * @param {(stream: string) => void} named hears the name, once the server has taken it
   */
  constructor({ model, labels }, signal, named) {
    const key = crypto.randomUUID();
    this.#query = { key, resume: "1", model: model ?? "", labels: labels?.join() ?? "" };
    this.#signal = signal;
    this.#named = named;
    this.#socket = this.#connect();
    signal.addEventListener("abort", () => {
      if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send('{"type": "end"}');
      else this.#socket.close();
    });
  }

  /**
   * Drops the frame while the link is away or behind. Throws if the stream was refused for good.
   * @param {object} frame
   */
  send(frame) {
    if (this.#failure) throw this.#failure;
    if (this.#joints && this.#socket.bufferedAmount < MAX_UNSENT_BYTES) {
      this.#socket.send(JSON.stringify(frame));
    }
  }

  /** @returns {WebSocket} */
  #connect() {
    const name = this.#number === 1 ? NAME : `${NAME}-${this.#number}`;
    return openSocket(streamPath(name), this.#query, {
      received: (message) => this.#receive(message),
      closed: (refusal) => this.#carryOn(refusal),
    });
  }

  /** @param {any} message */
  #receive(message) {
    if (this.#signal.aborted) return;
    if (message.type === "hello") {
      this.#joints = message.model.joints;
      this.#named(message.stream);
    } else if (message.type === "prediction") {
      this.trust = new Map(this.#joints?.map((joint, at) => [joint, message.trust[at]]));
    }
  }

  /** @param {import("./socket.js").Refusal} refusal */
  #carryOn(refusal) {
    this.#joints = null;
    const connect = () => {
      if (!this.#signal.aborted) this.#socket = this.#connect();
    };
    if (refusal.code === "stream_in_use") {
      this.#number++;
      connect();
    } else if (refusal.mayRetry) {
      setTimeout(connect, RETRY_MS);
    } else {
      this.#failure = refusal;
    }
  }
}
