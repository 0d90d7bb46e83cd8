// @ts-nocheck
// The parts of the page that only a dropped recording has.

import { drawCurve } from "../charts/charts.js";
import { downloadEvents } from "./csv.js";
import { Surface } from "../charts/surface.js";
import { $, clockText, element, labelText, percent, setText } from "./text.js";

export class Player {
  #curve;
  #changed;

  constructor(changed) {
    this.#changed = changed;
    this.#curve = new Surface($("#curve"), changed);
  }

  load(clip) {
    const then = (action) => (event) => {
      action(event);
      this.#changed();
    };
    $("#play").onclick = then(() => clip.toggle());
    Object.assign($("#scrub"), { max: clip.length, oninput: then(({ target }) => clip.seek(target.valueAsNumber)) });
    $("#download").onclick = () => downloadEvents(clip.events, clip.name);
    setText($("#clip-name"), clip.name);

    const { refusal, label, confidence } = clip.classification;
    setText($("#verdict"), refusal ?? `${labelText(label)}, ${percent(confidence)} sure`);
    const row = (...cells) => element("tr", {}, ...cells.map((cell) => element("td", {}, cell)));
    const rows = clip.timeline.events.map((event) =>
      row(
        element("button", { onclick: then(() => clip.seek(event.start)) }, clockText(event.start)),
        `${(event.end - event.start).toFixed(1)} s`,
        String(event.person),
        labelText(event.label),
        event.completed ? `Repetition ${event.count}` : "Broken off",
      ),
    );
    $("#event-rows").replaceChildren(...(rows.length ? rows : [row("None")]));
  }

  draw(clip) {
    setText($("#play"), clip.playing ? "Pause" : "Play");
    $("#scrub").value = clip.t;
    $("#scrub").ariaValueText = clockText(clip.t);
    setText($("#clock"), `${clockText(clip.t)} / ${clockText(clip.length)}`);
    drawCurve(this.#curve, clip.classification, clip.timeline.model);
  }
}
