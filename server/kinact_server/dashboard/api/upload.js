// A file sent to the server, with progress and a way to cancel. `fetch` tells nothing of progress.

import { refusal, token, UNREACHABLE } from "./api.js";

/**
 * @typedef {object} Progress
 * @property {"sending" | "working" | "receiving"} phase
 * @property {number} [share] of the phase, from 0 to 1; the server's work has none
 */

/**
 * Resolves to the JSON reply, and rejects as `request` does.
 * @param {string} path
 * @param {Blob} file
 * @param {{signal?: AbortSignal, onProgress?: (progress: Progress) => void}} [options]
 * @returns {Promise<any>}
 */
export async function upload(path, file, { signal, onProgress = () => {} } = {}) {
  // Or a file that has been moved since it was chosen would look like a server that is away.
  await file
    .slice(0, 1)
    .arrayBuffer()
    .catch(() => Promise.reject(new Error("the browser cannot read it; choose it again")));
  signal?.throwIfAborted();

  return new Promise((resolve, reject) => {
    const call = new XMLHttpRequest();
    call.open("POST", path);
    call.responseType = "json";
    if (token.get()) call.setRequestHeader("Authorization", `Bearer ${token.get()}`);
    call.upload.onprogress = ({ loaded, total }) =>
      onProgress({ phase: "sending", share: loaded / total });
    call.upload.onload = () => onProgress({ phase: "working" });
    call.onprogress = ({ loaded, total }) =>
      onProgress({ phase: "receiving", share: total ? loaded / total : undefined });
    call.onload = () => {
      if (call.status < 300 && call.response) resolve(call.response);
      else reject(refusal(call.response, call.status));
    };
    call.onerror = () => reject(new Error(UNREACHABLE));
    call.onabort = () => reject(signal?.reason);
    signal?.addEventListener("abort", () => call.abort());
    call.send(file);
  });
}
