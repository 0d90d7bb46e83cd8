// Step 1: record actions, see their takes, play them, and drop a bad one.

import { $, element, labelText, setText } from "../../../dashboard/views/text.js";
import { loadPlayback, PlayHead } from "../state/playback.js";
import { IDLE, nameFault, UNSURE } from "../state/spans.js";
import {
  attempt,
  button,
  coloured,
  counted,
  hint,
  onClick,
  rebuild,
  tell,
} from "../views/parts.js";
import { showThumbnail, takeKey } from "../views/thumbnails.js";
import { deleteRecording, restoreRecording } from "../views/trash.js";

/** @import { Page } from "../main.js" */
/** @import { Playback } from "../state/playback.js" */
/** @import { Take } from "../state/spans.js" */

export const IDLE_SECONDS = 30;
const ENOUGH_TAKES = 5;
const SHOWN_TAKES = 16; // of an action, until all are asked for
const DROPPED = "dropped"; // the column that keeps a dropped take's label

export class RecordStep {
  /** @type {{take: Take, label: string, playback?: Playback, head?: PlayHead} | null} */
  #playing = null;
  /** @type {Set<string>} */
  #unfolded = new Set();
  #page;

  /** @param {Page} page */
  constructor(page) {
    this.#page = page;
    const name = $("#new-action");
    name.oninput = () => name.setCustomValidity(nameFault(name.value));
    $("#record-form").onsubmit = (/** @type {Event} */ event) => {
      event.preventDefault();
      attempt(async () => {
        await page.record("action", name.value.trim());
        name.value = "";
      });
    };
    onClick("#record-freely", () => page.record("unlabelled"));
    onClick("#close-take", () => this.leave());
    onClick("#drop-take", () => this.#playing && this.#drop(this.#playing.take));
    onClick("#edit-take", () => {
      const take = this.#playing?.take;
      if (take) page.openInLabeller(take.recording.name, take.span);
    });
  }

  summary() {
    const { store } = this.#page;
    const counts = store.labels.map((label) => store.takesOf(label).length).filter(Boolean);
    const takes = counts.reduce((sum, count) => sum + count, 0);
    return takes
      ? `${counted(counts.length, "action")}, ${counted(takes, "take")}`
      : "No takes yet";
  }

  leave() {
    this.#playing = null;
    this.#page.changed();
  }

  /** @param {KeyboardEvent} event */
  onKey({ key }) {
    if (!this.#playing || !["Escape", "Delete", "Backspace"].includes(key)) return false;
    $(key === "Escape" ? "#close-take" : "#drop-take").click();
    return true;
  }

  draw() {
    const { store, viewer } = this.#page;
    const isRecording = store.status.recording?.running;
    if (isRecording) this.#playing = null;
    $("#take-bar").hidden = !this.#playing;
    if (this.#playing) this.#drawTake(this.#playing);
    else viewer.showLive(false);
    if (isRecording) return; // the prompts cover the rest

    const key = [store.version, this.#page.theme, [...this.#unfolded], Boolean(viewer.parents)];
    rebuild($("#actions"), key, () => {
      const cards = store.labels.filter((label) => store.takesOf(label).length);
      return [
        ...(cards.length ? [] : [welcome()]),
        ...[...cards, IDLE].map((label) => this.#card(label)),
      ];
    });
    const playing = this.#playing && takeKey(this.#playing.take);
    for (const each of $("#actions").querySelectorAll(".take")) {
      each.classList.toggle("playing", each.name === playing);
    }
    rebuild($("#dropped"), store.version, () => this.#droppedList());
    $("#dropped").parentElement.hidden = !$("#dropped").children.length;
  }

  /** @param {{take: Take, label: string, playback?: Playback, head?: PlayHead}} playing */
  #drawTake({ take, label, playback, head }) {
    const { viewer } = this.#page;
    setText($("#take-name"), take.recording.name);
    if (!playback || !head) return viewer.showMessage("Opening…");
    head.tick();
    if (!head.playing) head.play(head);
    $("#take-bar progress").value = (head.t - head.start) / (head.end - head.start || 1);
    viewer.showFrame(playback.frameAt(head.t), () => this.#page.colourOf(label));
    this.#page.changed();
  }

  /**
   * @param {Take} take
   * @param {string} label
   */
  async #play(take, label) {
    const playing = { take, label };
    this.#playing = playing;
    this.#page.changed();
    try {
      const playback = await loadPlayback(take.recording);
      const { start, end } = take.span ?? playback;
      Object.assign(playing, { playback, head: new PlayHead(start, end) });
      $("#stage").scrollIntoView({ block: "nearest" });
    } catch (error) {
      if (this.#playing === playing) this.#playing = null;
      throw new Error(`${take.recording.name}: ${/** @type {Error} */ (error).message}`);
    } finally {
      this.#page.changed();
    }
  }

  /** @param {string} label */
  #card(label) {
    const { store, viewer } = this.#page;
    const takes = store.takesOf(label);
    const isIdle = label === IDLE;
    const title = isIdle ? "No action" : labelText(label);
    const shown = this.#unfolded.has(label) ? takes : takes.slice(0, SHOWN_TAKES);
    const tiles = shown.map((take, at) => {
      const properties = { className: "take", name: takeKey(take), title: take.recording.name };
      const tile = button("", () => this.#play(take, label), properties);
      tile.ariaLabel = `Play take ${at + 1} of ${title}`;
      if (viewer.parents) showThumbnail(tile, take, viewer.parents);
      return tile;
    });
    const unfold = () => {
      this.#unfolded.add(label);
      this.#page.changed();
    };
    if (shown.length < takes.length) {
      tiles.push(button(`${takes.length - shown.length} more`, unfold, { className: "take" }));
    }

    let count = counted(takes.length, isIdle ? "recording" : "take");
    if (!isIdle && takes.length < ENOUGH_TAKES) count += `; aim for ${ENOUGH_TAKES}`;
    const more = isIdle
      ? button(`Record ${IDLE_SECONDS} s`, () => this.#page.record("idle"))
      : button("Record more", () => this.#page.record("action", label));
    Object.assign(more, { name: `more ${label}`, ariaLabel: `${more.textContent} of ${title}` });
    const heading = element(
      "div",
      { className: "title" },
      element("h3", {}, title),
      hint(count),
      more,
    );
    const body = takes.length
      ? element("div", { className: "takes" }, ...tiles)
      : hint(
          "Optional. Walk, fidget and gesture in other ways, so that it learns when to stay silent.",
        );
    return coloured(
      element("article", { className: "card action" }, heading, body),
      this.#page.colourOf(label),
    );
  }

  /**
   * Without its span, the movement would teach that it is no action. So it is marked as unsure.
   * @param {Take} take
   */
  async #drop({ recording, span }) {
    const { store } = this.#page;
    this.leave();
    if (!span) return deleteRecording(store, recording.name);
    const dropped = { ...span, label: UNSURE, notes: { ...span.notes, [DROPPED]: span.label } };
    store.edit(recording.name, { remove: [span], add: [dropped] });
    const undo = () => store.edit(recording.name, { remove: [dropped], add: [span] });
    tell("The take is dropped, and training will pass over it.", button("Undo", undo));
  }

  #droppedList() {
    const { store } = this.#page;
    /** @type {(text: string, restore: () => unknown) => HTMLElement} */
    const row = (text, restore) =>
      element("li", {}, element("span", {}, text), button("Bring back", restore));
    const takes = store.takesOf(UNSURE).flatMap(({ recording: { name }, span }) => {
      const { [DROPPED]: label, ...notes } = span?.notes ?? {};
      if (!span || !label) return [];
      const restore = () => store.edit(name, { remove: [span], add: [{ ...span, label, notes }] });
      return [row(`A take of “${labelText(label)}” in ${name}`, restore)];
    });
    return [
      ...takes,
      ...store.trash.map(({ id, name }) => row(name, () => restoreRecording(store, id))),
    ];
  }
}

function welcome() {
  return element(
    "article",
    { className: "card empty" },
    element("h3", {}, "Teach your first action"),
    element(
      "p",
      {},
      "Name it, press Record, and step back. Do it once at each “Go”, and return to rest.",
    ),
    hint("Have recordings or videos already? Drop them anywhere on this page."),
  );
}
