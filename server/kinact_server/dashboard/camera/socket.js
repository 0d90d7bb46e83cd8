// A WebSocket to the page's own server, and why it was closed.

import { token } from "../api/api.js";

const DO_NOT_RETRY = 1008;
const IDLE = "idle"; // as after the computer has slept

/** The end of a connection. `code` is the server's, if it gave one. */
export class Refusal extends Error {
  /**
   * @param {{code: string, message: string} | null} error the last fatal `error` message
   * @param {number} closeCode
   */
  constructor(error, closeCode) {
    super(error?.message ?? "the server cannot be reached");
    this.code = error?.code;
    this.mayRetry = closeCode !== DO_NOT_RETRY || this.code === IDLE;
  }
}

/**
 * @param {string} path
 * @param {Record<string, string>} query
 * @param {{received: (message: any) => void, closed: (refusal: Refusal) => void}} listeners
 */
export function openSocket(path, query, { received, closed }) {
  const url = new URL(path, document.baseURI);
  url.protocol = url.protocol.replace("http", "ws");
  url.search = new URLSearchParams(query).toString();
  const secret = token.get();
  if (secret) url.searchParams.set("token", secret); // a browser's WebSocket takes no header

  const socket = new WebSocket(url);
  /** @type {{code: string, message: string} | null} */
  let fatal = null;
  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    if (message.type === "error" && message.fatal) fatal = message;
    else received(message);
  };
  socket.onclose = ({ code }) => closed(new Refusal(fatal, code));
  return socket;
}
