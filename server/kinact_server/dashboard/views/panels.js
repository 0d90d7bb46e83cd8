// @ts-nocheck
// The parts of the page that are text: the current action, the counts, joints, and empty states.

import { token } from "../api/api.js";
import { visibleLabels } from "../charts/charts.js";
import { downloadEvents } from "./csv.js";
import { resultText } from "./events.js";
import { $, element, jointText, labelText, percent, setChildren, setText } from "./text.js";
import { DISTRUSTED, labelColour } from "./theme.js";

const NAMED_SECONDS = 0.8; // a distrusted joint stays named this long, so that it can be read
const MAX_TILES = 12; // with more actions than this, only those that were done get a tile
const BY_NAME = new Intl.Collator(undefined, { numeric: true }).compare;
const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\])$/;
const TOKEN_HINT = "Use the one that the server was given. If it made its own, it named the file that holds it when it started.";

/** A value that sh, cmd and PowerShell would all take as it is, or else the placeholder. */
export function option(name, value, placeholder) {
  if (/^\w[\w.:/-]*$/.test(value)) return ` --${name} ${value}`;
  return /["“”„$`\\%!\p{C}]/u.test(value) ? ` --${name} ${placeholder}` : ` --${name} "${value}"`;
}

function suggestedCommands({ streamName, timeline, defaultModel }) {
  const tokenOption = token.get() ? " --token TOKEN" : "";
  const model = timeline?.model.name;
  const options = [
    option("server", new URL(".", location.href).href.replace(/\/$/, ""), "URL"),
    streamName ? option("stream", streamName, "NAME") : "",
    model ? option("model", model, "MODEL") : "",
    tokenOption,
  ].join("");
  const serve = [
    "kinact serve",
    LOOPBACK.test(location.hostname) ? "" : " --host 0.0.0.0",
    location.port ? ` --port ${location.port}` : "",
    defaultModel ? option("model", defaultModel, "MODEL") : "",
    tokenOption,
  ].join("");
  return { commands: `kinact capture${options}\nkinact replay FILE${options}`, serve };
}

function stateText(state, view) {
  const { isClip, timeline } = view;
  const { commands, serve } = suggestedCommands(view);
  return {
    connecting: ["Connecting…"],
    "no-stream": ["No stream yet", "Send a Kinect, a camera or a recording to this server, or drop a recording or a video on this page.", commands],
    nobody: ["Nobody in view", isClip ? "" : "The sensor is running. Stand 1.5 to 4 m in front of it."],
    silent: ["No frames are arriving", "Check the sensor's USB and power cables, and the sender's network."],
    "sender-lost": ["The sender's link is lost", "If it is back soon, the run goes on with these counts."],
    "missed-end": ["This page missed the end of the run", "The server no longer has that run, so these counts may be too low.", commands],
    unusable: ["These bodies cannot be used", "Frames arrive, but none has the size and shape of a person. Joints must be metres, in the Kinect's order."],
    "sender-gone": ["The sender has stopped", "Its last counts are still shown. This page goes on when it is back.", commands],
    "no-token": ["This server needs its token", `${TOKEN_HINT} This browser will keep it.`],
    "wrong-token": ["That is not this server's token", TOKEN_HINT],
    busy: ["The server is full", "It takes no further watcher for now. This page keeps trying."],
    "no-server": ["The server cannot be reached", `${timeline ? "These counts are the last that were heard, and may be too low. " : ""}This page comes back by itself when the server does.`, serve],
  }[state];
}

export function showState(view, other, choose) {
  $("#state").hidden = !view.state;
  if (!view.state) return;
  const texts = stateText(view.state, view);
  ["h2", "p", "pre"].forEach((part, at) => setText($(`#state ${part}`), texts[at] ?? ""));
  $("#unlock").hidden = !view.state.endsWith("-token");
  // Offered, and not switched to: it may be another patient's.
  Object.assign($("#other"), { hidden: !other, onclick: () => choose(other) });
  setText($("#other"), `Show the live stream “${other}”`);
}

export function showAction({ timeline, t, person, state, chosenEvent }) {
  const prediction = state ? undefined : timeline?.latest(person, t);
  const [counts, totals] = [timeline?.countsAt(person, t), timeline?.totalsAt(person, t)];
  // An action that was decided before this page connected is known by its predictions alone.
  const open = prediction?.event && (timeline.events.findLast(({ id }) => id === prediction.event) ?? prediction);
  const action = chosenEvent && chosenEvent.person === person ? chosenEvent : open;
  const label = action?.label ?? prediction?.label;
  const moving = prediction && label !== "idle";

  $("#now").classList.toggle("acting", Boolean(action));
  const repetition = action && ("end" in action ? resultText(action) : `Repetition ${(prediction.counts[label] ?? 0) + 1}`);
  const phase = repetition || (!prediction ? "Out of view" : moving ? "Not sure yet" : "No action");
  setText($("#phase"), person && (prediction || !state) ? `Person ${person} · ${phase}` : "Current action");
  setText($("#body"), prediction ? `Body: ${prediction.body}` : "");
  setText($("#action"), action ? labelText(label) : moving ? `${labelText(label)}?` : prediction ? "Idle" : "–");
  for (const [id, value] of [["#confidence", prediction?.scores[label]], ["#progress", prediction?.progress]]) {
    $(id).value = value ?? 0;
    setText($(`${id}-text`), value === undefined ? "–" : percent(value));
  }

  const rows = (timeline?.model.labels.slice(1) ?? []).map((each) => [each, counts.get(each) ?? 0, totals.get(each) ?? 0]);
  $("#counts").classList.toggle("many", rows.length > MAX_TILES);
  setChildren($("#counts"), [rows, action?.label], () =>
    rows.map(([each, count, total]) => {
      const className = each === action?.label ? "current" : count ? "" : total ? "none" : "none unused";
      const more = total > count ? element("small", {}, `${total} in this run`) : "";
      return element("li", { className }, element("b", {}, String(count)), element("span", {}, labelText(each), more));
    }),
  );
}

/** A row of buttons, of which the one for `chosen` is pressed. */
function showChoices(target, values, text, chosen, choose) {
  setChildren(target, values, () => values.map((value) => element("button", { onclick: () => choose(value) }, text(value))));
  values.forEach((value, at) => (target.children[at].ariaPressed = String(value === chosen)));
}

export function showPeople({ timeline, t, person, stale }, pinned, pin) {
  const people = timeline?.people() ?? [];
  const values = people.length > 1 ? [null, ...people] : [];
  showChoices($("#people"), values, (number) => (number ? `Person ${number}` : "Whoever moves"), pinned, pin);
  values.forEach((number, at) => {
    const { classList } = $("#people").children[at];
    classList.toggle("shown", number === person);
    classList.toggle("acting", Boolean(!stale && timeline.latest(number, t)?.event));
  });
}

export function showJoints({ timeline, t, person, joint }, choose) {
  const joints = timeline?.model.joints ?? [];
  const lately = timeline?.predictions(person, t - NAMED_SECONDS, t) ?? [];
  const distrusted = joints.filter((_, at) => lately.some(({ trust }) => trust[at] < DISTRUSTED));
  showChoices($("#joints"), joints, jointText, joint, choose);
  joints.forEach((each, at) => $("#joints").children[at].classList.toggle("distrusted", distrusted.includes(each)));

  $("#distrusted").classList.toggle("some", distrusted.length > 0);
  const named = distrusted.map((each) => jointText(each).toLowerCase()).join(", ");
  setText($("#distrusted"), named ? `Distrusted: ${named}` : lately.length ? "All joints trusted" : "No prediction");
  const trust = lately.at(-1)?.trust[joints.indexOf(joint)];
  setText($("#plotted"), joint ? `${jointText(joint)}\n${trust?.toFixed(2) ?? ""}` : "");
}

export function showScoreLegend(view) {
  const entries = visibleLabels(view, 0.3).map((label) => [label, labelColour(view.timeline.model, label)]);
  setChildren($("#score-legend"), entries, () =>
    entries.map(([label, colour]) => {
      const mark = element("i");
      mark.style.background = colour;
      return element("li", {}, mark, labelText(label));
    }),
  );
}

export function showStreams({ name, streams, recent, info }) {
  const live = new Set(streams.map((stream) => stream.name));
  const names = [...new Set([...live, ...Object.keys(recent), name ?? []].flat())].sort(BY_NAME);
  const options = names.map((each) => [live.has(each) ? each : `${each} (not live)`, each]);
  if (name === null) options.unshift(["none yet", ""]);
  setChildren($("#streams"), options, () => options.map(([text, value]) => new Option(text, value)));
  $("#streams").disabled = !names.length;
  if ($("#streams").value !== (name ?? "")) $("#streams").value = name ?? "";
  const isSending = info && !info.waiting;
  setText($("#fps"), isSending ? info.fps.toFixed(0) : "–");
  setText($("#latency"), isSending ? `${info.latency_ms.toFixed(1)} ms` : "–");
  $("#reset").disabled = !info;
  $("#show-runs").disabled = name === null;
}

const timeText = (iso) => new Date(iso).toLocaleTimeString([], { hour: "2-digit", minute: "2-digit", second: "2-digit" });

function countsText({ counts_by_person: byPerson }) {
  const listed = (own) => Object.entries(own).map(([label, count]) => `${labelText(label)} × ${count}`).join(", ");
  return Object.entries(byPerson).map(([person, own]) => `Person ${person}: ${listed(own)}`).join("\n") || "No repetitions";
}

function eventsOfRun({ events, whole, stream }) {
  if (!events.length) return [element("p", { className: "hint" }, "No events")];
  const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const rows = events.map((event) =>
    row("td", [`${event.start.toFixed(1)} s`, String(event.person), labelText(event.label), resultText(event)]),
  );
  return [
    element("p", { className: "hint", hidden: whole }, "Its earliest events are no longer kept. The counts include them."),
    element("div", { className: "scroll" }, element("table", {}, row("th", ["Start", "Person", "Action", "Result"]), ...rows)),
    element("button", { onclick: () => downloadEvents(events, `${stream}.run`) }, "Download CSV"),
  ];
}

/** The reply of /v1/streams/NAME/runs. `details` fetches a run's events when it is unfolded. */
export function showRuns(name, { runs, kept_seconds: kept }, details) {
  setText($("#runs h3"), `Runs of “${name}”`);
  const keptText = kept < 120 ? `${kept} s` : `${Math.round(kept / 60)} minutes`;
  setText($("#runs-kept"), `The server keeps a run's counts and events for ${keptText} after its end, unless it restarts.`);
  const entries = runs.map((run) => {
    const span = `${timeText(run.started_at)} to ${run.ended_at ? timeText(run.ended_at) : "now"}`;
    const notes = [span, run.cut_short && "cut short", run.continues && "with counts carried over"].filter(Boolean);
    const summary = element("summary", {}, element("b", {}, notes.join(", ")), element("span", {}, countsText(run)));
    const entry = element("details", {}, summary);
    entry.ontoggle = async () => {
      if (!entry.open) return;
      const parts = await details(run.run).then(eventsOfRun, ({ message }) => [element("p", { className: "hint" }, message)]);
      entry.replaceChildren(summary, ...parts);
    };
    return entry;
  });
  $("#run-list").replaceChildren(...(entries.length ? entries : [element("p", {}, "None")]));
  if (!$("#runs").open) $("#runs").showModal();
}
