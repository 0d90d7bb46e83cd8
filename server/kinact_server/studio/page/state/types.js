// What the studio's routes reply, for the type checker.

/**
 * @typedef {object} Span
 * @property {number} start in seconds, on the recording's own clock
 * @property {number} end
 * @property {string} label
 * @property {string | null} body
 * @property {Record<string, string>} [notes] the other columns of its labels file
 */

/** @typedef {{remove: Span[], add: Span[]}} Edit */

/**
 * @typedef {object} Recording
 * @property {string} name
 * @property {string} version
 * @property {boolean} labelled
 * @property {string | null} clip_label
 * @property {Span[]} spans
 * @property {string | null} fault
 */

/** @typedef {{label: string, takes: number, hits: number, false_events: number}} ActionResult */
/** @typedef {{need: "takes" | "people" | "idle" | "caution", labels: string[]}} Advice */

/**
 * @typedef {object} Scorecard
 * @property {string} grade
 * @property {ActionResult[]} actions
 * @property {{label: string, mistaken_for: string, count: number}[]} confusions
 * @property {string[]} new_people
 * @property {Advice[]} advice
 */

/**
 * @typedef {object} Model
 * @property {number} number
 * @property {number} trained_at
 * @property {boolean} in_use
 * @property {boolean} outdated the takes have changed since
 * @property {number} files_learnt
 * @property {boolean} [weak]
 * @property {string} [verdict]
 * @property {Scorecard | null} [scorecard]
 * @property {string[]} [warnings]
 */

/**
 * @typedef {object} Job
 * @property {"train" | "compare"} kind
 * @property {"running" | "done" | "failed" | "cancelled"} state
 * @property {number} started_at
 * @property {string} step
 * @property {number} done
 * @property {number} total
 * @property {string} [error]
 * @property {any} [result]
 */

/**
 * @typedef {object} LiveRecording
 * @property {{kind: string, label: string | null, repetitions: number, seconds: number}} request
 * @property {string} name
 * @property {boolean} running
 * @property {number} seconds
 * @property {number} takes
 * @property {"wait" | "countdown" | "go" | "rest" | null} cue
 * @property {string} prompt
 * @property {string | null} error
 */

/** @typedef {{recording: LiveRecording | null, job: Job | null, trial_source: string | null}} Status */

export {};
