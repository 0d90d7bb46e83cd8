// The timeline by mouse, pen or finger.

import { bandsOf } from "./timeline.js";

/** @import { Surface } from "../../../dashboard/charts/surface.js" */
/** @import { Span } from "../state/types.js" */
/** @import { Editor } from "./editor.js" */
/** @typedef {{part: "whole" | "scrub" | "draw" | "start" | "end" | "both", span: Span | null}} Grip */

const EDGE_PIXELS = 7;
const DRAG_PIXELS = 4; // with less, it is a click
const WHEEL_PIXELS_PER_DOUBLING = 250;
const CURSORS = {
  whole: "pointer",
  scrub: "col-resize",
  draw: "crosshair",
  start: "ew-resize",
  end: "ew-resize",
  both: "grab",
};

export class Pointer {
  /** @type {{old: Span | null, span: Span} | null} The span that is being drawn or moved. */
  draft = null;
  /** @type {(Grip & {x: number, t: number, editor: Editor}) | null} */
  #held = null;
  #surface;
  #step;

  /**
   * @param {Surface} surface
   * @param {{editor: Editor | null, label: string, add: (span: Span) => void, changed: () => void}} step
   */
  constructor(surface, step) {
    this.#surface = surface;
    this.#step = step;
    /** @type {HTMLCanvasElement} */
    const canvas = surface.canvas;
    /** @type {(type: string, handle: (event: any, editor: Editor) => void) => void} */
    const on = (type, handle) =>
      canvas.addEventListener(
        type,
        (event) => {
          if (step.editor) handle(event, step.editor);
          step.changed();
        },
        { passive: false },
      );
    on("pointerdown", (event, editor) => this.#press(event, editor));
    on("pointermove", (event, editor) => {
      if (this.#held) this.#drag(event);
      else canvas.style.cursor = CURSORS[this.#gripAt(event, editor).part];
    });
    on("pointerup", () => this.#release());
    on("pointercancel", () => {
      this.#held = this.draft = null;
    });
    on("wheel", (event, editor) => this.#wheel(event, editor));
  }

  /**
   * @param {MouseEvent} event
   * @param {Editor} editor
   */
  #timeAt({ offsetX }, { zoom }) {
    return zoom.start + (offsetX / this.#surface.width) * zoom.length;
  }

  /**
   * @param {PointerEvent} event
   * @param {Editor} editor
   * @returns {Grip}
   */
  #gripAt(event, editor) {
    const bands = bandsOf(this.#surface);
    if (event.offsetY < bands.ruler.top) return { part: "whole", span: null };
    if (event.offsetY < bands.spans.top) return { part: "scrub", span: null };
    const t = this.#timeAt(event, editor);
    const span = [...editor.spans, ...editor.proposed].find(
      ({ start, end }) => start <= t && t <= end,
    );
    if (!span) return { part: "draw", span: null };
    const reach = (EDGE_PIXELS / this.#surface.width) * editor.zoom.length;
    const edge = Math.min(reach, (span.end - span.start) / 3);
    if (t - span.start < edge) return { part: "start", span };
    return { part: span.end - t < edge ? "end" : "both", span };
  }

  /**
   * @param {PointerEvent} event
   * @param {Editor} editor
   */
  #press(event, editor) {
    if (event.button !== 0) return;
    this.#surface.canvas.setPointerCapture(event.pointerId);
    const grip = this.#gripAt(event, editor);
    this.#held = { ...grip, editor, x: event.offsetX, t: this.#timeAt(event, editor) };
    editor.head.playing = false;
    if (grip.span || grip.part === "draw") editor.selected = grip.span;
    this.#drag(event);
  }

  /** @param {PointerEvent} event */
  #drag(event) {
    if (!this.#held) return;
    const { part, span, editor, t: from, x } = this.#held;
    const { head, zoom } = editor;
    const t = this.#timeAt(event, editor);
    if (part === "whole") {
      head.seek(head.start + (event.offsetX / this.#surface.width) * (head.end - head.start));
      zoom.moveTo(head.t - zoom.length / 2);
      return;
    }
    head.seek(t);
    if (part === "scrub" || (!this.draft && Math.abs(event.offsetX - x) < DRAG_PIXELS)) return;
    if (span && part !== "draw") {
      this.draft = { old: span, span: editor.moved(span, part, t - from) };
      head.seek(this.draft.span[part === "end" ? "end" : "start"]);
    } else {
      this.draft = { old: null, span: editor.drawn(from, t, this.#step.label) };
    }
  }

  #release() {
    const [held, { draft }] = [this.#held, this];
    this.#held = this.draft = null;
    if (draft?.old) held?.editor.replace(draft.old, draft.span);
    else if (draft) this.#step.add(draft.span);
  }

  /**
   * Up and down zooms, and sideways scrolls.
   * @param {WheelEvent} event
   * @param {Editor} editor
   */
  #wheel(event, editor) {
    event.preventDefault();
    const { zoom } = editor;
    const sideways = event.shiftKey ? event.deltaX + event.deltaY : event.deltaX;
    if (Math.abs(sideways) >= Math.abs(event.deltaY)) {
      zoom.moveTo(zoom.start + (sideways / this.#surface.width) * zoom.length);
    } else {
      zoom.scale(2 ** (event.deltaY / WHEEL_PIXELS_PER_DOUBLING), this.#timeAt(event, editor));
    }
  }
}
