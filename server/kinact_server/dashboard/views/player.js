// @ts-nocheck
// The parts of the page that only a dropped recording has.

import { drawCurve } from "../charts/charts.js";
import { downloadEvents } from "./csv.js";
import { showEvents } from "./events.js";
import { Surface } from "../charts/surface.js";
import { $, clockText, labelText, percent, setText } from "./text.js";

export class Player {
  #curve;
  #changed;
  #showPerson;

  constructor(changed, showPerson) {
    this.#showPerson = showPerson;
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

    const { refusal, label, confidence } = clip.classification;
    setText($("#verdict"), refusal ?? `${labelText(label)}, ${percent(confidence)} sure`);
    showEvents(clip.timeline.events, clip.timeline.model.name, (event) => {
      clip.goTo(event);
      this.#showPerson(event.person);
      $("#stage").scrollIntoView({ block: "nearest" });
    });
  }

  draw(clip) {
    setText($("#play"), clip.playing ? "Pause" : "Play");
    $("#scrub").value = clip.t;
    $("#scrub").ariaValueText = clockText(clip.t);
    setText($("#clock"), `${clockText(clip.t)} / ${clockText(clip.length)}`);
    drawCurve(this.#curve, clip.classification, clip.timeline.model);
  }
}
