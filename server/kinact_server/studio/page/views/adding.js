// Taking dropped or chosen files, with progress and cancel.

import { acceptDrops, takeChosenFiles } from "../../../dashboard/api/dropped.js";
import { showProgress } from "../../../dashboard/views/opener.js";
import { $, setText } from "../../../dashboard/views/text.js";
import { addFiles } from "../state/adding.js";
import { counted, tell, warn } from "./parts.js";

/** @import { Dropped } from "../../../dashboard/api/dropped.js" */
/** @import { Page } from "../main.js" */

const LISTED_FAULTS = 5;

/** @param {Page} page */
export function acceptFiles(page) {
  let earlier = Promise.resolve();
  /** @param {Dropped[]} files */
  const queue = (files) => {
    if (files.length) earlier = earlier.then(() => add(page, files));
  };
  acceptDrops($("#drop"), queue, ({ message }) => warn(message));
  $("#file").onchange = () => queue(takeChosenFiles($("#file")));
  for (const each of document.querySelectorAll(".add-files")) {
    each.addEventListener("click", () => $("#file").click());
  }
}

/**
 * @param {Page} page
 * @param {Dropped[]} files
 */
async function add(page, files) {
  const { store } = page;
  const adding = new AbortController();
  $("#cancel-adding").onclick = () => adding.abort();
  const { added, faults } = await addFiles(
    files,
    store.recordings,
    adding.signal,
    (path, number, count, progress) => {
      $("#adding").hidden = false;
      setText($("#adding b"), `${number} of ${count}: ${path}`);
      showProgress(progress, "Reading");
    },
  );
  $("#adding").hidden = true;
  await store.refresh();
  if (added.length) page.openInLabeller(added[0], null);

  const summary = added.length
    ? `Added ${counted(added.length, "recording")}.`
    : "No recording was added.";
  const more = faults.length > LISTED_FAULTS ? [`and ${faults.length - LISTED_FAULTS} more`] : [];
  if (faults.length)
    warn([`${summary} Left out:`, ...faults.slice(0, LISTED_FAULTS), ...more].join("\n"));
  else tell(summary);
}
