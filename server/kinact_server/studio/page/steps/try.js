// Step 4: try the model live, correct it, and take it into a program.

import { $, element, labelText, percent, setText } from "../../../dashboard/views/text.js";
import { post } from "../state/api.js";
import { IDLE, labelKey } from "../state/spans.js";
import { MODEL_NAME } from "../state/store.js";
import {
  attempt,
  button,
  codeBlock,
  coloured,
  hint,
  onClick,
  rebuild,
  tell,
} from "../views/parts.js";
import { snippets } from "../views/snippets.js";
import { TRIAL_STREAM } from "../views/viewer.js";

/** @import { Page } from "../main.js" */
/** @typedef {{id: number, label: string, person: number, confidence: number, end?: number}} Heard */

const LINGER_SECONDS = 1; // an action's name stays this long after its end
const CORRECTABLE_SECONDS = 55; // the server keeps 60
const RETRY_MS = 3000;
const LISTED_EVENTS = 4;

export class TryStep {
  /** @type {Map<number, Heard>} The run's ended events, by id. */
  #events = new Map();
  /** @type {Set<number>} */
  #corrected = new Set();
  /** @type {unknown} */
  #timeline = null;
  /** @type {string | undefined} */
  #askedFor;
  #askedAt = 0;
  #snippet = "Python";
  #page;

  /** @param {Page} page */
  constructor(page) {
    this.#page = page;
    onClick("#missed", () => this.#ask(null));
    onClick("#retrain", () => page.train());
  }

  summary() {
    const { store, viewer } = this.#page;
    if (!store.modelInUse) return "Needs a model";
    return store.status.trial_source && viewer.source ? "Live" : "Ready";
  }

  leave() {
    this.#askedFor = undefined;
  }

  /** @param {KeyboardEvent} event */
  onKey({ key, ctrlKey, metaKey }) {
    /** @type {Record<string, string>} */
    const selectors = { w: "#heard button", m: "#missed" };
    const target = key in selectors ? $(selectors[key]) : null;
    if (ctrlKey || metaKey || !target?.checkVisibility()) return false;
    target.click();
    return true;
  }

  draw() {
    const { store, viewer, go } = this.#page;
    const hasModel = this.#page.modelNames.includes(MODEL_NAME);
    $("#try-panel").hidden = $("#use-it").hidden = !hasModel;
    if (!hasModel) {
      setText($("#announced"), "");
      const train = button("Go to Train", () => go("train"), { className: "primary large" });
      return viewer.showMessage("No model yet", "Train one, and try it here at once.", train);
    }
    this.#follow(viewer.source);
    const isArriving = viewer.showLive(true);
    const timeline = viewer.live.name === TRIAL_STREAM ? viewer.live.timeline : null;
    if (timeline !== this.#timeline) [this.#events, this.#corrected] = [new Map(), new Set()];
    this.#timeline = timeline;
    /** @type {string[]} */
    const labels = timeline?.model.labels.slice(1) ?? store.labels;
    this.#showActions(labels, isArriving ? timeline : null);
    this.#showEvents(timeline?.events ?? [], viewer.live.t);
    $("#missed").disabled = !timeline;
    const isTraining = store.status.job?.state === "running";
    $("#outdated").hidden = !store.modelInUse?.outdated;
    $("#retrain").disabled = isTraining;
    setText($("#retrain"), isTraining ? "Training…" : "Train again");
    this.#showSnippets(store.labels.find((label) => labels.includes(label)) ?? labels[0] ?? "");
  }

  /**
   * It asks once for each source, so that two tabs do not take the trial from each other for ever.
   * @param {string | undefined} source
   */
  #follow(source) {
    const { store } = this.#page;
    // A server that has started again has no trial.
    const isForgotten = !store.status.trial_source && performance.now() > this.#askedAt + RETRY_MS;
    if (!source || store.error || (source === this.#askedFor && !isForgotten)) return;
    [this.#askedFor, this.#askedAt] = [source, performance.now()];
    attempt(() => store.command("trial", { stream: source }));
  }

  /**
   * @param {string[]} labels
   * @param {any} timeline
   */
  #showActions(labels, timeline) {
    const { viewer, colourOf, theme } = this.#page;
    const { t } = viewer.live;
    /** @type {number[]} */
    const people = timeline?.people() ?? [];
    rebuild($("#meters"), [labels, theme], () =>
      labels.map((label) => {
        const meter = element("progress", { ariaLabel: labelText(label), value: 0 });
        const row = element("li", {}, element("span", {}, labelText(label)), meter, element("b"));
        return coloured(row, colourOf(label));
      }),
    );
    labels.forEach((label, at) => {
      const [, meter, count] = $("#meters").children[at].children;
      meter.value = Math.max(
        0,
        ...people.map((person) => timeline.latest(person, t)?.scores[label] ?? 0),
      );
      const totals = people.map((person) => timeline.totalsAt(person, t).get(label) ?? 0);
      if (timeline || !count.textContent)
        setText(count, String(totals.reduce((sum, each) => sum + each, 0)));
    });
    /** @type {Heard | undefined} */
    const latest = timeline?.events.findLast(
      (/** @type {Heard} */ { end = t }) => t - end < LINGER_SECONDS,
    );
    setText($("#announced"), latest ? labelText(latest.label) : "");
    if (latest) coloured($("#announced"), colourOf(latest.label));
  }

  /**
   * @param {Heard[]} known
   * @param {number} t
   */
  #showEvents(known, t) {
    for (const event of known) if (event.end !== undefined) this.#events.set(event.id, event);
    for (const { id, end = t } of this.#events.values()) {
      if (t - end > CORRECTABLE_SECONDS) this.#events.delete(id);
    }
    const events = [...this.#events.values()].slice(-LISTED_EVENTS).reverse();
    const key = [events.map(({ id }) => id), this.#corrected.size, this.#page.theme];
    rebuild($("#heard"), key, () => {
      if (!events.length) return [element("li", {}, hint("Do one of your actions."))];
      return events.map((event) => {
        const name = element("span", { className: "tag" }, labelText(event.label));
        const correction = this.#corrected.has(event.id)
          ? hint("Corrected")
          : button("That was wrong", () => this.#ask(event), { name: `wrong ${event.id}` });
        const sure = hint(`${percent(event.confidence)} sure`);
        return element(
          "li",
          {},
          coloured(name, this.#page.colourOf(event.label)),
          sure,
          correction,
        );
      });
    });
  }

  /** @param {Heard | null} event null for an action that was missed */
  #ask(event) {
    const { store, colourOf } = this.#page;
    const taught = store.labels.filter((label) => store.takesOf(label).length);
    const others = taught.filter((label) => labelKey(label) !== labelKey(event?.label ?? IDLE));
    const choices = (event ? [IDLE, ...others] : others).map((label) => {
      const text = label === IDLE ? "No action" : labelText(label);
      return coloured(
        button(text, () => this.#correct(event, label), { className: "chip" }),
        colourOf(label),
      );
    });
    setText(
      $("#correction h3"),
      event ? `It said “${labelText(event.label)}”. What was it?` : "Which action did it miss?",
    );
    $("#choices").replaceChildren(...choices);
    $("#correction").showModal();
    choices[0]?.focus();
  }

  /**
   * @param {Heard | null} event
   * @param {string} label
   */
  async #correct(event, label) {
    const page = this.#page;
    $("#correction").close();
    const { name, span } = await post(
      "corrections",
      {},
      { label, event: event?.id, person: page.person },
    );
    if (event) this.#corrected.add(event.id);
    await page.store.refresh();
    if (span || label === IDLE) {
      tell(
        `Saved as ${name}.`,
        button("Check it", () => page.openInLabeller(name, span)),
      );
    } else {
      page.openInLabeller(name, null);
      tell("No missed movement in the last seconds looks like that action. Mark it here.");
    }
  }

  /** @param {string} label */
  #showSnippets(label) {
    const { store, changed } = this.#page;
    rebuild($("#snippets"), [label, store.folder, this.#snippet], () => {
      const all = snippets(label, store.folder ?? "");
      const tabs = Object.keys(all).map((title) => {
        const choose = () => {
          this.#snippet = title;
          changed();
        };
        return button(title, choose, { name: title, ariaPressed: String(title === this.#snippet) });
      });
      const [note, code] = all[this.#snippet];
      return [element("p", { className: "tabs" }, ...tabs), codeBlock(code), hint(note)];
    });
  }
}
