// While it records: the recorder's prompts, across the whole window, with a sound for each.

import { $, clockText, element, labelText, setText } from "../../../dashboard/views/text.js";
import { counted, rebuild, tell, warn } from "./parts.js";

/** @import { LiveRecording } from "../state/types.js" */

/** @type {Record<string, number>} */
const PITCHES_HZ = { countdown: 440, go: 880, rest: 660 };
const BEEP_SECONDS = 0.15;
const BEEP_VOLUME = 0.15;

export class Prompts {
  #wasRunning = false;
  #lastPrompt = "";
  /** @type {AudioContext | null} */
  #audio = null;

  /** Call it on a click, since a browser lets a page sound only after one. */
  allowSound() {
    this.#audio ??= new AudioContext();
  }

  /** @param {LiveRecording | null} recording */
  draw(recording) {
    const running = Boolean(recording?.running);
    document.body.classList.toggle("recording", running);
    $("header").inert = $("#record-panel").inert = running;
    if (recording && running) this.#show(recording);
    if (running && !this.#wasRunning) $("#stop").focus();
    if (recording && !running && this.#wasRunning) {
      tellOutcome(recording);
      $("#new-action").focus();
    }
    this.#wasRunning = running;
  }

  /** @param {LiveRecording} recording */
  #show(recording) {
    const { request, cue, prompt, takes } = recording;
    const [large, small] = wordsFor(recording);
    $("#prompts").dataset.cue = cue ?? "go";
    $("#cue").classList.toggle("long", large.length > 8);
    setText($("#cue"), large);
    setText($("#cue-detail"), small);
    const dots = request.label ? request.repetitions : 0;
    rebuild($("#repetitions"), [dots, takes], () =>
      Array.from({ length: dots }, (_, at) =>
        element("i", { className: at < takes ? "done" : "" }),
      ),
    );
    if (cue && prompt !== this.#lastPrompt) this.#beep(PITCHES_HZ[cue]);
    this.#lastPrompt = prompt;
  }

  /** @param {number | undefined} frequency */
  #beep(frequency) {
    const audio = this.#audio;
    if (!audio || !frequency) return;
    const tone = new OscillatorNode(audio, { frequency });
    const volume = new GainNode(audio, { gain: BEEP_VOLUME });
    volume.gain.linearRampToValueAtTime(0, audio.currentTime + BEEP_SECONDS);
    tone.connect(volume).connect(audio.destination);
    tone.start();
    tone.stop(audio.currentTime + BEEP_SECONDS);
  }
}

/**
 * The large words, and the small ones.
 * @param {LiveRecording} recording
 */
function wordsFor({ request, cue, prompt, takes, seconds }) {
  if (request.kind === "unlabelled") return [clockText(seconds).slice(0, -2), "Recording"];
  if (!request.label)
    return [String(Math.ceil(request.seconds - seconds)), "Do anything but your actions"];
  const action = labelText(request.label);
  if (cue === "go") return ["Go", `${action}, ${takes + 1} of ${request.repetitions}`];
  if (cue === "rest")
    return [takes === request.repetitions ? "Done" : "Rest", prompt.replace(/ Rest\.$/, "")];
  return [prompt.replace(/\.$/, "") || "Get ready", action];
}

/** @param {LiveRecording} recording */
function tellOutcome({ request, name, takes, seconds, error }) {
  let kept = `Saved ${Math.round(seconds)} s as ${name}.`;
  if (request.label) kept = `Saved ${counted(takes, "take")} of “${labelText(request.label)}”.`;
  if (request.label && !takes) kept = "No take was recorded.";
  if (error) warn(`The recording stopped early: ${error}. ${kept}`);
  else tell(kept);
}
