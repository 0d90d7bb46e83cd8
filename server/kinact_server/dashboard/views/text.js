// @ts-nocheck
// Words for the page. Whatever comes from a stream or a file is only ever set as text.

export const $ = (selector) => document.querySelector(selector);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Leaves the page alone when nothing has changed, which also keeps screen readers quiet. */
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

const shownKeys = new WeakMap();

/** Rebuild the children only when `key` changes, so that focus and selection survive. */
export function setChildren(target, key, build) {
  const text = JSON.stringify(key);
  if (shownKeys.get(target) === text) return;
  shownKeys.set(target, text);
  target.replaceChildren(...build());
}

const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export const labelText = (label) => capital(label.replaceAll("_", " "));

/** `HandTipLeft` is "Left hand tip". */
export const jointText = (joint) =>
  capital(joint.replace(/(.*)(Left|Right)$/, "$2$1").replace(/(?<=.)[A-Z]/g, " $&").toLowerCase());

export const percent = (share) => `${Math.round(100 * share)}%`;

export function clockText(seconds) {
  const tenths = Math.round(Math.max(seconds, 0) * 10);
  return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}
