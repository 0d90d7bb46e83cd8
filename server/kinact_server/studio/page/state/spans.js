// Spans, edits to them, and the actions and takes that they make up.

/** @import { Edit, Recording, Span } from "./types.js" */
/** @typedef {{recording: Recording, span: Span | null}} Take A clip has no span. */
/** @typedef {{label: string, takes: Take[]}} Action */

export const IDLE = "idle";
export const UNSURE = "?"; // training learns nothing from such a span
const MAX_NAME_CHARACTERS = 80;

/**
 * Spellings with the same key are one label, as in training.
 * @param {string} label
 */
export const labelKey = (label) =>
  label.normalize("NFC").toLowerCase().replaceAll("-", " ").trim().split(/\s+/).join("_");

/**
 * Why this cannot be an action's name, or "".
 * @param {string} name
 */
export function nameFault(name) {
  if (["", IDLE, UNSURE].includes(labelKey(name))) return "That cannot be an action's name.";
  if (name.length > MAX_NAME_CHARACTERS) return `Use at most ${MAX_NAME_CHARACTERS} characters.`;
  return /[\p{C}\p{Z}]/u.test(name.replaceAll(" ", "")) ? "It has an invisible character." : "";
}

/** @param {Span} span */
const spanKey = ({ start, end, label, body }) => JSON.stringify([start, end, label, body]);

/**
 * Each reply of the server makes new objects, also in the middle of a drag.
 * @param {Span} a
 * @param {Span | null | undefined} b
 */
export const isSame = (a, b) => a.start === b?.start && spanKey(a) === spanKey(b);

/**
 * @param {{start: number, end: number}} a
 * @param {{start: number, end: number}} b
 */
export const sharedSeconds = (a, b) =>
  Math.max(Math.min(a.end, b.end) - Math.max(a.start, b.start), 0);

/**
 * The recording as the server will have it after this edit.
 * @param {Recording} recording
 * @param {Edit} edit
 * @returns {Recording}
 */
export function edited(recording, edit) {
  const replaced = new Set([...edit.remove, ...edit.add].map(spanKey));
  const kept = recording.spans.filter((span) => !replaced.has(spanKey(span)));
  return withSpans(recording, [...kept, ...edit.add], edit);
}

/**
 * @param {Recording} recording
 * @param {Span[]} spans
 * @param {Edit} edit that led to them; removing the last span leaves a recording unlabelled
 * @returns {Recording}
 */
export function withSpans(recording, spans, edit) {
  const labelled = spans.length > 0 || edit.remove.length === 0;
  const sorted = spans.filter(({ label }) => label !== IDLE).sort((a, b) => a.start - b.start);
  return { ...recording, spans: sorted, labelled, clip_label: null };
}

/** @param {Recording} recording */
export const needsLabels = ({ labelled, clip_label }) => !labelled && !clip_label;

/**
 * By the label's key. That of IDLE has the recordings in which nothing happens.
 * @param {Recording[]} recordings
 */
export function actionsOf(recordings) {
  /** @type {Map<string, Action>} */
  const actions = new Map();
  /** @type {(label: string, take: Take) => void} */
  const add = (label, take) => {
    const action = actions.get(labelKey(label)) ?? { label, takes: [] };
    actions.set(labelKey(label), action);
    action.takes.push(take);
  };
  for (const recording of recordings) {
    const { clip_label, labelled, spans, fault } = recording;
    if (clip_label) add(clip_label, { recording, span: null });
    else if (labelled && !spans.length && !fault) add(IDLE, { recording, span: null });
    for (const span of spans) add(span.label, { recording, span });
  }
  return actions;
}
