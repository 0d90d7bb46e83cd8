// @ts-nocheck
// Trust and scores against time, and the early-stopping curve.

import { clockText, labelText, percent } from "../views/text.js";
import { colours, DISTRUSTED, labelColour, trustRgb } from "../views/theme.js";
import { WINDOW } from "../state/timeline.js";

const cells = document.createElement("canvas");

/** From seconds to pixels between `left` and `right`. */
const timeScale = ({ start, end }, left, right) => (t) => left + ((t - start) / (end - start)) * (right - left);

/** What the charts show: the last seconds of a stream, or the part of a clip around its play head. */
export function timeWindow(t, length) {
  if (length === undefined) return { start: t - WINDOW, end: t };
  const start = Math.max(Math.min(t - WINDOW / 2, length - WINDOW), 0);
  return { start, end: Math.max(Math.min(start + WINDOW, length), 0.1), head: t };
}

/** A value of each prediction as a line, broken where the person was away. */
function trace({ predictions, timeline }, x, y) {
  const gap = 1.5 / timeline.model.rate_hz;
  return predictions.flatMap((each, at) => {
    const point = [x(each.t), y(each)];
    return at && each.t - predictions[at - 1].t > gap ? [null, point] : [point];
  });
}

function drawTimeAxis(surface, { window }, x) {
  const live = window.head === undefined;
  const step = window.end - window.start <= 8 ? 1 : surface.width < 24 * surface.rem ? 10 : 5;
  for (let t = live ? window.start : Math.ceil(window.start / step) * step; t <= window.end + 0.01; t += step) {
    const ago = Math.round(window.end - t);
    const text = live ? (ago ? `−${ago} s` : "now") : clockText(t).slice(0, -2);
    const align = x(t) > surface.width - surface.rem ? "right" : x(t) < surface.rem ? "left" : "center";
    surface.text(text, x(t), surface.height - 0.5 * surface.rem, { align });
  }
}

function drawPlayHead(surface, { window }, x, bottom) {
  if (window.head !== undefined) surface.line([[x(window.head), 0], [x(window.head), bottom]], colours.text, 1.5);
}

/** Lines at 0, 50 and 100%, named on the left. */
function drawShareAxis(surface, left, right, y) {
  for (const share of [0, 0.5, 1]) {
    surface.line([[left, y(share)], [right, y(share)]], colours.line);
    surface.text(percent(share), left - 0.4 * surface.rem, y(share), { align: "right" });
  }
}

export function drawTrustMap(surface, view) {
  const { pen, width, height } = surface;
  const { predictions, timeline, window } = view;
  surface.clear();
  pen.fillStyle = colours.page;
  pen.fillRect(0, 0, width, height);
  if (!predictions.length) return;

  // One pixel for each joint and step, stretched to fit.
  const [rows, rate, first] = [timeline.model.joints.length, timeline.model.rate_hz, predictions[0].t];
  const column = (t) => Math.round((t - first) * rate);
  const image = new ImageData(column(predictions.at(-1).t) + 1, rows);
  for (const { t, trust } of predictions) {
    trust.forEach((value, row) => image.data.set([...trustRgb(value), 255], 4 * (row * image.width + column(t))));
  }
  Object.assign(cells, { width: image.width, height: rows }).getContext("2d").putImageData(image, 0, 0);
  const x = timeScale(window, 0, width);
  pen.imageSmoothingEnabled = false;
  pen.drawImage(cells, x(first), 0, x(first + image.width / rate) - x(first), height);
  pen.fillStyle = colours.card;
  for (let row = 1; row < rows; row++) pen.fillRect(0, Math.round((row * height) / rows) - 1, width, 2);
  drawPlayHead(surface, view, x, height);
}

export function drawTrustPlot(surface, view) {
  const { width, height, rem } = surface;
  const bottom = height - 1.2 * rem;
  const [x, y] = [timeScale(view.window, 0, width), (trust) => bottom - trust * (bottom - 3)];
  surface.clear();
  surface.line([[0, y(0)], [width, y(0)], null, [0, y(1)], [width, y(1)]], colours.line);
  surface.line([[0, y(DISTRUSTED)], [width, y(DISTRUSTED)]], colours.warn, 1, [2, 4]);
  drawTimeAxis(surface, view, x);
  if (!view.timeline) return;
  const at = view.timeline.model.joints.indexOf(view.joint);
  surface.line(trace(view, x, ({ trust }) => y(trust[at])), colours.accent, 2);
  drawPlayHead(surface, view, x, bottom);
}

/** The labels whose lines are high enough to see. */
export function visibleLabels({ timeline, predictions }, least) {
  const labels = timeline?.model.labels ?? [];
  return labels.filter((label) => predictions.some(({ scores }) => scores[label] > least));
}

export function drawScores(surface, view) {
  const { width, height, rem } = surface;
  const { timeline, window, person, t, lastT = t } = view;
  const [left, top, barsTop, barsHeight] = [2.8 * rem, 0.8 * rem, height - 4.2 * rem, 2.7 * rem];
  const x = timeScale(window, left, width);
  const y = (score) => top + (1 - score) * (barsTop - 0.7 * rem - top);
  surface.clear();
  drawShareAxis(surface, left, width, y);
  drawTimeAxis(surface, view, x);
  if (!timeline) return;

  const { model, threshold } = timeline;
  const early = Math.max(threshold, model.early_confidence);
  surface.within(left, 0, width - left, height, () => {
    surface.line([[left, y(early)], [width, y(early)]], colours.text, 1, [5, 5]);
    surface.line([[left, y(threshold)], [width, y(threshold)]], colours.muted, 1, [2, 5]);
    for (const label of visibleLabels(view, 0.05)) {
      const points = trace(view, x, ({ scores }) => y(scores[label]));
      surface.line(points, labelColour(model, label), label === "idle" ? 1 : 2.2);
    }
    for (const event of timeline.events) {
      const end = event.end ?? lastT;
      if (event.person !== person || end < window.start || event.start > window.end) continue;
      const colour = labelColour(model, event.label);
      drawBar(surface, event, [x(event.start), barsTop, x(end) - x(event.start) - 2, barsHeight], colour, left);
      surface.line([[x(event.decided_at), y(event.confidence)], [x(event.decided_at), barsTop]], colour, 1, [2, 3]);
      surface.diamond(x(event.decided_at), y(event.confidence), 0.5 * rem, colour);
    }
    drawPlayHead(surface, view, x, barsTop + barsHeight);
  });
  const style = { colour: colours.text, halo: true };
  surface.text(`threshold ${percent(early)}`, left + 0.3 * rem, y(early) + 0.7 * rem, style);
  if (threshold < early - 0.1) {
    surface.text(`${percent(threshold)} near the end`, left + 0.3 * rem, y(threshold) + 0.7 * rem, { halo: true });
  }
}

function drawBar(surface, event, [x, y, width, height], colour, edge) {
  const { pen, rem } = surface;
  pen.fillStyle = `${colour}30`;
  pen.fillRect(x, y, width, height);
  pen.fillStyle = colour;
  pen.fillRect(x, y, width, 3);
  const result = event.completed === undefined ? "…" : event.completed ? "✓" : "✗";
  const style = { colour: colours.text, size: 0.72 };
  const [left, right] = [Math.max(x, edge) + 4, x + width - 3];
  if (right - left > 0.6 * rem) surface.text(result, right, y + height - 0.5 * rem, { ...style, align: "right" });
  // The colour names it too, so a name that does not fit is left out.
  const words = labelText(event.label).split(" ");
  const lines = words.length > 3 ? [...words.slice(0, 2), words.slice(2).join(" ")] : words;
  if (lines.some((text, at) => surface.measure(text, style.size) + (at === 2) * 0.8 * rem > right - left)) return;
  lines.forEach((text, at) => surface.text(text, left, y + (0.7 + 0.77 * at) * rem, style));
}

export function drawCurve(surface, { curve = [], decided_fraction: decided = null }, model) {
  const { width, height, rem } = surface;
  const [left, right, top, bottom] = [2.8 * rem, width - 1.2 * rem, 0.8 * rem, height - 2.4 * rem];
  const [x, y] = [(share) => left + share * (right - left), (share) => bottom - share * (bottom - top)];
  surface.clear();
  drawShareAxis(surface, left, right, y);
  for (let fifth = 0; fifth <= 5; fifth++) {
    surface.text(percent(fifth / 5), x(fifth / 5), bottom + 0.8 * rem, { align: "center" });
  }
  surface.text("Confidence against the fraction seen", x(0.5), height - 0.5 * rem, { align: "center" });
  if (decided !== null) {
    surface.line([[x(decided), top], [x(decided), bottom]], colours.text, 1, [5, 5]);
    surface.text("first decision", x(decided) + 0.4 * rem, bottom - 0.7 * rem, { colour: colours.text });
  }
  surface.line(curve.map(({ fraction, confidence }) => [x(fraction), y(confidence)]), colours.bone, 2);
  for (const { fraction, confidence, label } of curve) {
    surface.dot(x(fraction), y(confidence), 0.38 * rem, labelColour(model, label), colours.card);
  }
  [...new Set(curve.map(({ label }) => label))].forEach((label, row) => {
    const height = bottom - (0.8 + 1.1 * row) * rem;
    surface.dot(right - 0.4 * rem, height, 0.3 * rem, labelColour(model, label));
    surface.text(labelText(label), right - 1.1 * rem, height, { colour: colours.text, align: "right", halo: true });
  });
}
