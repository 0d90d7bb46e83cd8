// Wires the page together. Messages only change state; drawing happens at most once per screen refresh.

import { post, request, streamPath } from "./api.js";
import { drawScores, drawTrustMap, drawTrustPlot, timeWindow } from "./charts.js";
import { Clip } from "./clip.js";
import { Live } from "./live.js";
import * as panels from "./panels.js";
import { Player } from "./player.js";
import { Stage } from "./stage.js";
import { Surface } from "./surface.js";
import { $, jointText, setText } from "./text.js";
import { startTheme } from "./theme.js";

const chosen = { person: null, joint: "WristRight" };
let clip = null;
let skeleton = null; // kept while the server is away, so that a clip still plays
let scheduled = false;
let uploads = 0;

function changed() {
  if (!scheduled) requestAnimationFrame(draw);
  scheduled = true;
}

function choose(choice) {
  Object.assign(chosen, choice);
  changed();
}

function notify(text) {
  $("#notice").hidden = !text;
  $("#notice span").textContent = text ?? "";
}

const report = (error) => notify(error.message);
const canDisplace = () => !clip && live.demo !== null && live.demo === live.name;
const displace = (joint) => post(`v1/demo/displace?joint=${joint}`).catch(report);

startTheme(changed);
const live = new Live(changed);
const player = new Player(changed);
const stage = new Stage($("#skeletons"), changed, (joint, person) => {
  choose({ joint, person });
  if (canDisplace()) displace(joint);
});
const [trustMap, trustPlot, scores] = ["#trust-map", "#trust-plot", "#scores"].map((id) => new Surface($(id), changed));

/** What to show now. Unless the user chose one, it stays with the first person for as long as they are in view. */
function currentView() {
  const { timeline, t, state } = clip ?? live;
  const people = timeline?.people() ?? [];
  const inView = people.filter((number) => timeline.latest(number, t));
  const person = people.includes(chosen.person) ? chosen.person : (inView[0] ?? people[0]);
  const joints = timeline?.model.joints ?? [];
  const window = timeWindow(t, clip?.length);
  return {
    ...{ timeline, t, state, person, window, skeleton, streamName: live.name, isClip: Boolean(clip) },
    joint: joints.includes(chosen.joint) ? chosen.joint : joints[0],
    predictions: timeline?.predictions(person, window.start - 0.2, window.end) ?? [],
  };
}

function draw(now) {
  scheduled = false;
  skeleton = live.server?.skeleton ?? skeleton;
  clip?.tick(now);
  const view = currentView();
  stage.draw(view);
  drawTrustMap(trustMap, view);
  drawTrustPlot(trustPlot, view);
  drawScores(scores, view);
  panels.showState(view);
  panels.showAction(view);
  panels.showPeople(view, (person) => choose({ person }));
  panels.showJoints(view, (joint) => choose({ joint }));
  panels.showScoreLegend(view);
  panels.showStreams(live);
  setText($("#model"), view.timeline?.model.name ?? live.server?.default ?? "–");
  setText($("#device"), clip ? "cpu" : (live.server?.device ?? "–"));
  $("#try").hidden = !(canDisplace() && view.joint);
  if (view.joint) setText($("#displace"), `Try the gate: displace the ${jointText(view.joint).toLowerCase()}`);
  if (clip) player.draw(clip);
  if (clip?.playing) changed();
}

function showClip(next) {
  clip = next;
  document.body.classList.toggle("clip", Boolean(clip));
  live.pause(Boolean(clip));
  if (clip) player.load(clip);
  choose({ person: null });
}

async function openRecording(file) {
  if (!file) return;
  const mine = ++uploads;
  notify(`Reading ${file.name}…`);
  try {
    const opened = await Clip.open(file, await request("v1/models"), live.info?.model);
    if (mine !== uploads) return;
    notify(null);
    showClip(opened);
  } catch (error) {
    if (mine === uploads) notify(`${file.name} was not opened: ${error.message}`);
  }
}

$("#streams").onchange = ({ target }) => live.choose(target.value);
$("#displace").onclick = () => displace(currentView().joint);
$("#reset").onclick = () => post(`${streamPath(live.name)}/reset`).catch(report);
$("#notice button").onclick = () => notify(null);
$("#back").onclick = () => showClip(null);
$("#open").onclick = () => $("#file").click();
$("#file").onchange = ({ target }) => {
  openRecording(target.files[0]);
  target.value = "";
};
document.ondragover = (event) => {
  event.preventDefault();
  $("#drop").hidden = !event.dataTransfer.types.includes("Files");
};
document.ondragleave = () => ($("#drop").hidden = true);
document.ondrop = (event) => {
  event.preventDefault();
  $("#drop").hidden = true;
  openRecording(event.dataTransfer.files[0]);
};
