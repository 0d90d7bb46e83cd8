// The buttons and words around the timeline.

import { $, clockText, element, labelText, setText } from "../../../dashboard/views/text.js";
import { IDLE, labelKey, needsLabels } from "../state/spans.js";
import { button, coloured, counted, rebuild } from "../views/parts.js";

/** @import { Page } from "../main.js" */
/** @import { LabelStep } from "../steps/label.js" */
/** @import { Editor } from "./editor.js" */

export const NUMBERED_LABELS = 9;

/**
 * @param {Page} page
 * @param {LabelStep} step
 * @param {Editor} editor
 */
export function showToolbar(page, step, editor) {
  const { head, selected, playback } = editor;
  const isProposal = selected !== null && editor.isProposal(selected);
  setText($("#play"), head.playing ? "Pause" : "Play");
  setText($("#clock"), `${clockText(head.t - head.start)} / ${clockText(head.end - head.start)}`);
  setText($("#remove"), isProposal ? "Reject" : "Delete");
  setText($("#finish"), finishText(editor));
  setText($("#label-hint"), hintText(page, step, editor));
  $("#remove").disabled = !selected;
  $("#accept").disabled = !isProposal;
  $("#split").disabled = !editor.atHead;
  $("#finish").disabled = !step.canFinish;

  const pressed = labelKey(selected?.label ?? step.label);
  const { labels } = page.store;
  $("#undo").disabled = !editor.history.has("undo");
  $("#redo").disabled = !editor.history.has("redo");
  rebuild($("#labels"), [labels, pressed, page.theme], () => {
    return labels.map((label, at) => {
      const chip = button(labelText(label), () => step.useLabel(label), {
        className: "chip",
        name: label,
      });
      chip.ariaPressed = String(labelKey(label) === pressed);
      if (at < NUMBERED_LABELS) chip.prepend(element("kbd", {}, String(at + 1)));
      return coloured(chip, page.colourOf(label));
    });
  });

  const bodies = playback.tracks.map(({ body }) => body ?? "");
  $("#whose").parentElement.hidden = bodies.length < 2;
  rebuild($("#whose"), [editor.name, bodies], () => bodies.map((body) => new Option(body)));
  $("#whose").selectedIndex = playback.tracks.indexOf(editor.track);
}

/** @param {string[]} models */
export function showProposalSources(models) {
  if (!models.length) return;
  const select = $("#propose-from");
  const chosen = select.value;
  rebuild(select, models, () =>
    [
      ["Marked examples", "examples"],
      ...models.map((name) => [`The model “${name}”`, `model:${name}`]),
      ["Nothing", "none"],
    ].map(([text, value]) => new Option(text, value, false, value === chosen)),
  );
}

/** @param {Editor} editor */
function finishText({ proposed, proposals, recording }) {
  if (!proposals.hasAnswered) return "Looking…";
  if (proposed.length) return `Accept ${proposed.length} and go on`;
  return recording && needsLabels(recording) ? "Nothing happens here" : "Next file";
}

/**
 * @param {Page} page
 * @param {LabelStep} step
 * @param {Editor} editor
 */
function hintText({ store }, step, editor) {
  const { selected, proposals, proposed, recording, head, playback } = editor;
  if (recording?.fault) return `Its labels cannot be read. ${recording.fault}`;
  if (step.unnamed) return "Type the action's name, and press Enter.";
  if (editor.markedStart !== null) return "Go to the action's end, and press O.";
  if (selected) {
    const times = [selected.start, selected.end].map((t) => clockText(t - head.start)).join(" to ");
    const keys = editor.isProposal(selected)
      ? ", proposed. Enter accepts it, and Delete rejects it."
      : ".";
    return `${labelText(selected.label)}, ${times}${keys}`;
  }
  if (proposals.error) return `No proposals: ${proposals.error}`;
  if (proposals.isAsking && !proposed.length) return "Looking for proposals…";
  if (proposed.length) return `${counted(proposed.length, "proposal")}. ↓ plays the next one.`;
  if (recording?.clip_label && recording.clip_label !== IDLE) {
    return `All of it counts as one “${recording.clip_label}”, after its folder. Once you draw a span, every file in that folder needs spans.`;
  }
  if (playback.warnings.length) return `It may be misread: ${playback.warnings.join(". ")}`;
  if (!store.labels.length)
    return "Drag in the lowest lane to mark one action. The others like it are then proposed.";
  return "Drag in the lowest lane to mark an action. All that is not marked is taught as no action.";
}
