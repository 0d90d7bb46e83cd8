// Step 3: train, read the verdict, and compare or restore earlier models.

import { $, element, labelText, percent, setText } from "../../../dashboard/views/text.js";
import { IDLE, needsLabels } from "../state/spans.js";
import { comparisonOf } from "../views/comparison.js";
import { button, coloured, counted, hint, onClick, rebuild, tell } from "../views/parts.js";
import { gradeBadge, verdictOf } from "../views/verdict.js";

/** @import { Page } from "../main.js" */
/** @import { Job, Model } from "../state/types.js" */

const MIN_TAKES = 2;

export class TrainStep {
  /** @type {number | null} The model whose verdict is shown, if not the newest. */
  #shown = null;
  /** @type {Set<number>} */
  #ticked = new Set();
  /** @type {{step: string, at: number, done: number} | null} When the job's step was first seen. */
  #stepBegan = null;
  #awaited = false; // a training was seen to run, and its end has not been told
  #page;

  /** @param {Page} page */
  constructor(page) {
    this.#page = page;
    onClick("#start-training", () => this.train());
    onClick("#cancel-job", () => page.store.command("job/cancel"));
    onClick("#compare", () => page.store.command("comparison", {}, this.#toCompare));
  }

  summary() {
    const { status, modelInUse } = this.#page.store;
    const { job } = status;
    if (job?.kind === "train" && job.state === "running") return progressText(job);
    if (job?.kind === "train" && job.state === "failed") return "Failed";
    if (!modelInUse) return "No model yet";
    return modelInUse.outdated ? "Takes have changed" : `Model ${modelInUse.number} in use`;
  }

  /** From another step, tell how a training has ended. */
  watchJob() {
    const { store, go } = this.#page;
    const { job } = store.status;
    if (job?.state === "running") this.#awaited = job.kind === "train";
    const model = store.models.find(({ number }) => number === job?.result);
    if (!this.#awaited || !(model || job?.state === "failed")) return;
    this.#awaited = false;
    if (document.body.dataset.step === "train") return;
    const outcome = model?.in_use ? "is in use" : "is weak, so the one before stays in use";
    const text = model ? `Model ${model.number} ${outcome}.` : "Training failed.";
    tell(
      text,
      button("Show", () => go("train")),
    );
  }

  async train() {
    const caution = $("#caution");
    this.#shown = null;
    await this.#page.store.command(
      "training",
      {},
      {
        mirror: $("#mirror").checked,
        with_exercises: $("#with-exercises").checked,
        caution: caution.value === caution.defaultValue ? null : caution.valueAsNumber,
      },
    );
  }

  /** The ticked models, or else the newest two. */
  get #toCompare() {
    const numbers = this.#page.store.models.map(({ number }) => number);
    const ticked = numbers.filter((number) => this.#ticked.has(number));
    return ticked.length ? ticked : numbers.slice(0, 2);
  }

  draw() {
    const { store, viewer, theme } = this.#page;
    const { job } = store.status;
    const running = job?.state === "running";
    viewer.showMessage();
    const labels = store.labels.filter((label) => store.takesOf(label).length);
    const scarce = labels.filter((label) => store.takesOf(label).length < MIN_TAKES);
    rebuild($("#ingredients"), [store.version, theme], () => this.#ingredients(labels, scarce));
    $("#start-training").disabled = running || !labels.length || scarce.length > 0;
    setText($("#start-training"), store.models.length ? "Train again" : "Train");
    this.#showJob(job);

    const model = store.models.find(({ number }) => number === this.#shown) ?? store.models.at(0);
    rebuild($("#scorecard"), [model, theme], () => (model ? this.#scorecard(model) : noVerdict()));
    $("#models").hidden = !model;
    rebuild($("#model-rows"), [store.models, model?.number], () =>
      store.models.map((each) => this.#modelRow(each, each === model)),
    );
    $("#compare").disabled = running || store.models.length < 2;
    const compared = job?.kind === "compare" && job.state === "done" ? job.result : null;
    rebuild($("#comparison"), compared, () => (compared ? comparisonOf(store, compared) : []));
  }

  /**
   * @param {string[]} labels
   * @param {string[]} scarce
   */
  #ingredients(labels, scarce) {
    const { store, colourOf } = this.#page;
    if (!labels.length) return [hint("Record or label at least two takes of an action first.")];
    const tags = [...labels, IDLE].map((label) => {
      const name = label === IDLE ? "No action" : labelText(label);
      const tag = element(
        "span",
        { className: "tag" },
        name,
        element("b", {}, String(store.takesOf(label).length)),
      );
      return coloured(tag, colourOf(label));
    });
    const unlabelled = store.recordings.filter(needsLabels).length;
    const notes = [
      scarce.length && `Record a second take of ${scarce.map(labelText).join(", ")} first.`,
      unlabelled && `It leaves out ${counted(unlabelled, "file")} with no labels.`,
    ];
    const warnings = notes
      .filter(Boolean)
      .map((text) => element("p", { className: "warning" }, text));
    return [element("p", { className: "tags" }, ...tags), ...warnings];
  }

  /** @param {Job | null} job */
  #showJob(job) {
    $("#job").hidden = job?.state !== "running";
    $("#job-error").hidden = job?.state !== "failed";
    if (job?.error)
      setText(
        $("#job-error"),
        `${job.kind === "train" ? "Training" : "Comparing"} failed: ${job.error}`,
      );
    if (job?.state !== "running") return;
    const step = `${job.started_at} ${job.step}`;
    if (this.#stepBegan?.step !== step || !this.#stepBegan.done) {
      this.#stepBegan = { step, at: performance.now(), done: job.done };
    }
    const seconds = (performance.now() - this.#stepBegan.at) / 1000;
    const left = (seconds * (job.total - job.done)) / (job.done - this.#stepBegan.done);
    const estimate =
      seconds > 3 && Number.isFinite(left) ? `, about ${5 * Math.ceil(left / 5)} s left` : "";
    setText($("#job span"), progressText(job) + estimate);
    if (isUnderWay(job)) $("#job progress").value = job.done / job.total;
    else $("#job progress").removeAttribute("value");
  }

  /** @param {Model} model */
  #scorecard(model) {
    const page = this.#page;
    const next = model.in_use
      ? button("Try it live", () => page.go("try"), { className: "primary" })
      : button(model.weak ? "Use it anyway" : "Use this model", () => this.#use(model));
    next.name = "next";
    const state = model.in_use ? "in use" : "not in use";
    const title = element("p", { className: "eyebrow" }, `Model ${model.number}, ${state}`);
    return [element("div", { className: "title" }, title, next), ...verdictOf(page, model)];
  }

  /** @param {Model} model */
  async #use({ number }) {
    const { store } = this.#page;
    await store.command(`models/${number}/use`);
    await store.refresh();
    tell(`Model ${number} is in use.`);
  }

  /**
   * @param {Model} model
   * @param {boolean} isShown
   */
  #modelRow(model, isShown) {
    const { number, scorecard } = model;
    const tick = element("input", {
      type: "checkbox",
      name: `tick ${number}`,
      checked: this.#ticked.has(number),
      ariaLabel: `Compare model ${number}`,
      onchange: () => (tick.checked ? this.#ticked.add(number) : this.#ticked.delete(number)),
    });
    const show = () => {
      this.#shown = number;
      this.#page.changed();
    };
    const when = new Date(1000 * model.trained_at).toLocaleString([], {
      dateStyle: "short",
      timeStyle: "short",
    });
    const cells = [
      tick,
      button(`Model ${number}`, show, { name: `show ${number}` }),
      when,
      scorecard ? gradeBadge(scorecard.grade) : "",
      model.in_use
        ? "In use"
        : button("Use", () => this.#use(model), { ariaLabel: `Use model ${number}` }),
    ];
    return element(
      "tr",
      { className: isShown ? "shown" : "" },
      ...cells.map((cell) => element("td", {}, cell)),
    );
  }
}

/**
 * Between its steps, a job loads libraries or writes files.
 * @param {Job} job
 */
const isUnderWay = ({ done, total }) => done < total;

/** @param {Job} job */
function progressText(job) {
  const step = job.step.replace(/^Training.*/, "Training");
  if (isUnderWay(job)) return `${step} ${percent(job.done / job.total)}`;
  return step === "Training" ? "Finishing…" : "Getting ready…";
}

const noVerdict = () => [
  element(
    "div",
    { className: "empty" },
    element("h3", {}, "No model yet"),
    hint(
      "After training, this shows how many takes it finds, what it confuses, and what to record next.",
    ),
  ),
];
