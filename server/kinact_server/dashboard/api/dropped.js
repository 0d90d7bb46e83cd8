// The files that are dropped on a page, also those inside folders.

const MAX_FILES = 5000;
const HIDDEN = /^(\.|__MACOSX$)/;
const NOTES =
  /(^|\/)(people\.csv|[^/]*\.(md|toml|html|pdf|png|jpe?g|heic|aae|safetensors|poses\.jsonl))$/i;
const VIDEOS = /\.(mp4|m4v|mov|3gp|avi|mkv|webm|wmv)$/i;
const BY_NAME = new Intl.Collator(undefined, { numeric: true }).compare;

/**
 * @typedef {object} Dropped
 * @property {string} path such as "monday/wave.jsonl", if the folder "monday" was dropped
 * @property {File} file
 */

/** @param {string} path */
export const isLabelsFile = (path) => path.toLowerCase().endsWith(".labels.csv");

/** @param {string} path */
export const isVideo = (path) => VIDEOS.test(path);

/**
 * By its name. The server has the last word.
 * @param {string} path
 */
export const isRecording = (path) => !isLabelsFile(path) && !NOTES.test(path);

/**
 * The files of an `<input type="file">`, which is then ready for the same files again.
 * @param {HTMLInputElement} input
 * @returns {Dropped[]}
 */
export function takeChosenFiles(input) {
  const files = [...(input.files ?? [])].map((file) => ({ path: file.name, file }));
  input.value = "";
  return files;
}

/**
 * Take drops anywhere on the page.
 * @param {HTMLElement} cover shown while files are held over the page
 * @param {(files: Dropped[]) => void} onFiles gets them in the order of their names
 * @param {(error: Error) => void} onError
 */
export function acceptDrops(cover, onFiles, onError) {
  document.ondragover = (event) => {
    event.preventDefault();
    cover.hidden = !event.dataTransfer?.types.includes("Files");
  };
  document.ondragleave = () => {
    cover.hidden = true;
  };
  document.ondrop = (event) => {
    event.preventDefault();
    cover.hidden = true;
    const items = [...(event.dataTransfer?.items ?? [])].filter(({ kind }) => kind === "file");
    if (items.length) filesOf(items).then(onFiles, onError);
  };
}

/** @param {DataTransferItem[]} items */
async function filesOf(items) {
  // The browser empties the items at the first `await`.
  const tops = items.map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  /** @type {Dropped[]} */
  const found = [];
  for (const { entry, file } of tops) {
    if (entry?.isDirectory) await collect(entry, found);
    else if (file) found.push({ path: file.name, file });
  }
  if (!found.length) throw new Error("That folder has no files.");
  return found.sort((a, b) => BY_NAME(a.path, b.path));
}

/**
 * @param {FileSystemEntry} entry
 * @param {Dropped[]} found
 */
async function collect(entry, found) {
  if (entry.isFile) {
    if (found.length === MAX_FILES) throw new Error(`Drop at most ${MAX_FILES} files at once.`);
    const source = /** @type {FileSystemFileEntry} */ (entry);
    const file = await new Promise((resolve, reject) => source.file(resolve, reject));
    found.push({ path: entry.fullPath.slice(1), file });
    return;
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!some.length) return;
    for (const inner of some) if (!HIDDEN.test(inner.name)) await collect(inner, found);
  }
}
