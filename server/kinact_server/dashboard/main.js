// @ts-nocheck
// Wires the page together. Messages only change state; drawing happens at most once per screen refresh.

import { post, request, streamPath, token } from "./api/api.js";
import { Camera } from "./camera/camera.js";
import { drawScores, drawTrustMap, drawTrustPlot, timeWindow } from "./charts/charts.js";
import { acceptDrops, takeChosenFiles } from "./api/dropped.js";
import { Live } from "./api/live.js";
import * as panels from "./views/panels.js";
import { Opener } from "./views/opener.js";
import { Player } from "./views/player.js";
import { Stage } from "./views/stage.js";
import { Surface } from "./charts/surface.js";
import { $, jointText, setText } from "./views/text.js";
import { startTheme } from "./views/theme.js";

const REST_SECONDS = 3;
const chosen = { person: null, pinned: null, joint: "HandRight" };
let clip = null;
let skeleton = null; // kept while the server is away, so that a clip still plays
let scheduled = false;
let noticeAt = 0;
let noticeCode; // the code of the error that the banner shows

function changed() {
  if (!scheduled) requestAnimationFrame(draw);
  scheduled = true;
}

function choose(choice) {
  Object.assign(chosen, choice);
  changed();
}

function notify(text, code) {
  [noticeCode, noticeAt] = [code, performance.now()];
  $("#notice").hidden = !text;
  $("#notice span").textContent = text ?? "";
}

const report = (error) => notify(error.message, error.code);
const canDisplace = () => !clip && live.demo !== null && live.demo === live.name;
const displace = (joint) => post(`v1/demo/displace?joint=${joint}`).catch(report);

startTheme(changed);
const live = new Live(changed, notify);
const player = new Player(changed, (pinned) => choose({ pinned }));
const opener = new Opener(showClip, notify);
const camera = new Camera($("#camera"), { changed: showCamerasStream, failed: report });
const stage = new Stage($("#skeletons"), changed, (joint, person) => {
  choose({ joint, person });
  if (canDisplace()) displace(joint);
});
const [trustMap, trustPlot, scores] = ["#trust-map", "#trust-plot", "#scores"].map((id) => new Surface($(id), changed));

function showCamerasStream() {
  if (camera.stream && camera.stream !== live.name) live.choose(camera.stream);
  changed();
}

/** The person who was shown, until they are gone or have rested for a while and another is acting. */
function personToShow(timeline, t) {
  const people = timeline?.people() ?? [];
  if (!people.includes(chosen.pinned)) chosen.pinned = null;
  const lately = (number, seconds) => timeline.predictions(number, t - seconds, t);
  const acting = (seconds) => people.filter((number) => lately(number, seconds).some(({ event }) => event));
  const present = people.filter((number) => lately(number, REST_SECONDS).length);
  const candidates = [acting(REST_SECONDS), present, people].find((some) => some.length) ?? [];
  if (!candidates.includes(chosen.person)) chosen.person = candidates[0];
  return chosen.pinned ?? chosen.person;
}

function currentView() {
  const { timeline, t, lastT, stale, chosenEvent } = clip ?? live;
  const state = live.tokenState ?? (clip ?? live).state;
  const person = personToShow(timeline, t);
  const joints = timeline?.model.joints ?? [];
  const window = timeWindow(t, clip?.length);
  return {
    ...{ timeline, t, lastT, stale, state, person, window, skeleton, chosenEvent },
    ...{ streamName: live.name, defaultModel: live.lastModel, isClip: Boolean(clip) },
    joint: joints.includes(chosen.joint) ? chosen.joint : joints[0],
    predictions: timeline?.predictions(person, window.start - 0.2, window.end) ?? [],
  };
}

function draw(now) {
  scheduled = false;
  skeleton = live.server?.skeleton ?? skeleton;
  clip?.tick(now);
  if (noticeCode === "unauthorized" && live.acceptedAt > noticeAt) notify(null);
  const view = currentView();
  stage.draw(view);
  drawTrustMap(trustMap, view);
  drawTrustPlot(trustPlot, view);
  drawScores(scores, view);
  const other = clip || live.info ? undefined : live.streams[0]?.name;
  panels.showState(view, other, (name) => live.choose(name));
  panels.showAction(view);
  panels.showPeople(view, chosen.pinned, (pinned) => choose({ pinned }));
  panels.showJoints(view, (joint) => choose({ joint }));
  panels.showScoreLegend(view);
  panels.showStreams(live);
  setText($("#model"), view.timeline?.model.name ?? live.server?.default ?? "–");
  setText($("#device"), clip ? "cpu" : (live.server?.device ?? "–"));
  $("#use-camera").hidden = !(camera.isOn || live.server?.camera);
  setText($("#use-camera"), camera.isOn ? "Stop my camera" : "Use my camera");
  $("#try").hidden = !(canDisplace() && view.joint);
  if (view.joint) setText($("#displace"), `Try the gate: displace the ${jointText(view.joint).toLowerCase()}`);
  if (clip) player.draw(clip);
  if (clip?.playing) changed();
}

function showClip(next) {
  clip = next;
  if (clip) camera.stop();
  document.body.classList.toggle("clip", Boolean(clip));
  live.pause(Boolean(clip));
  if (clip) player.load(clip);
  choose({ person: null, pinned: null });
  if (!$("#opened select:focus")) $(clip ? "#play" : "#open").focus({ preventScroll: true });
}

const openRecordings = (files) => opener.open(files, live.info?.model);

$("#streams").onchange = ({ target }) => {
  if (!target.value) return;
  camera.stop(); // its video would cover the other stream's skeletons
  live.choose(target.value);
};
$("#use-camera").onclick = () => {
  notify(null);
  if (camera.isOn) camera.stop();
  else camera.start({ model: live.info?.model });
};
$("#displace").onclick = () => displace(currentView().joint);
$("#reset").onclick = () => {
  const { name } = live;
  const question = `Reset the counts of everyone in “${name}” to zero? This applies to every page and program that shows them.`;
  if (confirm(question)) post(`${streamPath(name)}/reset`).catch(report);
};
$("#show-runs").onclick = () => {
  const { name } = live;
  const path = `${streamPath(name)}/runs`;
  request(path).then((reply) => panels.showRuns(name, reply, (run) => request(`${path}/${run}`)), report);
};
$("#close-runs").onclick = () => $("#runs").close();
$("#notice button").onclick = () => notify(null);
$("#unlock").onsubmit = (event) => {
  event.preventDefault();
  token.set($("#token").value);
  event.target.reset();
  changed();
};
$("#open").onclick = () => $("#file").click();
$("#file").onchange = ({ target }) => openRecordings(takeChosenFiles(target));
acceptDrops($("#drop"), openRecordings, report);
