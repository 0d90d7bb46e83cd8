// A workout that is under way: its stream, what the page shows, and what it sounds.

import { $, labelText, setText } from "../views/text.js";
import { cue, cueFor, reaches } from "./cues.js";
import { usualAngle } from "./planner.js";
import { TUNES } from "./sound.js";
import { Watch } from "./watch.js";
import { Workout } from "./workout.js";

const DRAW_MS = 100;
const FULL_SCALE_DEGREES = 180;

export class Session {
  workout;
  /** @type {Set<string>} What the summary should warn of. */
  notes = new Set();
  /** @type {string | null} */
  stream = null;
  #sound;
  #finished;
  #timer;
  /** @type {Watch | null} */
  #watch = null;
  /** @type {import("./planner.js").Model | null} The stream's, while it has a sender. */
  #model = null;
  /** @type {string | null} */
  #run = null;
  #wasResting = false;
  #lastSaid = "";

  /**
   * @param {import("./plan.js").Plan} plan
   * @param {import("./sound.js").Sound} sound
   * @param {() => void} finished
   */
  constructor(plan, sound, finished) {
    this.workout = new Workout(plan);
    this.#sound = sound;
    this.#finished = finished;
    this.#timer = setInterval(() => this.update(), DRAW_MS);
    this.#draw();
  }

  /** @param {string} stream */
  watch(stream) {
    this.#watch?.stop();
    this.stream = stream;
    this.#watch = new Watch(stream, (message) => this.#receive(message));
  }

  stop() {
    clearInterval(this.#timer);
    this.#watch?.stop();
  }

  update() {
    if (this.workout.isOver) this.#finished();
    else this.#draw();
  }

  /** @param {any} message */
  #receive(message) {
    const { workout } = this;
    if (message.type === "prediction") {
      workout.takePrediction(message);
    } else if (message.type === "event") {
      const { repetitions } = workout.exercise;
      const number = workout.takeEvent(message);
      if (number) this.#sound.play(number < repetitions ? TUNES.counted : TUNES.setDone);
      this.update();
    } else if (message.type === "hello") {
      if (message.run !== this.#run) workout.forgetRun();
      this.#run = message.run;
      this.#model = message.model;
    } else if (message.type === "summary") {
      this.#model = null;
    } else if (message.type === "missed") {
      this.notes.add("The link to the server was lost, and repetitions may be missing.");
    }
  }

  #draw() {
    const { exercise, set, count, restLeft } = this.workout;
    const isResting = restLeft > 0;
    if (this.#wasResting && !isResting) this.#sound.play(TUNES.go);
    this.#wasResting = isResting;

    $("#session").classList.toggle("resting", isResting);
    setText($("#exercise"), labelText(exercise.label));
    setText($("#set"), `${isResting ? "Next: set" : "Set"} ${set} of ${exercise.sets}`);
    setText($("#count b"), String(isResting ? Math.ceil(restLeft) : count));
    setText($("#count span"), isResting ? " s" : ` / ${exercise.repetitions}`);
    setText($("#skip"), isResting ? "Skip the rest" : "Skip this set");

    const usual = this.#model && usualAngle(this.#model, exercise.label);
    this.#drawGauge(usual);
    this.#showCue(this.#problem() ?? cueFor(this.workout, usual));
  }

  #problem() {
    const { label } = this.workout.exercise;
    if (this.#run && !this.#watch?.isConnected) return cue("The server is not answering", "fault");
    if (!this.stream) return cue("Starting the camera");
    if (this.workout.restLeft) return null;
    if (!this.#model) return cue(`Waiting for the stream “${this.stream}”`);
    if (this.#model.labels.includes(label)) return null;
    return cue("The stream's model lacks this exercise", "fault");
  }

  /**
   * The angle now; or between repetitions, the last one's peak.
   * @param {import("./planner.js").UsualAngle | null} usual
   */
  #drawGauge(usual) {
    const { exercise, angles, lastEvent, isUnderWay } = this.workout;
    const last = lastEvent?.label === exercise.label ? lastEvent.measures.peak_degrees : null;
    const degrees = (isUnderWay ? angles.at(-1)?.degrees : last) ?? null;
    const target = exercise.degrees ?? usual?.peak_degrees ?? null;
    const isReached = degrees !== null && target !== null && reaches(usual, degrees, target);

    $("#gauge").classList.toggle("reached", isReached);
    $("#arc").style.strokeDasharray = `${Math.abs(degrees ?? 0)} ${2 * FULL_SCALE_DEGREES}`;
    $("#target").style.visibility = target === null ? "hidden" : "";
    $("#target").setAttribute("transform", `rotate(${Math.abs(target ?? 0)})`);
    setText($("#degrees"), degrees === null ? "–" : `${Math.round(degrees)}°`);
    const kind = exercise.degrees === null ? "usually" : "target";
    setText($("#target-text"), target === null ? "" : `${kind} ${Math.round(target)}°`);
  }

  /** @param {import("./cues.js").Cue} shown */
  #showCue({ text, tone, spoken }) {
    setText($("#cue"), text);
    $("#cue").dataset.tone = tone;
    // A fault is said again if the next repetition has it too.
    const said = `${this.workout.events.length} ${text}`;
    if (spoken && said !== this.#lastSaid) {
      this.#lastSaid = said;
      this.#sound.say(text);
    }
  }
}
