// A recording's events: the totals, and a table that can be filtered.

import { $, clockText, element, labelText, setText } from "./text.js";

/**
 * @typedef {object} ClipEvent
 * @property {number} start on the player's clock
 * @property {number} end
 * @property {number} fileStart on the recording's own clock, which the CSV has
 * @property {number} person
 * @property {string} label
 * @property {boolean} completed
 * @property {number} count
 */

const SAME_TIME_SECONDS = 0.05;
const BROKEN_OFF = "Broken off";

/** @param {ClipEvent} event */
export const resultText = ({ completed, count }) =>
  completed ? `Repetition ${count}` : BROKEN_OFF;

/** @param {ClipEvent} event */
const personText = ({ person }) => `Person ${person}`;

/** Each filter's `<select>`, its first option, and an event's value in it. */
const FILTERS = [
  {
    id: "#only-action",
    all: "All actions",
    of: (/** @type {ClipEvent} */ e) => labelText(e.label),
  },
  { id: "#only-person", all: "Everyone", of: personText },
  {
    id: "#only-result",
    all: "All results",
    of: (/** @type {ClipEvent} */ e) => (e.completed ? "Completed" : BROKEN_OFF),
  },
];

/**
 * @param {ClipEvent[]} events
 * @param {string} model
 * @param {(event: ClipEvent) => void} choose
 */
export function showEvents(events, model, choose) {
  const none = `The model “${model}” finds none of its actions here. You can choose another above.`;
  setText($("#totals"), events.length ? totalsText(events) : none);
  const twoClocks = events.some(
    (each) => Math.abs(each.start - each.fileStart) > SAME_TIME_SECONDS,
  );
  $("#file-time").hidden = !twoClocks;
  const rows = events.map((event) => rowOf(event, twoClocks, choose));

  const filter = () => {
    const passes = (/** @type {ClipEvent} */ event) =>
      FILTERS.every(({ id, of }) => ["", of(event)].includes($(id).value));
    const shown = rows.filter((_, at) => passes(events[at]));
    const nothing = element("tr", {}, element("td", {}, "None"));
    $("#event-rows").replaceChildren(...(shown.length ? shown : [nothing]));
  };
  for (const { id, all, of } of FILTERS) {
    const values = [...new Set(events.map(of))].sort();
    $(id).replaceChildren(new Option(all, ""), ...values.map((value) => new Option(value)));
    Object.assign($(id), { hidden: values.length < 2, onchange: filter });
  }
  filter();
}

/**
 * @param {ClipEvent} event
 * @param {boolean} twoClocks
 * @param {(event: ClipEvent) => void} choose
 */
function rowOf(event, twoClocks, choose) {
  const cells = [
    element("button", {}, clockText(event.start)),
    ...(twoClocks ? [`${event.fileStart.toFixed(1)} s`] : []),
    `${(event.end - event.start).toFixed(1)} s`,
    String(event.person),
    labelText(event.label),
    resultText(event),
  ];
  const row = element("tr", {}, ...cells.map((cell) => element("td", {}, cell)));
  row.onclick = () => {
    $("#event-rows [aria-current]")?.removeAttribute("aria-current");
    row.ariaCurrent = "true";
    choose(event);
  };
  return row;
}

/**
 * A line for each person, as in "Person 1: Squat × 12, Lunge × 3, and 1 broken off".
 * @param {ClipEvent[]} events
 */
function totalsText(events) {
  const people = [...new Set(events.map(({ person }) => person))].sort((a, b) => a - b);
  const lines = people.map((person) => {
    const own = events.filter((event) => event.person === person);
    const labels = own.filter(({ completed }) => completed).map(({ label }) => label);
    const parts = [...new Set(labels)].map(
      (label) => `${labelText(label)} × ${labels.filter((each) => each === label).length}`,
    );
    if (labels.length < own.length) parts.push(`${own.length - labels.length} broken off`);
    return `${personText(own[0])}: ${parts.join(", ")}`;
  });
  return lines.join("\n");
}
