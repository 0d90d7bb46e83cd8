// @ts-nocheck
// A canvas that follows its size on the page, and the few marks that every chart is made of.

import { colours } from "../views/theme.js";

export class Surface {
  width = 0;
  height = 0;
  rem = 14;

  constructor(canvas, resized) {
    this.canvas = canvas;
    this.pen = canvas.getContext("2d");
    new ResizeObserver(([{ contentRect }]) => {
      [this.width, this.height] = [contentRect.width, contentRect.height];
      this.rem = parseFloat(getComputedStyle(document.documentElement).fontSize);
      resized();
    }).observe(canvas);
  }

  /** Start a picture. Coordinates are CSS pixels. */
  clear() {
    const { canvas, pen } = this;
    const [width, height] = [this.width, this.height].map((size) => Math.round(size * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, this.width, this.height);
    Object.assign(pen, { lineCap: "round", lineJoin: "round", textBaseline: "middle" });
  }

  /** `points` are [x, y]; a null breaks the line. */
  line(points, colour, width = 1, dash = []) {
    const { pen } = this;
    pen.beginPath();
    points.forEach((point, at) => point && pen[points[at - 1] ? "lineTo" : "moveTo"](point[0], point[1]));
    Object.assign(pen, { strokeStyle: colour, lineWidth: width });
    pen.setLineDash(dash);
    pen.stroke();
  }

  dot(x, y, radius, fill, rim, rimWidth = 1.5) {
    this.pen.beginPath();
    this.pen.arc(x, y, radius, 0, 2 * Math.PI);
    this.#paint(fill, rim, rimWidth);
  }

  diamond(x, y, radius, fill) {
    this.pen.beginPath();
    for (const [dx, dy] of [[0, -1], [1, 0], [0, 1], [-1, 0]]) this.pen.lineTo(x + dx * radius, y + dy * radius);
    this.pen.closePath();
    this.#paint(fill, colours.card, 1.5);
  }

  text(text, x, y, { colour = colours.muted, align = "left", size = 0.8, weight = 400, halo } = {}) {
    const { pen } = this;
    Object.assign(pen, { font: `${weight} ${size * this.rem}px system-ui, sans-serif`, textAlign: align });
    if (halo) {
      Object.assign(pen, { strokeStyle: colours.card, lineWidth: 4 });
      pen.setLineDash([]);
      pen.strokeText(text, x, y);
    }
    pen.fillStyle = colour;
    pen.fillText(text, x, y);
  }

  measure(text, size, weight = 400) {
    this.pen.font = `${weight} ${size * this.rem}px system-ui, sans-serif`;
    return this.pen.measureText(text).width;
  }

  /** Run `draw` inside a rectangle. */
  within(x, y, width, height, draw) {
    this.pen.save();
    this.pen.beginPath();
    this.pen.rect(x, y, width, height);
    this.pen.clip();
    draw();
    this.pen.restore();
  }

  #paint(fill, rim, lineWidth) {
    Object.assign(this.pen, { fillStyle: fill, strokeStyle: rim, lineWidth });
    this.pen.setLineDash([]);
    if (fill) this.pen.fill();
    if (rim) this.pen.stroke();
  }
}
