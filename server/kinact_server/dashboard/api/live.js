// @ts-nocheck
// A stream on the server: the list of streams, and the watcher's connection.

import { request, streamPath, token } from "./api.js";
import { Timeline, WINDOW } from "../state/timeline.js";

const POLL_MS = 1000;
const SILENT_MS = 2000;
const DEAD_LINK_MS = 3000; // the server sends a heartbeat each second
const LATE_FRAME_SECONDS = 0.5; // the server skips a frame whose `t` falls by up to this
const UNUSABLE_FRAMES = 60;
const WITH_FRAMES = [null, "nobody", "unusable"]; // the states in which the stream is arriving

export class Live {
  name = new URLSearchParams(location.search).get("stream");
  streams = [];
  recent = {}; // by stream, the last run that ended and is still kept
  server = null; // the reply of /v1/models, or null while the server is away
  reached = null; // null until the first attempt is over
  refusedToken = undefined; // the last one that the server did not take; null for none at all
  acceptedAt = 0; // when the last request that the server took was made
  demo = null; // the stream whose joints can be displaced
  timeline = null;
  lastT = -Infinity; // the latest time that was heard of
  lastModel = null; // the server's default, kept while it is away
  #sending = false;
  #busy = false;
  #run = null;
  #cursor = 0; // how many of that run's event messages have come, or "summary" once it is over
  #greetedAt = performance.now();
  #missedEnd = false;
  #linkHeardAt = 0;
  #socket = null;
  #types = "";
  #heardAt = 0;
  #unanswered = 0; // frames with bodies since the last prediction
  #paused = false;

  constructor(changed, notify) {
    this.changed = changed;
    this.notify = notify;
    document.addEventListener("visibilitychange", () => this.#connect());
    this.#poll();
  }

  get info() {
    return this.streams.find((stream) => stream.name === this.name);
  }

  /** Whether what was heard last is in the past. */
  get stale() {
    return !WITH_FRAMES.includes(this.state);
  }

  /** Now, on the stream's clock. Without frames it goes on, so that old data moves off the charts. */
  get t() {
    const lastT = Number.isFinite(this.lastT) ? this.lastT : 0;
    return this.stale ? lastT + Math.max((performance.now() - this.#heardAt) / 1000, 1) : lastT;
  }

  get tokenState() {
    if (this.refusedToken !== token.get()) return null;
    return token.get() ? "wrong-token" : "no-token";
  }

  /** Why there is nothing to show, or null. */
  get state() {
    if (this.reached === null) return "connecting";
    if (this.tokenState) return this.tokenState;
    if (!this.reached) return this.refusedToken === undefined ? "no-server" : "connecting";
    if (this.#busy) return "busy";
    if (!this.#sending) {
      if (this.info) return "connecting";
      if (!this.timeline) return "no-stream";
      if (this.#missedEnd) return "missed-end";
      return this.#cursor === "summary" ? "sender-gone" : "connecting";
    }
    if (performance.now() - this.#heardAt > SILENT_MS) return this.info?.waiting ? "sender-lost" : "silent";
    if (this.#unanswered > UNUSABLE_FRAMES) return "unusable";
    return this.timeline.frames[0]?.bodies.length === 0 ? "nobody" : null;
  }

  /** The address names it, so that a reload never opens another patient's stream. */
  choose(name) {
    history.replaceState(null, "", `?${new URLSearchParams({ stream: name })}${location.hash}`);
    this.#disconnect();
    [this.name, this.timeline, this.#run, this.#greetedAt] = [name, null, null, performance.now()];
    this.#connect();
    this.changed();
  }

  pause(paused) {
    this.#paused = paused;
    this.#connect();
  }

  async #poll() {
    if (performance.now() - this.#linkHeardAt > DEAD_LINK_MS) this.#disconnect();
    if (!document.hidden || !this.#socket) {
      const [tried, triedAt] = [token.get(), performance.now()];
      try {
        const options = { signal: AbortSignal.timeout(3 * POLL_MS) };
        ({ streams: this.streams, recent: this.recent, demo: this.demo } = await request("v1/streams", options));
        this.server ??= await request("v1/models", options);
        [this.reached, this.refusedToken, this.acceptedAt] = [true, undefined, triedAt];
        this.lastModel = this.server.default;
      } catch ({ code }) {
        this.refusedToken = code === "unauthorized" ? tried : undefined;
        [this.reached, this.server, this.streams] = [false, null, []];
      }
      if (this.name === null && this.streams.length) this.choose(this.streams[0].name);
      this.#connect();
      this.changed();
    }
    setTimeout(() => this.#poll(), POLL_MS);
  }

  /** While nobody sees the stream it takes events alone, which keep the counts and are no backlog. */
  #connect() {
    const types = document.hidden || this.#paused ? "event" : "event,prediction,frame";
    if (!this.reached || this.name === null || types !== this.#types) this.#disconnect();
    if (!this.reached || this.name === null || this.#socket) return;
    this.#types = types;
    const url = new URL(`${streamPath(this.name)}/watch`, location.href);
    url.search = new URLSearchParams({ ...this.#place(), heartbeat: 1, types });
    if (token.get()) url.searchParams.set("token", token.get()); // a browser's WebSocket takes no header
    url.protocol = url.protocol.replace("http", "ws");
    [this.#socket, this.#linkHeardAt] = [new WebSocket(url), performance.now()];
    this.#socket.onmessage = ({ data }) => this.#receive(JSON.parse(data));
    this.#socket.onopen = () => (this.#busy = false);
    this.#socket.onclose = () => this.#disconnect();
  }

  /** Where the server should go on. A page that has shown nothing yet asks for the latest run. */
  #place() {
    const since = (performance.now() - this.#greetedAt) / 1000;
    if (this.#run) return { run: this.#run, after: this.#cursor, since };
    const run = this.info?.run ?? (Object.hasOwn(this.recent, this.name) && this.recent[this.name]);
    return run ? { run } : { since };
  }

  #disconnect() {
    if (!this.#socket) return;
    this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
    [this.#socket, this.#sending] = [null, false];
  }

  #receive(message) {
    const { timeline } = this;
    this.#linkHeardAt = performance.now();
    if (message.type === "heartbeat") return;
    this.#busy = message.code === "busy";
    if (message.type === "hello") {
      this.#greet(message);
    } else if (message.type === "frame") {
      if (message.t < this.lastT - LATE_FRAME_SECONDS) timeline.forget(); // the sender's clock fell
      else if (message.t < this.lastT) return;
      [timeline.frames, this.lastT, this.#heardAt] = [[message], message.t, performance.now()];
      timeline.forget(this.lastT - WINDOW - 1);
      this.#unanswered = message.bodies.length ? this.#unanswered + 1 : 0;
    } else if (message.type === "prediction") {
      timeline.addPrediction(message);
      this.#unanswered = 0;
    } else if (message.type === "event") {
      this.#cursor++;
      timeline.addEvent(message);
      if (!this.#types.includes("frame")) timeline.forget();
      this.lastT = Math.max(this.lastT, message.end ?? this.lastT);
    } else if (message.type === "missed") {
      this.#miss(message);
    } else if (message.type === "summary") {
      timeline.setCounts(message.counts_by_person);
      [this.#sending, this.#cursor] = [false, "summary"];
      this.streams = this.streams.filter((stream) => stream.run !== this.#run);
    }
    this.changed();
  }

  #greet(hello) {
    if (this.timeline && hello.run === this.#run) {
      this.timeline.setCounts(hello.counts_by_person);
    } else {
      this.timeline = new Timeline(hello.model, hello.min_confidence, hello.counts_by_person);
      this.lastT = -Infinity;
    }
    [this.#run, this.#cursor, this.#sending, this.#missedEnd] = [hello.run, hello.cursor, true, false];
    this.#heardAt = this.#greetedAt = performance.now();
  }

  #miss({ count }) {
    this.timeline.forget();
    this.timeline.events = [];
    if (count === null) [this.#missedEnd, this.#cursor] = [true, "summary"];
    else this.notify(`This page missed ${count} event messages while it was cut off. The counts are up to date.`);
  }
}
