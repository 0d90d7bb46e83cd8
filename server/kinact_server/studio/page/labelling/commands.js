// What the labeller can do, by key. A button with `data-keys` does the same as those keys.

import { $ } from "../../../dashboard/views/text.js";

/** @import { LabelStep } from "../steps/label.js" */
/** @import { Editor } from "./editor.js" */
/** @typedef {(editor: Editor, step: LabelStep) => void} Command */

const SMALL_STEP_SECONDS = 0.1;
const LARGE_STEP_SECONDS = 1;
const ZOOM_FACTOR = 1.6;

/** @type {(seconds: number) => Command} */
const seekBy =
  (seconds) =>
  ({ head, zoom }) => {
    head.playing = false;
    head.seek(head.t + seconds);
    zoom.reveal(head.t);
  };

/** @type {(seconds: number) => Command} */
const nudge = (seconds) => (editor) => {
  const { selected } = editor;
  if (selected) editor.replace(selected, editor.moved(selected, "both", seconds));
};

/** @type {(edge: "start" | "end") => Command} */
const edgeToHead = (edge) => (editor) => {
  const { selected, head } = editor;
  if (selected) editor.replace(selected, editor.moved(selected, edge, head.t - selected[edge]));
};

/** @type {Command} */
function playOrPause({ head }) {
  if (head.playing) head.playing = false;
  else head.play();
}

/** @type {Command} */
function markStart(editor) {
  [editor.markedStart, editor.selected] = [editor.head.t, null];
}

/** @type {Command} */
function markEnd(editor, step) {
  const from = editor.markedStart;
  editor.markedStart = null;
  if (from !== null) step.add(editor.drawn(from, editor.head.t, step.label));
}

/** @type {Command} */
function cancel(editor) {
  editor.selected = editor.markedStart = null;
}

/** @type {[keys: string, does: string, command: Command][]} */
export const COMMANDS = [
  ["Space", "Play or pause", playOrPause],
  ["←", "Back 0.1 s", seekBy(-SMALL_STEP_SECONDS)],
  ["→", "On 0.1 s", seekBy(SMALL_STEP_SECONDS)],
  ["Shift ←", "Back 1 s", seekBy(-LARGE_STEP_SECONDS)],
  ["Shift →", "On 1 s", seekBy(LARGE_STEP_SECONDS)],
  ["Home", "To the start", seekBy(-Infinity)],
  ["End", "To the end", seekBy(Infinity)],
  ["↑", "Play the previous span", (editor) => editor.showNeighbour(-1)],
  ["↓", "Play the next span", (editor) => editor.showNeighbour(1)],
  ["I", "Start a span here", markStart],
  ["O", "End it here", markEnd],
  ["Shift I", "Move the span's start here", edgeToHead("start")],
  ["Shift O", "Move the span's end here", edgeToHead("end")],
  [",", "Move the span earlier", nudge(-SMALL_STEP_SECONDS)],
  [".", "Move the span later", nudge(SMALL_STEP_SECONDS)],
  ["S", "Split the span here", (editor) => editor.split()],
  ["R", "Type a name for the span", () => $("#label-name").focus()],
  ["Delete", "Delete the span, or reject the proposal", (editor) => editor.remove()],
  ["Enter", "Accept the proposal", (editor) => editor.accept()],
  ["A", "Accept all, and go on", (_, step) => step.finish()],
  ["N", "Next file", (_, step) => step.openNeighbour(1)],
  ["P", "Previous file", (_, step) => step.openNeighbour(-1)],
  ["+", "Zoom in", ({ zoom, head }) => zoom.scale(1 / ZOOM_FACTOR, head.t)],
  ["-", "Zoom out", ({ zoom, head }) => zoom.scale(ZOOM_FACTOR, head.t)],
  ["0", "Show all", ({ zoom, head }) => zoom.scale(Infinity, head.t)],
  ["Ctrl Z", "Undo", (editor) => editor.step("undo")],
  ["Ctrl Shift Z", "Redo", (editor) => editor.step("redo")],
  ["Escape", "Select nothing", cancel],
  ["?", "These keys", () => $("#keys").showModal()],
];

/** @type {Record<string, string>} */
const KEY_NAMES = {
  " ": "Space",
  "=": "+",
  ArrowLeft: "←",
  ArrowRight: "→",
  ArrowUp: "↑",
  ArrowDown: "↓",
  Backspace: "Delete",
};

/**
 * As in COMMANDS. Shift is left out for signs and digits, which need it on some keyboards.
 * @param {KeyboardEvent} event
 */
export function keysOf({ key, ctrlKey, metaKey, shiftKey, altKey }) {
  const name = KEY_NAMES[key] ?? (key.length === 1 ? key.toUpperCase() : key);
  const isSign = /^[^\p{L}]$/u.test(key);
  const held = [(ctrlKey || metaKey) && "Ctrl", altKey && "Alt", shiftKey && !isSign && "Shift"];
  return [...held, name].filter(Boolean).join(" ");
}
