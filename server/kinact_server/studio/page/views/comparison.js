// Several models on the same takes, as a table.

import { element, labelText } from "../../../dashboard/views/text.js";
import { needsLabels } from "../state/spans.js";
import { hint } from "./parts.js";
import { resultText, totalOf } from "./verdict.js";

/** @import { Store } from "../state/store.js" */
/** @import { ActionResult } from "../state/types.js" */

/**
 * @param {Store} store
 * @param {{number: number, actions: ActionResult[]}[]} compared
 */
export function comparisonOf(store, compared) {
  const files = store.recordings.filter((each) => !needsLabels(each)).length;
  const tested = compared.flatMap(({ actions }) => actions.filter(({ takes }) => takes));
  const labels = [...new Set(tested.map(({ label }) => label))];
  const titles = ["", ...labels.map(labelText), "In all", "Learnt from"];

  const columns = compared.map(({ number, actions }) => {
    const results = labels.map((label) => actions.find((each) => each.label === label));
    const learnt = store.models.find((model) => model.number === number)?.files_learnt ?? 0;
    return [
      `Model ${number}`,
      ...results.map((result) => (result ? resultText(result) : "Does not know it")),
      resultText(totalOf(actions)),
      `${learnt} of these ${files} files`,
    ];
  });
  const rows = titles.map((title, row) => {
    const cells = columns.map((column) => element(row ? "td" : "th", {}, column[row]));
    return element("tr", {}, element("th", {}, title), ...cells);
  });
  return [
    element("div", { className: "scroll" }, element("table", {}, ...rows)),
    hint("A model does better on the files that it learnt from."),
  ];
}
