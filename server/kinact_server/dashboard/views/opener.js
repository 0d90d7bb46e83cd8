// The bar that opens recordings: which file, model and layout, with progress and cancel.

import { request } from "../api/api.js";
import { isLabelsFile, isRecording, isVideo } from "../api/dropped.js";
import { Clip } from "../state/clip.js";
import { $, percent, setText } from "./text.js";

/** @import { Dropped } from "../api/dropped.js" */
/** @import { Progress } from "../api/upload.js" */

const LABELS_HINT = "The player does not show labels files; `kinact studio` does.";

export class Opener {
  /** @type {Dropped[]} */
  #files = [];
  /** @type {string | undefined} */
  #chosenModel;
  #shownPath = "";
  #reading = new AbortController();
  #show;
  #notify;

  /**
   * @param {(clip: Clip | null) => void} show
   * @param {(text: string | null, code?: string) => void} notify
   */
  constructor(show, notify) {
    this.#show = show;
    this.#notify = notify;
    $("#clip-file").onchange = () => this.#readAnother();
    $("#clip-layout").onchange = () => this.#read();
    $("#clip-mirrored").onchange = () => this.#read();
    $("#clip-model").onchange = () => {
      this.#chosenModel = $("#clip-model").value;
      this.#read();
    };
    $("#cancel").onclick = () => this.#close();
    $("#back").onclick = () => this.#close();
  }

  /**
   * @param {Dropped[]} files
   * @param {string} [streamModel] is taken until the user has chosen a model
   */
  async open(files, streamModel) {
    const recordings = files.filter(({ path }) => isRecording(path));
    const hint = files.some(({ path }) => isLabelsFile(path)) ? LABELS_HINT : "";
    if (!recordings.length) {
      if (files.length) this.#notify(`None of that is a recording. ${hint}`);
      return;
    }
    this.#files = recordings;
    $("#clip-file").replaceChildren(...recordings.map(({ path }) => new Option(path)));
    setText(
      $("#clip-count"),
      recordings.length > 1 ? `${recordings.length} recordings` : "Recording",
    );
    this.#offerLayouts([]);
    await this.#read(streamModel, hint);
  }

  #readAnother() {
    this.#offerLayouts([]);
    this.#read();
  }

  #close() {
    this.#reading.abort();
    $("#opened").hidden = true;
    this.#notify(null);
    this.#shownPath = "";
    this.#show(null);
  }

  /** @param {string[]} layouts */
  #offerLayouts(layouts) {
    const prompt = Object.assign(new Option("Choose…", ""), { disabled: true, selected: true });
    $("#clip-layout").replaceChildren(prompt, ...layouts.map((layout) => new Option(layout)));
    $("#clip-layout").parentElement.hidden = !layouts.length;
  }

  /**
   * @param {string} [model]
   * @param {string} [hint] is told once the file is open
   */
  async #read(model = $("#clip-model").value, hint = "") {
    this.#reading.abort();
    this.#reading = new AbortController();
    const { signal } = this.#reading;
    const { path, file } = this.#files[$("#clip-file").selectedIndex];
    const mirrored = $("#clip-mirrored");
    mirrored.parentElement.hidden = !isVideo(path);
    $("#opened").hidden = $("#reading").hidden = false;
    this.#notify(null);
    showProgress({ phase: "sending", share: 0 });
    try {
      const server = await request("v1/models", { signal });
      const clip = await Clip.open(file, offerModels(server, this.#chosenModel ?? model), {
        layout: isVideo(path) && mirrored.checked ? "video:mirrored" : $("#clip-layout").value,
        signal,
        onProgress: showProgress,
      });
      signal.throwIfAborted();
      const misread = clip.warnings.length
        ? `${path} may be misread: ${clip.warnings.join(". ")}`
        : "";
      this.#notify([misread, hint].filter(Boolean).join(". "));
      this.#shownPath = path;
      this.#show(clip);
    } catch (error) {
      if (signal.aborted) return;
      this.#explain(path, /** @type {Error} */ (error));
    }
    $("#reading").hidden = true;
  }

  /**
   * @param {string} path
   * @param {Error & {code?: string, layouts?: string[]}} error
   */
  #explain(path, error) {
    const { layouts = [] } = error;
    const still = this.#shownPath && `. The player still shows ${this.#shownPath}.`;
    if (layouts.length) {
      this.#offerLayouts(layouts);
      this.#notify(
        `${path} can be read in ${layouts.length} ways. Choose its layout${still || "."}`,
      );
      $("#clip-layout").focus();
    } else {
      this.#notify(`${path} was not opened: ${error.message}${still}`, error.code);
    }
  }
}

/**
 * Returns the wanted model if the server has it, and else the default.
 * @param {{models: {name: string}[], default: string}} server
 * @param {string} wanted
 */
function offerModels({ models, default: usual }, wanted) {
  const names = models.map(({ name }) => name);
  $("#clip-model").replaceChildren(...names.map((name) => new Option(name, name)));
  $("#clip-model").value = names.includes(wanted) ? wanted : usual;
  return models[$("#clip-model").selectedIndex];
}

/**
 * In the element `#reading`.
 * @param {Progress} progress
 * @param {string} [working] what the server does with the file
 */
export function showProgress({ phase, share }, working = "Recognising") {
  const text = { sending: "Sending", working, receiving: "Loading" }[phase];
  if (share === undefined) $("#reading progress").removeAttribute("value");
  else $("#reading progress").value = share;
  setText($("#reading span"), `${text}${share === undefined ? "…" : ` ${percent(share)}`}`);
}
