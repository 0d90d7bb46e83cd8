// The timeline's picture. From the top: the whole recording, a ruler, the body's speed, the spans.

import { clockText, labelText } from "../../../dashboard/views/text.js";
import { colours } from "../../../dashboard/views/theme.js";
import { isSame, sharedSeconds, UNSURE } from "../state/spans.js";

/** @import { Surface } from "../../../dashboard/charts/surface.js" */
/** @import { Track } from "../state/playback.js" */
/** @import { Span } from "../state/types.js" */
/** @import { Editor } from "./editor.js" */
/** @typedef {{top: number, bottom: number}} Band */
/** @typedef {(label: string) => string} ColourOf */

const TICK_SECONDS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600];
const TICK_REM = 5; // the least distance of two ticks
const FULL_SPEED = 3; // metres a second
const SAMPLES_PER_COLUMN = 6;
const COLUMN_PIXELS = 2;
const NARROW_PIXELS = 12;
const ALLOWED_OVERLAP = 0.1; // of the shorter span, as in training

/** @param {Surface} surface */
export function bandsOf({ height, rem }) {
  return {
    whole: { top: 0, bottom: 1.3 * rem },
    ruler: { top: 1.6 * rem, bottom: 3 * rem },
    speed: { top: 3 * rem, bottom: height - 4.4 * rem },
    spans: { top: height - 4.2 * rem, bottom: height },
  };
}

/**
 * @param {Surface} surface
 * @param {Editor} editor
 * @param {{old: Span | null, span: Span} | null} draft a span that is being drawn or moved
 * @param {ColourOf} colourOf
 */
export function drawTimeline(surface, editor, draft, colourOf) {
  const { zoom, head, selected, markedStart } = editor;
  const bands = bandsOf(surface);
  /** @param {number} t */
  const x = (t) => ((t - zoom.start) / zoom.length) * surface.width;
  /** @param {Span} span */
  const isShown = (span) => !isSame(span, draft?.old) && sharedSeconds(span, zoom) > 0;
  surface.clear();
  drawWhole(surface, bands.whole, editor, colourOf);
  fill(surface, 0, surface.width, bands.spans, colours.page);
  drawRuler(surface, bands.ruler, editor, x);
  drawSpeed(surface, bands.speed, editor.track, zoom);

  /** @type {(span: Span, look: {proposed?: boolean, faulty?: boolean}) => void} */
  const draw = (span, look) => {
    const colour = colourOf(span.label);
    const isSelected = span === selected || span === draft?.span;
    if (x(span.end) - x(span.start) < NARROW_PIXELS && !isSelected) {
      // An hour has a thousand of them, and outlines take long to draw.
      fill(
        surface,
        x(span.start),
        x(span.end),
        bands.spans,
        `${colour}${look.proposed ? "44" : "bb"}`,
      );
      return;
    }
    if (!look.proposed) fill(surface, x(span.start), x(span.end), bands.speed, `${colour}1c`);
    drawSpan(surface, bands.spans, span, x, { ...look, colour, isSelected });
  };
  for (const span of editor.proposed.filter(isShown)) draw(span, { proposed: true });
  editor.spans.forEach((span, at, all) => {
    if (isShown(span))
      draw(span, { faulty: [all[at - 1], all[at + 1]].some((other) => clash(span, other)) });
  });
  if (draft) draw(draft.span, {});
  if (markedStart !== null)
    fill(surface, x(markedStart), x(head.t), bands.spans, `${colours.accent}55`);
  surface.line(
    [
      [x(head.t), bands.ruler.top],
      [x(head.t), surface.height],
    ],
    colours.text,
    1.5,
  );
  surface.diamond(x(head.t), bands.ruler.bottom, 0.45 * surface.rem, colours.text);
}

/**
 * @param {Span} span
 * @param {Span | undefined} other
 */
function clash(span, other) {
  if (!other || other.body !== span.body) return false;
  const shorter = Math.min(span.end - span.start, other.end - other.start);
  return sharedSeconds(span, other) > ALLOWED_OVERLAP * shorter;
}

/**
 * @param {Surface} surface
 * @param {number} left
 * @param {number} right
 * @param {Band} band
 * @param {string} colour
 */
function fill({ pen }, left, right, { top, bottom }, colour) {
  pen.fillStyle = colour;
  pen.fillRect(left, top, right - left, bottom - top);
}

/**
 * @param {Surface} surface
 * @param {Band} band
 * @param {Editor} editor
 * @param {ColourOf} colourOf
 */
function drawWhole(surface, band, { playback, zoom, spans, proposed, head }, colourOf) {
  const length = Math.max(playback.end - playback.start, zoom.length);
  /** @param {number} t */
  const x = (t) => ((t - playback.start) / length) * surface.width;
  fill(surface, 0, surface.width, band, colours.page);
  const inner = { top: band.top + 5, bottom: band.bottom - 5 };
  /** @type {(span: Span, colour: string) => void} */
  const mark = ({ start, end }, colour) =>
    fill(surface, x(start), Math.max(x(end) - 1, x(start) + 1), inner, colour);
  for (const span of proposed) mark(span, colours.line);
  for (const span of spans) mark(span, colourOf(span.label));
  fill(surface, x(head.t) - 1, x(head.t) + 1, band, colours.text);
  const [left, right] = [x(zoom.start) + 1, Math.max(x(zoom.end) - 1, x(zoom.start) + 3)];
  const [top, bottom] = [band.top + 1, band.bottom - 1];
  surface.line(
    [
      [left, top],
      [right, top],
      [right, bottom],
      [left, bottom],
      [left, top],
    ],
    colours.muted,
    1.5,
  );
}

/**
 * Times count from the recording's start.
 * @param {Surface} surface
 * @param {Band} band
 * @param {Editor} editor
 * @param {(t: number) => number} x
 */
function drawRuler(surface, band, { playback, zoom }, x) {
  const least = (zoom.length * TICK_REM * surface.rem) / surface.width;
  const step = TICK_SECONDS.find((seconds) => seconds >= least) ?? Math.ceil(least / 3600) * 3600;
  const first = Math.ceil((zoom.start - playback.start) / step);
  for (let tick = first; playback.start + tick * step < zoom.end; tick++) {
    const place = x(playback.start + tick * step);
    const text = clockText(tick * step);
    surface.line(
      [
        [place, band.top],
        [place, surface.height],
      ],
      colours.line,
    );
    surface.text(step < 1 ? text : text.slice(0, -2), place + 4, (band.top + band.bottom) / 2);
  }
}

/**
 * A few frames stand for each column, so an hour costs no more than a minute.
 * @param {Surface} surface
 * @param {Band} band
 * @param {Track} track
 * @param {{start: number, length: number}} shown
 */
function drawSpeed({ pen, width }, { top, bottom }, track, { start, length }) {
  const { speeds, times } = track;
  pen.fillStyle = `${colours.bone}77`;
  let first = track.framesUpTo(start);
  for (let column = 0; column <= width + COLUMN_PIXELS; column += COLUMN_PIXELS) {
    const t = start + (column / width) * length;
    const end = track.framesUpTo(t);
    let speed = t - times[end - 1] < 1 ? speeds[end - 1] : 0;
    const stride = Math.ceil((end - first) / SAMPLES_PER_COLUMN);
    for (let frame = first; frame < end; frame += stride) speed = Math.max(speed, speeds[frame]);
    const height = Math.sqrt(Math.min(speed / FULL_SPEED, 1)) * (bottom - top);
    pen.fillRect(column - COLUMN_PIXELS, bottom - height, COLUMN_PIXELS, height);
    first = end;
  }
}

/**
 * @param {Surface} surface
 * @param {Band} band
 * @param {Span} span
 * @param {(t: number) => number} x
 * @param {{colour: string, isSelected: boolean, proposed?: boolean, faulty?: boolean}} look
 */
function drawSpan(surface, band, span, x, { colour, isSelected, proposed, faulty }) {
  const { pen, rem } = surface;
  const [left, top] = [x(span.start) + 1, band.top + 4];
  const [width, height] = [Math.max(x(span.end) - left - 1, 1), band.bottom - top - 4];
  pen.beginPath();
  pen.roundRect(left, top, width, height, 6);
  pen.fillStyle = `${colour}${proposed ? "12" : "55"}`;
  pen.fill();
  pen.setLineDash(proposed ? [5, 5] : []);
  pen.lineWidth = isSelected ? 3 : 1.5;
  pen.strokeStyle = isSelected ? colours.text : colour;
  pen.stroke();
  if (width < 2.5 * rem) return;

  const name = span.label === UNSURE ? "Not used" : labelText(span.label);
  const note = faulty
    ? "Overlaps"
    : proposed
      ? "Proposed"
      : `${(span.end - span.start).toFixed(1)} s`;
  const textLeft = Math.max(left, 0) + 6;
  surface.within(left, top, width - 4, height, () => {
    surface.text(name, textLeft, top + 0.33 * height, {
      colour: colours.text,
      weight: 650,
      size: 0.87,
    });
    surface.text(note, textLeft, top + 0.7 * height, {
      colour: faulty ? colours.warn : colours.text,
    });
  });
}
