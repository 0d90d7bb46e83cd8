// The lines that use this model from a program.

import { token } from "../../../dashboard/api/api.js";
import { option } from "../../../dashboard/views/panels.js";
import { serverOptions, TRIAL_STREAM } from "./viewer.js";

/**
 * By title: a note, and the code.
 * @param {string} label one of the model's actions
 * @param {string} folder
 * @returns {Record<string, [string, string]>}
 */
export function snippets(label, folder) {
  const [name, secret] = [label, token.get()].map((text) => JSON.stringify(text));
  const whileRunning = "It works while the studio runs.";
  return {
    Python: [
      whileRunning,
      `import kinact

client = kinact.Client("${location.origin}", token=${secret})
for event in client.events("${TRIAL_STREAM}"):
    if event["phase"] == "decided" and event["label"] == ${name}:
        print("Player", event["person"], "did it!", flush=True)`,
    ],
    JavaScript: [
      "It works in Node.js 22 while the studio runs. The studio admits no other web page: for one, see “Without the studio”.",
      `const query = new URLSearchParams({ types: "event", token: ${secret} });
const socket = new WebSocket(\`ws://${location.host}/v1/streams/${TRIAL_STREAM}/watch?\${query}\`);
socket.onmessage = ({ data }) => {
  const { phase, label, person } = JSON.parse(data);
  if (phase === "decided" && label === ${name}) console.log("Player", person, "did it!");
};`,
    ],
    "kinact relay": [
      "It presses the space bar in any program. Give --osc HOST:PORT or --mqtt URL for those.",
      `kinact relay${serverOptions()} --stream ${TRIAL_STREAM}${option("key", `${label}=space`, "LABEL=space")}`,
    ],
    "Without the studio": [
      "Stop the studio, and run each line in a terminal of its own. The stream is then “default”, and needs no token.",
      `kinact serve${option("models", folder, "FOLDER")} --model mine\nkinact capture`,
    ],
  };
}
