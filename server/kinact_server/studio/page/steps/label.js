// Step 2: label the folder's recordings on a timeline, one after the other.

import { Surface } from "../../../dashboard/charts/surface.js";
import { $, element, setText } from "../../../dashboard/views/text.js";
import { COMMANDS, keysOf } from "../labelling/commands.js";
import { Editor } from "../labelling/editor.js";
import { revealCurrentFile, showFiles } from "../labelling/files.js";
import { Pointer } from "../labelling/pointer.js";
import { drawTimeline } from "../labelling/timeline.js";
import { NUMBERED_LABELS, showProposalSources, showToolbar } from "../labelling/toolbar.js";
import { loadPlayback } from "../state/playback.js";
import { IDLE, nameFault, needsLabels } from "../state/spans.js";
import { attempt, button, onClick, tell } from "../views/parts.js";
import { deleteRecording } from "../views/trash.js";

/** @import { Page } from "../main.js" */
/** @import { Recording, Span } from "../state/types.js" */

const FILE_KEY = "kinact-studio-file";

const focusTimeline = () => $("#timeline").focus({ preventScroll: true });

export class LabelStep {
  /** @type {Editor | null} */
  editor = null;
  /** @type {Span | null} A span that was drawn before any action had a name. */
  unnamed = null;
  #label = "";
  #name = sessionStorage.getItem(FILE_KEY);
  #opened = ""; // the name and version of what is open, or on its way
  #fault = "";
  /** @type {Span | null} */
  #spanToShow = null;
  #page;
  #surface;
  #pointer;

  /** @param {Page} page */
  constructor(page) {
    this.#page = page;
    this.changed = page.changed;
    this.#surface = new Surface($("#timeline"), page.changed);
    this.#pointer = new Pointer(this.#surface, this);
    for (const each of document.querySelectorAll("[data-keys]")) {
      const keys = each.getAttribute("data-keys") ?? "";
      each.setAttribute("title", keys);
      each.addEventListener("click", (event) => {
        // After a click by mouse, Space and Enter are the timeline's again.
        if (/** @type {MouseEvent} */ (event).detail) focusTimeline();
        this.#run(keys);
      });
    }
    for (const [keys, does] of COMMANDS) {
      $("#key-list").append(element("li", {}, element("kbd", {}, keys), does));
    }
    const name = $("#label-name");
    name.oninput = () => name.setCustomValidity(nameFault(name.value));
    name.form.onsubmit = (/** @type {Event} */ event) => {
      event.preventDefault();
      this.useLabel(page.store.learnLabel(name.value.trim()));
      name.value = "";
    };
    $("#whose").onchange = () => {
      const { editor } = this;
      if (editor) editor.track = editor.playback.tracks[$("#whose").selectedIndex];
      page.changed();
    };
    $("#file-filter").oninput = $("#propose-from").onchange = page.changed;
    onClick("#delete-file", () => this.#name && deleteRecording(page.store, this.#name));
  }

  /** What a new span is called. */
  get label() {
    return this.#label || (this.#page.store.labels[0] ?? "");
  }

  /** Not while proposals are on their way: their actions would be taught as none. */
  get canFinish() {
    const { editor } = this;
    if (!editor?.proposals.hasAnswered) return false;
    return !editor.proposals.isAsking || editor.proposed.length > 0;
  }

  summary() {
    const { recordings } = this.#page.store;
    const count = recordings.filter(needsLabels).length;
    if (count) return `${count} to label`;
    return recordings.length ? "All labelled" : "No files yet";
  }

  leave() {
    if (this.editor) this.editor.head.playing = false;
  }

  /**
   * @param {string} name
   * @param {Span | null} [span]
   */
  open(name, span = null) {
    [this.#name, this.#spanToShow, this.#opened] = [name, span, ""];
    sessionStorage.setItem(FILE_KEY, name);
    this.changed();
  }

  /** @param {1 | -1} direction */
  openNeighbour(direction) {
    const { recordings } = this.#page.store;
    const next = recordings[recordings.findIndex(({ name }) => name === this.#name) + direction];
    if (next) this.open(next.name);
  }

  /** Go on to the next body with proposals, or else to the next file, first to an unlabelled one. */
  finish() {
    const recording = this.editor?.recording;
    if (!recording || !this.canFinish) return;
    this.editor?.finish();
    if (this.editor?.chooseNextBody()) return;
    const { recordings } = this.#page.store;
    const at = recordings.findIndex(({ name }) => name === recording.name);
    const later = recordings.slice(at + 1);
    const next = [...later, ...recordings.slice(0, at)].find(needsLabels);
    if (next) this.open(next.name);
    else if (later.length && !needsLabels(recording)) this.open(later[0].name);
    else
      tell(
        "Every file is labelled.",
        button("Train", () => this.#page.go("train")),
      );
  }

  /** @param {Span} span */
  add(span) {
    if (span.label) return this.editor?.replace(null, span);
    this.unnamed = span;
    $("#label-name").focus();
  }

  /**
   * For new spans, and for the selected one.
   * @param {string} label
   */
  useLabel(label) {
    this.#label = label;
    const selected = this.editor?.selected ?? null;
    const span = this.unnamed ?? selected;
    if (span) this.editor?.replace(this.unnamed ? null : selected, { ...span, label });
    this.unnamed = null;
    focusTimeline();
    this.changed();
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const keys = keysOf(event);
    // These also lead away from a file that cannot be opened.
    if (!this.editor && ["N", "P"].includes(keys)) this.openNeighbour(keys === "N" ? 1 : -1);
    const label = this.#page.store.labels.slice(0, NUMBERED_LABELS)[Number(keys) - 1];
    if (label) this.useLabel(label);
    return Boolean(label) || this.#run(keys);
  }

  /** @param {string} keys */
  #run(keys) {
    const command = COMMANDS.find((each) => each[0] === keys)?.[2];
    const { editor } = this;
    if (!command || !editor) return false;
    attempt(() => command(editor, this));
    this.changed();
    return true;
  }

  draw() {
    const { store, viewer } = this.#page;
    const { recordings } = store;
    const recording =
      recordings.find(({ name }) => name === this.#name) ??
      recordings.find(needsLabels) ??
      recordings.at(0);
    const isNew = recording && `${recording.version} ${recording.name}` !== this.#opened;
    if (isNew) this.#load(recording);
    if (!recording) this.editor = null;
    showFiles(store, this.#name, (name) => this.open(name));
    if (isNew) revealCurrentFile();
    showProposalSources(this.#page.modelNames);
    setText($("#file-name"), recording?.name ?? "");
    setText($("#saved"), store.unsavedEdits ? "Not saved yet" : "Saved");
    $("#delete-file").disabled = !recording;
    $("#editor").inert = !this.editor;

    if (this.editor) return this.#drawEditor(this.editor);
    this.#surface.clear();
    if (!recording)
      viewer.showMessage(
        "Nothing to label yet",
        "Drop recordings or videos on this page, or record some.",
      );
    else if (this.#fault)
      viewer.showMessage("This file cannot be opened", `${recording.name}: ${this.#fault}`);
    else viewer.showMessage("Opening…", recording.name);
  }

  /** @param {Editor} editor */
  #drawEditor(editor) {
    const { store, viewer, colourOf } = this.#page;
    const { head, playback, track } = editor;
    if (head.playing) {
      head.tick();
      editor.zoom.reveal(head.t);
      this.changed();
    }
    // A clip is labelled by its folder. With one span in it, its neighbours would no longer be.
    const source = editor.recording?.clip_label ? "none" : $("#propose-from").value;
    const draft = this.#pointer.draft ?? (this.unnamed && { old: null, span: this.unnamed });
    const isSaving = store.unsavedEdits > 0 && !store.outbox?.failure;
    if (!isSaving && !draft) {
      editor.proposals.update(source, source === "examples" ? store.version : editor.spans.length);
    }
    const label = editor.atHead?.label ?? IDLE;
    viewer.showFrame(playback.frameAt(head.t), (body) => {
      if (playback.tracks.length === 1) return colourOf(label);
      return body === track.body ? colourOf(label === IDLE ? null : label) : colourOf(IDLE);
    });
    drawTimeline(this.#surface, editor, draft, colourOf);
    showToolbar(this.#page, this, editor);
  }

  /** @param {Recording} recording */
  async #load(recording) {
    const opening = `${recording.version} ${recording.name}`;
    [this.#name, this.#opened, this.#fault] = [recording.name, opening, ""];
    this.editor = this.unnamed = null;
    try {
      const playback = await loadPlayback(recording);
      if (this.#opened !== opening) return;
      this.editor = new Editor(recording, playback, this.#page.store, this.changed);
      if (this.#spanToShow) this.editor.show(this.#spanToShow);
      this.#spanToShow = null;
      $("#editor").inert = false;
      if (!$("input:focus")?.checkVisibility()) focusTimeline();
    } catch (error) {
      if (this.#opened === opening) this.#fault = /** @type {Error} */ (error).message;
    }
    this.changed();
  }
}
