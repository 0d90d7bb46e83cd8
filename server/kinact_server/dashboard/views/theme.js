// @ts-nocheck
// Light or dark, and the style sheet's colours for the canvases.

import { $ } from "./text.js";

export const DISTRUSTED = 0.5;
/** @type {Record<string, any>} */
export const colours = {};

const system = matchMedia("(prefers-color-scheme: dark)");
const channels = (hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));

/** [r, g, b] on the trust scale. */
export const trustRgb = (trust) => colours.ramp[Math.round(trust * (colours.ramp.length - 1))];
export const trustColour = (trust) => `rgb(${trustRgb(trust).join()})`;

export function labelColour(model, label) {
  const at = model.labels.indexOf(label);
  return at < 1 ? colours.bone : colours.labels[(at - 1) % colours.labels.length];
}

function apply(theme) {
  document.documentElement.dataset.theme = theme;
  $("#theme").textContent = theme === "dark" ? "Light" : "Dark";
  const style = getComputedStyle(document.documentElement);
  const read = (name) => style.getPropertyValue(`--${name}`).trim();
  for (const name of ["page", "card", "line", "text", "muted", "accent", "bone", "warn"]) {
    colours[name] = read(name);
  }
  colours.labels = read("labels").split(/\s+/);
  const stops = read("trust").split(" ");
  colours.ramp = Array.from({ length: 101 }, (_, step) => {
    const place = (step / 100) * (stops.length - 1);
    const below = Math.min(Math.floor(place), stops.length - 2);
    const [from, to] = [channels(stops[below]), channels(stops[below + 1])];
    return from.map((value, at) => Math.round(value + (place - below) * (to[at] - value)));
  });
  $("#scale").style.background = `linear-gradient(to right, ${stops.join()})`;
}

export function startTheme(changed) {
  const refresh = () => {
    apply(localStorage.getItem("kinact-theme") ?? (system.matches ? "dark" : "light"));
    changed();
  };
  $("#theme").onclick = () => {
    const dark = document.documentElement.dataset.theme !== "dark";
    // Choosing what the system has goes back to following it.
    if (dark === system.matches) localStorage.removeItem("kinact-theme");
    else localStorage.setItem("kinact-theme", dark ? "dark" : "light");
    refresh();
  };
  system.onchange = refresh;
  refresh();
}
