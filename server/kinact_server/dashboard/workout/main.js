// The workout page: from the plan, through the sets, to the summary.

import { request, token } from "../api/api.js";
import { Camera } from "../camera/camera.js";
import { $, setText } from "../views/text.js";
import { readPlan } from "./plan.js";
import { Planner } from "./planner.js";
import { Session } from "./session.js";
import { Sound } from "./sound.js";
import { showSummary } from "./summary.js";

const POLL_MS = 1000;
const STEP_BACK_SECONDS = 8; // from the keyboard to where the camera sees all of you
const VIEWS = ["sign-in", "planner", "session", "summary"];

const { plan, problems } = readPlan(location.search);
const sound = new Sound();
const camera = new Camera($("#mirror"), { changed: watchCamera, failed: cameraFailed });
/** @type {Planner | null} */
let planner = null;
/** @type {Session | null} */
let session = null;
/** @type {Promise<WakeLockSentinel | null> | undefined} */
let wakeLock;

/**
 * @param {string} view
 * @param {string} notice
 */
function show(view, notice = "") {
  for (const each of VIEWS) $(`#${each}`).hidden = each !== view;
  $("#skip").hidden = view !== "session";
  $("#finish").hidden = view !== "session";
  notify(notice);
}

/** @param {string} text */
function notify(text) {
  setText($("#notice"), text);
  $("#notice").hidden = !text;
}

/** Until the server has answered, and then for the list of streams. */
async function poll() {
  try {
    if (!planner) {
      const [server, { streams }] = await Promise.all([
        request("v1/models"),
        request("v1/streams"),
      ]);
      planner = new Planner(plan, server, streams);
      show("planner", problems.join(" "));
    } else if (!$("#planner").hidden) {
      planner.showStreams((await request("v1/streams")).streams);
    }
  } catch (error) {
    const { code, message } = /** @type {Error & {code?: string}} */ (error);
    if (code === "unauthorized") show("sign-in", token.get() ? "That token is wrong." : "");
    else if (!planner) notify(`Waiting: ${message}.`);
  }
  setTimeout(poll, POLL_MS);
}

/** @param {SubmitEvent} event */
function start(event) {
  event.preventDefault();
  if (!planner) return;
  if (planner.problem) {
    notify(planner.problem);
    return;
  }
  planner.saveInLink();
  sound.allow();
  wakeLock = navigator.wakeLock?.request().catch(() => null); // nobody touches the screen now
  session = new Session(plan, sound, finish);
  show("session");
  if (event.submitter === $("#use-camera")) {
    const labels = [...new Set(plan.exercises.map(({ label }) => label))];
    camera.start({ model: planner.model.name, labels });
  } else {
    session.watch(planner.stream);
  }
}

function watchCamera() {
  if (!session || !camera.stream || session.stream === camera.stream) return;
  if (!session.stream) session.workout.rest(STEP_BACK_SECONDS);
  session.watch(camera.stream);
}

/** @param {Error} error */
function cameraFailed(error) {
  session?.notes.add(`The camera stopped: ${error.message}`);
  finish();
  if (!$("#planner").hidden) notify(error.message);
}

function finish() {
  if (!session) return;
  const { workout, notes } = session;
  session.stop();
  session = null;
  camera.stop();
  wakeLock?.then((lock) => lock?.release());
  if (!workout.events.length) {
    show("planner");
    return;
  }
  const now = new Date();
  const title = `Workout, ${now.toLocaleString([], { dateStyle: "long", timeStyle: "short" })}`;
  const done = { title, plan: plan.exercises, events: workout.events, notes: [...notes] };
  $("#retry").onclick = () => summarise(done, `workout-${now.toLocaleDateString("sv")}.html`);
  $("#retry").click();
}

/**
 * @param {object} done
 * @param {string} fileName
 */
async function summarise(done, fileName) {
  for (const button of ["#print", "#download", "#retry"]) $(button).hidden = true;
  show("summary");
  try {
    await showSummary(done, fileName);
    for (const button of ["#print", "#download"]) $(button).hidden = false;
  } catch (error) {
    notify(`No summary yet: ${/** @type {Error} */ (error).message}. This page keeps the workout.`);
    $("#retry").hidden = false;
  }
}

function showSound() {
  setText($("#sound"), sound.isOn ? "Turn sound off" : "Turn sound on");
}

const isDark = matchMedia("(prefers-color-scheme: dark)").matches;
const theme = localStorage.getItem("kinact-theme") ?? (isDark ? "dark" : "light");
document.documentElement.dataset.theme = theme;

$("#planner").onsubmit = start;
$("#skip").onclick = () => session?.workout.skip();
$("#finish").onclick = finish;
$("#again").onclick = () => show("planner");
$("#sound").onclick = () => {
  sound.toggle();
  showSound();
};
$("#sign-in").onsubmit = (/** @type {SubmitEvent} */ event) => {
  event.preventDefault();
  token.set($("#token").value);
  location.reload();
};
addEventListener("beforeunload", (event) => {
  if (session?.workout.events.length) event.preventDefault();
});
showSound();
poll();
