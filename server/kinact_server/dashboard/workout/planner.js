// The form in which a plan is made. Every change goes into the page's link.

import { $, element, labelText, setChildren, setText } from "../views/text.js";
import { AMOUNTS, MAX_EXERCISES, MAX_REPETITIONS, newExercise, planQuery } from "./plan.js";

/**
 * @typedef {import("./plan.js").Plan} Plan
 * @typedef {import("./plan.js").Exercise} Exercise
 * @typedef {{angle: string, rest_degrees: number, peak_degrees: number}} UsualAngle
 * @typedef {{name: string, labels: string[], angles: Record<string, UsualAngle>}} Model
 * @typedef {{default: string, models: Model[], camera: boolean}} Server
 * @typedef {{name: string, model: string}} Stream
 */

const DEFAULT_STREAM = "default";

/**
 * @param {Model} model
 * @param {string} label
 */
export function usualAngle(model, label) {
  return Object.hasOwn(model.angles, label) ? model.angles[label] : null;
}

export class Planner {
  #plan;
  #server;
  /** @type {Stream[]} */
  #streams = [];

  /**
   * @param {Plan} plan is changed in place
   * @param {Server} server
   * @param {Stream[]} streams
   */
  constructor(plan, server, streams) {
    this.#plan = plan;
    this.#server = server;
    this.#streams = streams;
    if (!plan.exercises.length) this.#addExercise();
    $("#use-camera").hidden = !server.camera;
    $("#rest").value = plan.rest;
    $("#rest").oninput = () => {
      if ($("#rest").validity.valid) plan.rest = $("#rest").valueAsNumber;
    };
    $("#stream").oninput = () => {
      plan.stream = $("#stream").value;
      plan.model = null;
    };
    $("#plan-model").oninput = () => {
      plan.model = $("#plan-model").value;
    };
    $("#add").onclick = () => {
      this.#addExercise();
      this.#changed();
    };
    $("#planner").oninput = () => this.#changed();
    this.#draw();
  }

  get stream() {
    return this.#plan.stream ?? this.#streams[0]?.name ?? DEFAULT_STREAM;
  }

  /** The one that was chosen, or else the stream's, or else the server's default. */
  get model() {
    const { models } = this.#server;
    const live = this.#streams.find(({ name }) => name === this.stream);
    const wishes = [this.#plan.model, live?.model, this.#server.default];
    return wishes.flatMap((wish) => models.filter(({ name }) => name === wish))[0] ?? models[0];
  }

  /** Why the plan cannot be started, or null. */
  get problem() {
    const { exercises } = this.#plan;
    const actions = this.model.labels.slice(1);
    const unknown = exercises.find(({ label }) => !actions.includes(label));
    if (unknown) return `The model “${this.model.name}” has no “${unknown.label}”.`;
    const total = exercises.reduce((sum, each) => sum + each.sets * each.repetitions, 0);
    if (total > MAX_REPETITIONS) return `A plan has at most ${MAX_REPETITIONS} repetitions in all.`;
    return null;
  }

  /** @param {Stream[]} streams */
  showStreams(streams) {
    this.#streams = streams;
    this.#draw();
  }

  saveInLink() {
    history.replaceState(null, "", planQuery(this.#plan));
  }

  #changed() {
    this.saveInLink();
    this.#draw();
  }

  #addExercise() {
    const actions = this.model.labels.slice(1);
    const planned = this.#plan.exercises.map(({ label }) => label);
    const label = actions.find((action) => !planned.includes(action)) ?? actions[0];
    this.#plan.exercises.push(newExercise(label));
  }

  #draw() {
    const { model, stream } = this;
    const { exercises } = this.#plan;
    const live = this.#streams.map(({ name }) => name);
    fill($("#stream"), live, stream);
    fill(
      $("#plan-model"),
      this.#server.models.map(({ name }) => name),
      model.name,
    );
    setText($("#start"), live.includes(stream) ? "Start" : "Start, and wait for the stream");
    $("#add").disabled = exercises.length >= MAX_EXERCISES;
    setChildren($("#exercises"), [model.name, exercises.length], () =>
      exercises.map((exercise) => this.#line(exercise, model)),
    );
  }

  /**
   * @param {Exercise} exercise
   * @param {Model} model
   */
  #line(exercise, model) {
    const { exercises } = this.#plan;
    const target = amountInput(exercise, "degrees");
    const showUsualAngle = () => {
      const usual = usualAngle(model, exercise.label);
      target.placeholder = usual ? `usually ${Math.round(usual.peak_degrees)}` : "";
    };
    showUsualAngle();

    const choice = element("select");
    fill(choice, model.labels.slice(1), exercise.label, labelText);
    choice.oninput = () => {
      exercise.label = choice.value;
      showUsualAngle();
    };
    const remove = element("button", { type: "button", disabled: exercises.length < 2 }, "Remove");
    remove.onclick = () => {
      exercises.splice(exercises.indexOf(exercise), 1);
      this.#changed();
    };
    return element(
      "div",
      { className: "line" },
      element("label", {}, "Exercise", choice),
      element("label", {}, "Sets", amountInput(exercise, "sets")),
      element("label", {}, "Repetitions", amountInput(exercise, "repetitions")),
      element("label", {}, "Target angle, °", target),
      element("label", {}, "Hold, s", amountInput(exercise, "hold")),
      remove,
    );
  }
}

/**
 * @param {Exercise} exercise
 * @param {import("./plan.js").Amount} name
 */
function amountInput(exercise, name) {
  const { min, max } = AMOUNTS[name];
  const required = name === "sets" || name === "repetitions";
  const value = exercise[name] ?? "";
  const input = element("input", { type: "number", min, max, required, value });
  input.oninput = () => {
    if (!input.validity.valid) return;
    Object.assign(exercise, { [name]: input.value === "" ? null : input.valueAsNumber });
  };
  return input;
}

/**
 * The chosen value is listed even if it is not among the others.
 * @param {HTMLSelectElement} select
 * @param {string[]} values
 * @param {string} chosen
 * @param {(value: string) => string} text
 */
function fill(select, values, chosen, text = String) {
  const all = [...new Set([...values, chosen])];
  setChildren(select, all, () => all.map((value) => new Option(text(value), value)));
  if (select.value !== chosen) select.value = chosen;
}
