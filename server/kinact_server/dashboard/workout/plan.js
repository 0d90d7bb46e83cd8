// A workout's plan, and the link that holds it:
//
//   ?exercise=squat&sets=3&reps=10&degrees=90&exercise=lunge&sets=2&reps=8&hold=2&rest=30

/**
 * @typedef {object} Exercise
 * @property {string} label
 * @property {number} sets
 * @property {number} repetitions in each set
 * @property {number | null} degrees the target of its main angle
 * @property {number | null} hold in seconds
 *
 * @typedef {object} Plan
 * @property {Exercise[]} exercises
 * @property {number} rest seconds between sets
 * @property {string | null} stream
 * @property {string | null} model
 *
 * @typedef {"sets" | "repetitions" | "degrees" | "hold"} Amount
 */

export const MAX_EXERCISES = 20;
export const MAX_REPETITIONS = 1000; // in all
const DEFAULT_REST_SECONDS = 30;
const REST = { key: "rest", min: 0, max: 600 };

/** @type {Record<Amount, {key: string, min: number, max: number}>} `key` is its name in a link. */
export const AMOUNTS = {
  sets: { key: "sets", min: 1, max: 20 },
  repetitions: { key: "reps", min: 1, max: 100 },
  degrees: { key: "degrees", min: -180, max: 180 },
  hold: { key: "hold", min: 0, max: 60 },
};
const AMOUNT_NAMES = /** @type {Amount[]} */ (Object.keys(AMOUNTS));

/**
 * @param {string} label
 * @returns {Exercise}
 */
export function newExercise(label) {
  return { label, sets: 1, repetitions: 10, degrees: null, hold: null };
}

/**
 * What is wrong in the link is left out, and named among the `problems`.
 * @param {string} query
 */
export function readPlan(query) {
  const given = new URLSearchParams(query);
  /** @type {Plan} */
  const plan = {
    exercises: [],
    rest: DEFAULT_REST_SECONDS,
    stream: given.get("stream") || null,
    model: given.get("model") || null,
  };
  /** @type {string[]} */
  const problems = [];

  /**
   * @param {string} text
   * @param {typeof REST} limits
   */
  function wholeNumber(text, { key, min, max }) {
    const value = Number(text);
    if (text.trim() && Number.isInteger(value) && value >= min && value <= max) return value;
    problems.push(`The link's ${key} must be a whole number from ${min} to ${max}.`);
    return null;
  }

  for (const [key, text] of given) {
    const exercise = plan.exercises.at(-1);
    const amount = AMOUNT_NAMES.find((name) => AMOUNTS[name].key === key);
    if (key === "exercise") {
      plan.exercises.push(newExercise(text));
    } else if (key === REST.key) {
      plan.rest = wholeNumber(text, REST) ?? plan.rest;
    } else if (amount && exercise) {
      const value = wholeNumber(text, AMOUNTS[amount]);
      if (value !== null) exercise[amount] = value;
    }
  }
  if (plan.exercises.splice(MAX_EXERCISES).length) {
    problems.push(`A plan has at most ${MAX_EXERCISES} exercises. The later ones were left out.`);
  }
  return { plan, problems: [...new Set(problems)] };
}

/** @param {Plan} plan */
export function planQuery({ exercises, rest, stream, model }) {
  const query = new URLSearchParams();
  for (const exercise of exercises) {
    query.append("exercise", exercise.label);
    for (const name of AMOUNT_NAMES) {
      if (exercise[name] !== null) query.append(AMOUNTS[name].key, String(exercise[name]));
    }
  }
  query.append(REST.key, String(rest));
  if (stream) query.append("stream", stream);
  if (model) query.append("model", model);
  return `?${query}`;
}
