// A stream's events and predictions. After a lost link it catches up, so no repetition is lost.

import { streamPath } from "../api/api.js";
import { openSocket } from "../camera/socket.js";

const RETRY_MS = 1000;
const DEAD_LINK_MS = 3000; // the server sends a heartbeat each second

export class Watch {
  isConnected = false;
  #stream;
  #received;
  /** @type {WebSocket | null} */
  #socket = null;
  /** @type {string | null} */
  #run = null;
  /** @type {number | "summary"} */
  #cursor = 0;
  #greetedAt = performance.now();
  #timer = 0;

  /**
   * @param {string} stream
   * @param {(message: any) => void} received
   */
  constructor(stream, received) {
    this.#stream = stream;
    this.#received = received;
    this.#connect();
  }

  stop() {
    clearTimeout(this.#timer);
    if (this.#socket) {
      this.#socket.onmessage = null;
      this.#socket.onclose = null;
      this.#socket.close();
    }
    this.isConnected = false;
  }

  #connect() {
    const since = String((performance.now() - this.#greetedAt) / 1000);
    const query = { heartbeat: "1", since, run: this.#run ?? "" };
    const after = this.#run ? String(this.#cursor) : "";
    this.#socket = openSocket(
      `${streamPath(this.#stream)}/watch`,
      { ...query, after },
      { received: (message) => this.#receive(message), closed: () => this.#tryAgain() },
    );
    this.#expectMessage();
  }

  #tryAgain() {
    this.stop();
    this.#timer = setTimeout(() => this.#connect(), RETRY_MS);
  }

  #expectMessage() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#tryAgain(), DEAD_LINK_MS);
  }

  /** @param {any} message */
  #receive(message) {
    this.isConnected = true;
    this.#expectMessage();
    if (message.type === "hello") {
      this.#run = message.run;
      this.#cursor = message.cursor;
      this.#greetedAt = performance.now();
    } else if (message.type === "event" && this.#cursor !== "summary") {
      this.#cursor++;
    } else if (message.type === "summary" || (message.type === "missed" && !message.count)) {
      this.#cursor = "summary";
    }
    this.#received(message);
  }
}
