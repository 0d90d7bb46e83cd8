// Deleting a recording, and bringing it back.

import { post } from "../state/api.js";
import { button, tell } from "./parts.js";

/** @import { Store } from "../state/store.js" */

/**
 * @param {Store} store
 * @param {string} name
 */
export async function deleteRecording(store, name) {
  await store.outbox?.send();
  const { id } = await post("files/delete", { name });
  await store.refresh();
  const undo = button("Undo", () => restoreRecording(store, id));
  tell(`${name} is deleted. “Record” lists it, to bring it back.`, undo);
}

/**
 * @param {Store} store
 * @param {number} id
 */
export async function restoreRecording(store, id) {
  const { name } = await post(`trash/${id}/restore`);
  await store.refresh();
  tell(`${name} is back.`);
}
