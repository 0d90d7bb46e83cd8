// The list of the folder's recordings.

import { $, element, labelText } from "../../../dashboard/views/text.js";
import { IDLE, needsLabels } from "../state/spans.js";
import { button, counted, hint, rebuild } from "../views/parts.js";

/** @import { Store } from "../state/store.js" */
/** @import { Recording } from "../state/types.js" */

const MAX_LISTED = 1000;

/** @param {Recording} recording */
function stateText(recording) {
  const { fault, clip_label: clip, spans } = recording;
  if (fault) return "Faulty labels";
  if (needsLabels(recording)) return "To label";
  if (clip && clip !== IDLE) return `Clip of ${labelText(clip)}`;
  return spans.length ? counted(spans.length, "span") : "No action";
}

/**
 * @param {Store} store
 * @param {string | null} current
 * @param {(name: string) => void} open
 */
export function showFiles(store, current, open) {
  const filter = $("#file-filter").value.toLowerCase();
  rebuild($("#files"), [store.version, filter, current], () => {
    const wanted = store.recordings.filter((each) =>
      `${each.name} ${stateText(each)}`.toLowerCase().includes(filter),
    );
    const listed = wanted.slice(0, MAX_LISTED);
    // One stop for the Tab key. N and P go from file to file.
    const stop = listed.find(({ name }) => name === current) ?? listed[0];
    const rows = listed.map((recording) => {
      const { name } = recording;
      const row = button("", () => open(name), { name, tabIndex: recording === stop ? 0 : -1 });
      const className = needsLabels(recording) || recording.fault ? "todo" : "";
      row.append(element("span", {}, name), element("small", { className }, stateText(recording)));
      if (name === current) row.ariaCurrent = "true";
      return row;
    });
    const more = wanted.length - listed.length;
    if (more) return [...rows, hint(`And ${more} more. Type part of a name to find them.`)];
    return rows.length ? rows : [hint(filter ? "No file has that name." : "No files yet.")];
  });
}

/** Only the list scrolls, so that the timeline stays where it is. */
export function revealCurrentFile() {
  const [list, row] = [$("#files"), $("#files [aria-current]")];
  const isHidden =
    row &&
    (row.offsetTop < list.scrollTop ||
      row.offsetTop + row.offsetHeight > list.scrollTop + list.clientHeight);
  if (isHidden) list.scrollTop = row.offsetTop - list.clientHeight / 2;
}
