// The one thing to tell the person now.

import { labelText } from "../views/text.js";

/**
 * @typedef {{text: string, tone: "plain" | "good" | "fault", spoken: boolean}} Cue
 * @typedef {import("./workout.js").Workout} Workout
 * @typedef {import("./plan.js").Exercise} Exercise
 * @typedef {import("./planner.js").UsualAngle} UsualAngle
 */

/** @type {Record<string, string>} */
const FOR_FAULTS = {
  small_range: "Go further, if you can",
  trunk_lean: "Lean less",
  bent_elbow: "Keep your arm straight",
  bent_knee: "Keep your leg straight",
  swinging_arm: "Keep your elbow by your side",
  uneven_sides: "Move both arms alike",
};
// A hold is the time near the peak, as in an event's measures.
const NEAR_SHARE = 0.1;
const NEAR_DEGREES = 3;
// As in the summary, what is shown as the target is not short of the target.
const ROUNDING_DEGREES = 0.5;
const ROUNDING_SECONDS = 0.05;
const STILL_SECONDS = 0.5; // with no target, this long near the peak shows that a hold has begun

/**
 * @param {string} text
 * @param {Cue["tone"]} tone
 * @returns {Cue}
 */
export function cue(text, tone = "plain", spoken = tone === "fault") {
  return { text, tone, spoken };
}

/**
 * Whether `degrees` is at `target` or past it, for an angle that goes the way of `swing`.
 * @param {{rest_degrees: number, peak_degrees: number} | null} swing it rises, if none is known
 * @param {number} degrees
 * @param {number} target
 */
export function reaches(swing, degrees, target) {
  const falls = swing && swing.peak_degrees < swing.rest_degrees;
  return (falls ? degrees - target : target - degrees) <= ROUNDING_DEGREES;
}

/**
 * @param {Workout} workout
 * @param {UsualAngle | null} usual
 */
export function cueFor(workout, usual) {
  if (workout.restLeft) return cue(workout.events.length ? "Rest" : "Get ready", "plain", true);
  if (!workout.isAnyoneInView) return cue("Step into view");
  const live = workout.isUnderWay && usual && holdCue(workout, usual);
  if (live) return live;
  const { lastEvent, exercise, angles } = workout;
  if (!lastEvent) return cue(workout.isUnderWay ? "Keep going" : "Begin");

  // The last repetition's cue stays, unless this one has already answered it.
  const last = verdict(lastEvent, exercise);
  if (workout.isUnderWay && lastEvent.label !== exercise.label) return cue("Keep going");
  const target = exercise.degrees ?? usual?.peak_degrees;
  if (last.text === FOR_FAULTS.small_range && usual && target !== undefined) {
    const isFarEnough = angles.some(({ degrees }) => reaches(usual, degrees, target));
    if (workout.isUnderWay && isFarEnough) return cue("Far enough", "good");
  }
  return last;
}

/**
 * @param {Workout} workout
 * @param {UsualAngle} usual
 */
function holdCue({ angles, exercise }, usual) {
  if (!exercise.hold || !angles.length) return null;
  const sign = Math.sign(usual.peak_degrees - usual.rest_degrees);
  const ways = angles.map(({ degrees }) => sign * (degrees - usual.rest_degrees));
  const peak = Math.max(...ways);
  const level = peak - Math.max(NEAR_SHARE * peak, NEAR_DEGREES);
  const [first, last] = [
    ways.findIndex((way) => way >= level),
    ways.findLastIndex((way) => way >= level),
  ];
  const held = angles[last].t - angles[first].t;
  if (held >= exercise.hold) return cue("And back", "good", true);

  const degrees = usual.rest_degrees + sign * peak;
  const hasArrived =
    held >= STILL_SECONDS ||
    (exercise.degrees !== null && reaches(usual, degrees, exercise.degrees));
  if (!hasArrived || last < angles.length - 1) return cue("Keep going");
  return cue(`Hold ${Math.ceil(exercise.hold - held)}`);
}

/**
 * @param {import("./workout.js").ActionEvent} event
 * @param {Exercise} exercise
 */
function verdict({ label, completed, measures }, exercise) {
  if (label !== exercise.label) {
    return cue(`That was ${labelText(label).toLowerCase()}`, "fault");
  }
  if (!completed) return cue("Finish the movement", "fault");

  const { rest_degrees: rest, peak_degrees: peak, hold_seconds: held } = measures;
  let { faults } = measures;
  if (exercise.degrees !== null && rest !== null && peak !== null) {
    faults = faults.filter((fault) => fault !== "small_range");
    if (!reaches({ rest_degrees: rest, peak_degrees: peak }, peak, exercise.degrees)) {
      faults.unshift("small_range");
    }
  }
  if (faults.length) return cue(FOR_FAULTS[faults[0]] ?? labelText(faults[0]), "fault");
  if (held !== null && held + ROUNDING_SECONDS < (exercise.hold ?? 0))
    return cue("Hold it longer", "fault");
  const wasJudged = measures.quality !== null || (exercise.degrees !== null && peak !== null);
  return wasJudged ? cue("Good", "good") : cue("Counted");
}
