// A model's verdict as a picture: hits and false events, what is confused, and what to record next.

import { element, labelText } from "../../../dashboard/views/text.js";
import { button, coloured, counted, hint } from "./parts.js";

/** @import { Page } from "../main.js" */
/** @import { ActionResult, Advice, Model, Scorecard } from "../state/types.js" */

const MAX_MARKS = 24; // with more takes than this, a bar stands for them

/** @param {ActionResult[]} actions */
export function totalOf(actions) {
  /** @param {"takes" | "hits" | "false_events"} field */
  const sum = (field) => actions.reduce((total, action) => total + action[field], 0);
  return { label: "", takes: sum("takes"), hits: sum("hits"), false_events: sum("false_events") };
}

/** @param {ActionResult} result */
export const resultText = ({ takes, hits, false_events }) =>
  `${hits} of ${takes} found, ${counted(false_events, "false event")}`;

/** @param {string} grade */
export const gradeBadge = (grade) =>
  element("span", { className: `grade ${grade.split(" ")[0].toLowerCase()}` }, grade);

/**
 * @param {Page} page
 * @param {Model} model
 */
export function verdictOf(page, { scorecard, verdict, warnings = [] }) {
  if (!scorecard)
    return [hint("It has no verdict: it was trained elsewhere, or set no takes aside.")];
  const { grade, actions, new_people: people, advice } = scorecard;
  const basis = people.length
    ? `On takes that were set aside, by people whom it had not seen: ${people.join(", ")}.`
    : "On takes that were set aside, by people whom it has seen. Expect less with others.";
  const headline = element("h2", {}, gradeBadge(grade), resultText(totalOf(actions)));
  const key = element(
    "p",
    { className: "hint marks key" },
    ...[
      ["hit", "Found"],
      ["miss", "Missed"],
      ["false", "False event"],
    ].flatMap(([className, text]) => [element("i", { className }), text]),
  );
  return [
    headline,
    hint(basis),
    element("div", { className: "results" }, ...actions.flatMap((each) => resultRow(page, each))),
    key,
    element("h3", {}, "What it confuses"),
    confusions(page, scorecard),
    element("h3", {}, "What to record next"),
    advice.length
      ? element("ul", { className: "advice" }, ...advice.map((each) => adviceRow(page, each)))
      : hint("Nothing. Try it."),
    ...warnings.map((warning) => element("p", { className: "warning" }, warning)),
    element(
      "details",
      {},
      element("summary", {}, "The verdict in words"),
      element("p", { className: "words" }, verdict ?? ""),
    ),
  ];
}

/**
 * @param {Page} page
 * @param {string} label
 */
const tag = (page, label) =>
  coloured(element("span", { className: "tag" }, labelText(label)), page.colourOf(label));

/**
 * @param {Page} page
 * @param {ActionResult} result
 */
function resultRow(page, result) {
  const counts = { hit: result.hits, miss: result.takes - result.hits, false: result.false_events };
  const asBar = result.takes + result.false_events > MAX_MARKS;
  const marks = Object.entries(counts).flatMap(([className, count]) => {
    if (!asBar) return Array.from({ length: count }, () => element("i", { className }));
    const part = element("i", { className, hidden: !count });
    part.style.flexGrow = String(count);
    return [part];
  });
  const picture = element("div", { className: asBar ? "marks bar" : "marks" }, ...marks);
  const text = result.takes ? resultText(result) : "Not tested";
  return [tag(page, result.label), coloured(picture, page.colourOf(result.label)), hint(text)];
}

/**
 * @param {Page} page
 * @param {Scorecard} scorecard
 */
function confusions(page, { confusions }) {
  if (!confusions.length) return hint("It took no action for another.");
  const rows = confusions.map(({ label, mistaken_for: other, count }) =>
    element(
      "li",
      {},
      tag(page, label),
      "→ taken for",
      tag(page, other),
      element("b", {}, `× ${count}`),
    ),
  );
  return element("ul", { className: "confusions" }, ...rows);
}

/**
 * @param {Page} page
 * @param {Advice} advice
 */
function adviceRow(page, { need, labels }) {
  const otherPerson = () => {
    page.go("record");
    requestAnimationFrame(() => document.getElementById("person")?.focus());
  };
  const names = labels.map(labelText).join(", ");
  const [text, ...buttons] = {
    takes: [
      "More takes of these actions.",
      ...labels.map((label) =>
        button(`Record ${labelText(label)}`, () => page.record("action", label)),
      ),
    ],
    people: [
      "Other people, each under their own name.",
      button("Record someone else", otherPerson),
    ],
    idle: [
      "A few minutes of anything but these actions.",
      button("Record no action", () => page.record("idle")),
    ],
    caution: [
      `Nothing, but your “No action” sets off ${names}. Check that nobody does it there, and train with more caution.`,
    ],
  }[need];
  return element("li", {}, element("span", {}, text), ...buttons);
}
