// Files that are dropped on the page, into the folder.

import { isLabelsFile, isRecording } from "../../../dashboard/api/dropped.js";
import { upload } from "../../../dashboard/api/upload.js";
import { address } from "./api.js";

/** @import { Dropped } from "../../../dashboard/api/dropped.js" */
/** @import { Progress } from "../../../dashboard/api/upload.js" */
/** @import { Recording } from "./types.js" */

/** @param {string} path */
const stemOf = (path) => path.replace(/(\.labels)?\.[^./]*$/i, "").toLowerCase();

/**
 * A dropped folder is taken as a data folder, so its own name is left out.
 * @param {Dropped[]} files
 */
function withoutTheirFolder(files) {
  const top = `${files[0].path.split("/")[0]}/`;
  if (!files.every(({ path }) => path.startsWith(top))) return files;
  return files.map(({ path, file }) => ({ path: path.slice(top.length), file }));
}

/**
 * As in training, `wave.mp4` beside `wave.jsonl` is only there to be looked at.
 * @param {Dropped[]} files
 */
function withoutVideosOfRecordings(files) {
  /** @param {Dropped} dropped */
  const isVideo = ({ file }) => file.type.startsWith("video/");
  const stems = new Set(files.filter((each) => !isVideo(each)).map(({ path }) => stemOf(path)));
  return files.filter((each) => !(isVideo(each) && stems.has(stemOf(each.path))));
}

/**
 * Returns the new recordings' names, and why other files were left out.
 * @param {Dropped[]} dropped
 * @param {Recording[]} present a labels file may be for one of these
 * @param {AbortSignal} signal
 * @param {(path: string, number: number, count: number, progress: Progress) => void} onProgress
 */
export async function addFiles(dropped, present, signal, onProgress) {
  const files = withoutTheirFolder(dropped);
  const recordings = withoutVideosOfRecordings(files.filter(({ path }) => isRecording(path)));
  const labels = files.filter(({ path }) => isLabelsFile(path));
  const people = files.find(({ path }) => path.toLowerCase() === "people.csv");
  const used = new Set([...recordings, ...labels, people]);
  const others = files.filter((each) => !used.has(each));
  const faults = others.map(
    ({ path }) =>
      `${path}: ${isRecording(path) ? "its recording is taken instead" : "it is no recording"}`,
  );
  /** @type {string[]} */
  const added = [];
  // A recording may get another name than it came with. Its labels follow it.
  const names = new Map(present.map(({ name }) => [stemOf(name), name]));
  const sorted = [...recordings, ...labels].sort((a, b) =>
    stemOf(a.path).localeCompare(stemOf(b.path)),
  );

  /** @type {(name: string, path: string, file: File) => Promise<unknown>} */
  const namePerson = (name, path, file) =>
    upload(address("files/people", { name, dropped_as: path }), file).catch(({ message }) =>
      faults.push(`people.csv: ${message}`),
    );

  for (const [at, { path, file }] of sorted.entries()) {
    /** @param {Progress} progress */
    const show = (progress) => onProgress(path, at + 1, sorted.length, progress);
    const options = { signal, onProgress: show };
    try {
      if (isLabelsFile(path)) {
        const name = names.get(stemOf(path));
        if (!name) throw new Error("there is no recording of that name");
        await upload(address("files/labels", { name }), file, options);
      } else {
        names.delete(stemOf(path));
        const { name } = await upload(address("files", { name: path }), file, options);
        names.set(stemOf(path), name);
        added.push(name);
        if (people) await namePerson(name, path, people.file);
      }
    } catch (error) {
      if (signal.aborted) break;
      const { message, layouts } = /** @type {Error & {layouts?: string[]}} */ (error);
      faults.push(
        `${path}: ${message}${layouts ? " in `kinact convert`, and drop its result" : ""}`,
      );
    }
  }
  return { added, faults: [...new Set(faults)] };
}
