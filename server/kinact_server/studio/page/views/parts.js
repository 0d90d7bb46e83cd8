// Small parts that every step has.

import { token } from "../../../dashboard/api/api.js";
import { $, element, setChildren } from "../../../dashboard/views/text.js";

const MESSAGE_MS = 10_000;
let messageTimer = 0;

/**
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** @param {string} text */
export const hint = (text) => element("p", { className: "hint" }, text);

/**
 * @param {string} text
 * @param {() => unknown} work its failure is shown
 * @param {object} [properties]
 * @returns {HTMLButtonElement}
 */
export const button = (text, work, properties = {}) =>
  element("button", { type: "button", onclick: () => attempt(work), ...properties }, text);

/** @param {() => unknown} work */
export async function attempt(work) {
  try {
    await work();
  } catch (error) {
    const { message } = /** @type {Error} */ (error);
    warn(message.replace(/^[a-z](?=\S* )/, (first) => first.toUpperCase()));
  }
}

/**
 * @param {string} selector
 * @param {() => unknown} work
 */
export function onClick(selector, work) {
  $(selector).onclick = () => attempt(work);
}

/**
 * A message at the foot of the window, which goes by itself unless it is being used.
 * @param {string} text
 * @param {...HTMLElement} buttons
 */
export function tell(text, ...buttons) {
  const message = $("#message");
  message.replaceChildren(
    element("span", {}, text),
    ...buttons,
    button("Close", () => {}),
  );
  Object.assign(message, { hidden: false, className: "" });
  for (const each of message.querySelectorAll("button")) {
    each.addEventListener("click", () => (message.hidden = true), { capture: true });
  }
  clearTimeout(messageTimer);
  messageTimer = setTimeout(() => {
    if (!message.matches(":hover, :focus-within, .warning")) message.hidden = true;
  }, MESSAGE_MS);
}

/**
 * One that stays until it is closed.
 * @param {string} text
 */
export function warn(text) {
  tell(text);
  $("#message").className = "warning";
}

/**
 * As `setChildren`. The focus stays with the element that has the same `name`.
 * @param {HTMLElement} target
 * @param {unknown} key
 * @param {() => (HTMLElement | string)[]} build
 */
export function rebuild(target, key, build) {
  const focused = document.activeElement;
  setChildren(target, key, build);
  const name = focused?.getAttribute("name");
  if (name && !focused?.isConnected) {
    const same = [...target.querySelectorAll("[name]")].find(
      (each) => each.getAttribute("name") === name,
    );
    /** @type {HTMLElement | undefined} */ (same)?.focus({ preventScroll: true });
  }
}

/**
 * @template {HTMLElement} T
 * @param {T} target
 * @param {string} colour which its style sheet has as `--action`
 */
export function coloured(target, colour) {
  target.style.setProperty("--action", colour);
  return target;
}

/**
 * Code with a button that copies it. The token in it is blurred, against screenshots.
 * @param {string} text
 */
export function codeBlock(text) {
  const secret = token.get() ?? "";
  const [first, ...rest] = secret ? text.split(secret) : [text];
  const parts = rest.flatMap((part) => [element("span", { className: "secret" }, secret), part]);
  const copy = button("Copy", () =>
    navigator.clipboard.writeText(text).then(() => tell("Copied.")),
  );
  return element(
    "div",
    { className: "code" },
    element("pre", { tabIndex: 0 }, first, ...parts),
    copy,
  );
}
