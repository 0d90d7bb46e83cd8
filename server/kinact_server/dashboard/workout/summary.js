// The summary. The server makes it, with the code that `kinact detect --report` uses.

import { post } from "../api/api.js";
import { $, element } from "../views/text.js";

const STYLE = /<style>(.*?)<\/style>/s;

/**
 * Throws if the server does not give it.
 * @param {object} workout as `POST /v1/summary` takes it
 * @param {string} fileName
 */
export async function showSummary(workout, fileName) {
  const holder = $("#summary-page");
  const root = holder.shadowRoot ?? holder.attachShadow({ mode: "open" });
  root.replaceChildren();
  const { html } = await post("v1/summary", JSON.stringify(workout));

  // This page allows no <style>, but a sheet that its own script has made.
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(html.match(STYLE)[1]);
  root.adoptedStyleSheets = [sheet];
  const page = new DOMParser().parseFromString(html.replace(STYLE, ""), "text/html");
  root.replaceChildren(...page.body.children);

  const href = URL.createObjectURL(new Blob([html], { type: "text/html" }));
  $("#download").onclick = () => element("a", { href, download: fileName }).click();
  $("#print").onclick = () => print();
}
