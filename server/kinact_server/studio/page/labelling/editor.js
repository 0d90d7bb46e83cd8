// One open recording: its spans and proposals, what is selected, and every edit that can be made.

import { PlayHead } from "../state/playback.js";
import { IDLE, isSame, needsLabels, sharedSeconds } from "../state/spans.js";
import { History } from "./history.js";
import { Proposals } from "./proposals.js";
import { Zoom } from "./zoom.js";

/** @import { Playback } from "../state/playback.js" */
/** @import { Store } from "../state/store.js" */
/** @import { Edit, Recording, Span } from "../state/types.js" */

export const MIN_SPAN_SECONDS = 0.1;
const TOUCHING_SECONDS = 0.002; // spans that share no more than this do not overlap

/** @param {number} t */
const rounded = (t) => Math.round(t * 1000) / 1000;

export class Editor {
  /** @type {number | null} Where a span that is drawn by keyboard starts. */
  markedStart = null;
  /** @type {Span | null} */
  #selected = null;
  /** @type {{key: unknown[], spans: Span[], proposed: Span[]} | null} */
  #cache = null;
  #store;

  /**
   * @param {Recording} recording
   * @param {Playback} playback
   * @param {Store} store
   * @param {() => void} changed
   */
  constructor(recording, playback, store, changed) {
    this.name = recording.name;
    this.playback = playback;
    this.#store = store;
    this.head = new PlayHead(playback.start, playback.end);
    this.zoom = new Zoom(playback.start, playback.end);
    this.history = new History(store.folder ?? "", recording);
    this.proposals = new Proposals(this.name, changed);
    this.track = playback.tracks[0];
  }

  get recording() {
    return this.#store.recordings.find(({ name }) => name === this.name);
  }

  /** Of the chosen body, or of none that is known. A proposal that a span has since covered is left out. */
  get #shown() {
    const key = [this.#store.version, this.proposals.found, this.track];
    if (this.#cache?.key.every((part, at) => part === key[at])) return this.#cache;
    const { body } = this.track;
    const bodies = new Set(this.playback.tracks.map((track) => track.body));
    /** @param {Span} span */
    const isOwn = (span) => span.body === body || !bodies.has(span.body);
    const spans = this.recording?.spans.filter(isOwn) ?? [];
    const proposed = this.proposals.found.filter(
      (each) => isOwn(each) && !spans.some((span) => sharedSeconds(span, each) > TOUCHING_SECONDS),
    );
    this.#cache = { key, spans, proposed };
    return this.#cache;
  }

  get spans() {
    return this.#shown.spans;
  }

  get proposed() {
    return this.#shown.proposed;
  }

  /** A span or a proposal. Proposals are made anew after an edit, so one's successor counts too. */
  get selected() {
    const was = this.#selected;
    if (!was) return null;
    const same = this.spans.find((span) => isSame(span, was));
    const half = (was.end - was.start) / 2;
    const successor = () => this.proposed.find((span) => sharedSeconds(span, was) > half);
    return same ?? successor() ?? null;
  }

  set selected(span) {
    this.#selected = span;
  }

  /** @param {Span} span */
  isProposal(span) {
    return !this.spans.some((each) => isSame(each, span));
  }

  /** The span under the play head, or else the proposal. */
  get atHead() {
    /** @param {Span} span */
    const holds = ({ start, end }) => start <= this.head.t && this.head.t <= end;
    return this.spans.find(holds) ?? this.proposed.find(holds);
  }

  /** @param {Span} span */
  show(span) {
    this.selected = span;
    this.head.play(span);
    this.zoom.reveal(span.start, span.end);
  }

  /** @param {1 | -1} direction */
  showNeighbour(direction) {
    const all = [...this.spans, ...this.proposed].sort((a, b) => a.start - b.start);
    const { selected } = this;
    const byTime =
      direction > 0
        ? all.find((span) => span.end > this.head.t)
        : all.findLast((span) => span.start < this.head.t);
    const next = selected ? all[all.indexOf(selected) + direction] : byTime;
    if (next) this.show(next);
  }

  /**
   * The free stretch around a time: a person does one action at a time.
   * @param {number} t
   * @param {Span | null} [ignored]
   */
  roomAt(t, ignored) {
    const others = this.spans.filter((span) => !isSame(span, ignored));
    const middle = (/** @type {Span} */ span) => (span.start + span.end) / 2;
    return {
      start: others.findLast((span) => middle(span) <= t)?.end ?? this.playback.start,
      end: others.find((span) => middle(span) > t)?.start ?? this.playback.end,
    };
  }

  /**
   * @param {number} from
   * @param {number} to
   * @param {string} label
   * @returns {Span}
   */
  drawn(from, to, label) {
    const room = this.roomAt(from);
    const start = Math.max(Math.min(from, to), room.start);
    return { start, end: Math.min(Math.max(from, to), room.end), label, body: this.track.body };
  }

  /**
   * The span with one edge or both moved, as far as its neighbours allow.
   * @param {Span} span
   * @param {"start" | "end" | "both"} part
   * @param {number} by seconds
   * @returns {Span}
   */
  moved(span, part, by) {
    const room = this.roomAt((span.start + span.end) / 2, span);
    const slack = span.end - span.start - MIN_SPAN_SECONDS;
    const least = part === "end" ? -slack : room.start - span.start;
    const most = part === "start" ? slack : room.end - span.end;
    const shift = Math.min(Math.max(by, least), most);
    return {
      ...span,
      start: span.start + (part === "end" ? 0 : shift),
      end: span.end + (part === "start" ? 0 : shift),
    };
  }

  /**
   * Changing a proposal accepts it.
   * @param {Span | null} old
   * @param {...Span} spans the last is then selected
   */
  replace(old, ...spans) {
    const add = spans.map((span) => ({
      ...span,
      start: rounded(span.start),
      end: rounded(span.end),
    }));
    if (add.some(({ start, end }) => end - start < MIN_SPAN_SECONDS - TOUCHING_SECONDS)) return;
    this.#apply({ remove: old && !this.isProposal(old) ? [old] : [], add });
    this.selected = add.at(-1) ?? null;
  }

  split() {
    const { t } = this.head;
    const span = this.atHead;
    if (span) this.replace(span, { ...span, end: t }, { ...span, start: t });
  }

  /** Deletes the selected span, or rejects the selected proposal. */
  remove() {
    const { selected } = this;
    if (!selected) return;
    const wasProposal = this.isProposal(selected);
    this.proposals.reject(selected); // or a deleted span would be proposed again at once
    this.selected = null;
    if (wasProposal) this.#showProposalAfter(selected);
    else this.#apply({ remove: [selected], add: [] });
  }

  accept() {
    const { selected } = this;
    if (!selected || !this.isProposal(selected)) return;
    this.replace(selected, selected);
    this.#showProposalAfter(selected);
  }

  /** Accepts every proposal that is shown. With no span at all, nothing happens in the recording. */
  finish() {
    const { recording, zoom, playback } = this;
    if (this.proposed.length) {
      this.#apply({ remove: [], add: this.proposed });
    } else if (recording && needsLabels(recording)) {
      const end = Math.max(playback.end, zoom.end); // a single frame has no length
      this.#apply({ remove: [], add: [{ start: playback.start, end, label: IDLE, body: null }] });
    }
  }

  /** Go to a later body that has proposals. Returns whether there is one. */
  chooseNextBody() {
    const { tracks } = this.playback;
    const next = tracks
      .slice(tracks.indexOf(this.track) + 1)
      .find(({ body }) => this.proposals.found.some((span) => span.body === body));
    this.track = next ?? this.track;
    return Boolean(next);
  }

  /** @param {"undo" | "redo"} direction */
  step(direction) {
    const edit = this.history.take(direction);
    if (!edit) return;
    this.#store.edit(this.name, edit);
    const [span = null] = edit.add;
    this.selected = span;
    if (span) this.zoom.reveal(span.start, span.end);
  }

  /** @param {Span} span */
  #showProposalAfter(span) {
    const next = this.proposed.find(({ start }) => start > span.start);
    if (next) this.show(next);
  }

  /** @param {Edit} edit */
  #apply(edit) {
    this.#store.edit(this.name, edit);
    this.history.note(edit);
  }
}
