// Wires the studio together. Everything only changes state; drawing happens once per screen refresh.

import { token } from "../../dashboard/api/api.js";
import { $, setText } from "../../dashboard/views/text.js";
import { colours, startTheme } from "../../dashboard/views/theme.js";
import { MODEL_NAME, Store } from "./state/store.js";
import { LabelStep } from "./steps/label.js";
import { IDLE_SECONDS, RecordStep } from "./steps/record.js";
import { TrainStep } from "./steps/train.js";
import { TryStep } from "./steps/try.js";
import { acceptFiles } from "./views/adding.js";
import { onClick } from "./views/parts.js";
import { Prompts } from "./views/prompts.js";
import { Viewer } from "./views/viewer.js";

/** @import { Span } from "./state/types.js" */

/**
 * @typedef {object} Step
 * @property {() => void} draw
 * @property {() => string} summary under its name in the header
 * @property {() => void} [leave]
 * @property {(event: KeyboardEvent) => boolean} [onKey] returns whether it took the key
 */

let scheduled = false;

function changed() {
  if (!scheduled) requestAnimationFrame(draw);
  scheduled = true;
}

/** What the steps share. */
export class Page {
  changed = changed;
  store = new Store(changed);
  viewer = new Viewer(changed);

  get theme() {
    return document.documentElement.dataset.theme;
  }

  /** The server's list is from when the page opened, perhaps before the first training. */
  get modelNames() {
    const own = this.store.modelInUse ? [MODEL_NAME] : [];
    return [...new Set([...own, ...this.viewer.modelNames])];
  }

  /** @returns {string | null} Who is in front of the sensor, if that was said. */
  get person() {
    return $("#person").value.trim() || null;
  }

  /**
   * Grey for what is no action, and the page's accent for null.
   * @type {(label: string | null) => string}
   */
  colourOf = (label) => {
    const { labels, bone, accent } = colours;
    return label === null ? accent : (labels[this.store.labelIndex(label) % labels.length] ?? bone);
  };

  /** @param {string} step */
  go(step) {
    location.hash = step;
  }

  /**
   * @param {string} name
   * @param {Span | null} span
   */
  openInLabeller(name, span) {
    labelStep.open(name, span);
    this.go("label");
  }

  train() {
    return trainStep.train();
  }

  /**
   * @param {"action" | "idle" | "unlabelled"} kind
   * @param {string} [label]
   */
  async record(kind, label) {
    this.go("record");
    const stream = this.viewer.source;
    if (!stream) throw new Error("There is no live stream to record. Turn on a camera first.");
    prompts.allowSound();
    await this.store.command(
      "recording",
      {},
      {
        stream,
        kind,
        label: label && this.store.learnLabel(label),
        person: this.person,
        repetitions: $("#how-many").valueAsNumber || undefined,
        seconds: kind === "idle" ? IDLE_SECONDS : undefined,
      },
    );
  }
}

startTheme(changed);
const page = new Page();
const prompts = new Prompts();
const labelStep = new LabelStep(page);
const trainStep = new TrainStep(page);
/** @type {Map<string, Step>} */
const steps = new Map(
  Object.entries({
    record: new RecordStep(page),
    label: labelStep,
    train: trainStep,
    try: new TryStep(page),
  }),
);
let current = "";

function draw() {
  scheduled = false;
  const { store, viewer } = page;
  const asked = location.hash.slice(1);
  const wanted = steps.has(asked) && !store.status.recording?.running ? asked : "record";
  if (wanted !== current) steps.get(current)?.leave?.();
  document.body.dataset.step = current = wanted;
  for (const [name, step] of steps) {
    const link = $(`#steps [href="#${name}"]`);
    link.ariaCurrent = name === current ? "step" : null;
    setText(link.querySelector("small"), store.folder === null ? "…" : step.summary());
  }
  setText($("#folder"), store.folder?.split("/").at(-1) ?? "");
  $("#folder").title = store.folder ?? "";
  viewer.drawHeader();
  trainStep.watchJob();
  showTrouble();
  if (store.folder !== null) steps.get(current)?.draw();
  prompts.draw(store.error ? null : store.status.recording);
}

function showTrouble() {
  const { error, outbox, folder } = page.store;
  const isLocked = error?.code === "unauthorized";
  $("#locked").hidden = !isLocked;
  $("main").hidden = isLocked || folder === null;
  const failure = outbox?.failure;
  const kept = "This browser keeps your edits, and saves them as soon as it can.";
  let text = "";
  if (error && !isLocked) text = `The folder cannot be read: ${error.message}. ${kept}`;
  else if (failure) text = `The labels of ${failure.name} are not saved: ${failure.cause}. ${kept}`;
  $("#notice").hidden = !text;
  $("#discard").hidden = Boolean(error);
  setText($("#notice span"), text);
}

document.onkeydown = (event) => {
  const target = /** @type {HTMLElement} */ (event.target);
  if (page.store.status.recording?.running) {
    if (event.key === "Escape") $("#stop").click();
    return;
  }
  const isPress = ["Enter", " "].includes(event.key) && target.matches("button, a, summary");
  if (event.defaultPrevented || isPress || target.closest("input, select, dialog")) return;
  if (steps.get(current)?.onKey?.(event)) event.preventDefault();
};
addEventListener("hashchange", changed);
onClick("#stop", () => page.store.command("recording/stop"));
onClick("#discard", () => confirm("Give up these edits?") && page.store.outbox?.discardFailed());
$("#unlock").onsubmit = (/** @type {Event} */ event) => {
  event.preventDefault();
  token.set($("#token").value);
  page.store.refresh();
};
acceptFiles(page);
