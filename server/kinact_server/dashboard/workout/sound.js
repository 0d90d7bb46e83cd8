// Beeps and spoken cues. The browser remembers whether they are wanted.

const KEY = "kinact-sound";
const BEEP_SECONDS = 0.14;
const VOLUME = 0.25;

/** Each is its notes, in hertz. */
export const TUNES = { counted: [880], setDone: [660, 880, 1320], go: [660, 660] };

export class Sound {
  isOn = localStorage.getItem(KEY) !== "off";
  /** @type {AudioContext | null} */
  #context = null;

  toggle() {
    this.isOn = !this.isOn;
    localStorage.setItem(KEY, this.isOn ? "on" : "off");
    speechSynthesis.cancel();
  }

  /** Call this from a click, before which a browser allows no sound. */
  allow() {
    this.#context ??= new AudioContext();
    speechSynthesis.getVoices(); // they load at the first call
  }

  /** @param {number[]} tune */
  play(tune) {
    const context = this.#context;
    if (!this.isOn || !context) return;
    for (const [at, frequency] of tune.entries()) {
      const start = context.currentTime + at * BEEP_SECONDS;
      const volume = new GainNode(context);
      volume.gain.setValueAtTime(VOLUME, start).linearRampToValueAtTime(0, start + BEEP_SECONDS);
      const note = new OscillatorNode(context, { frequency });
      note.connect(volume).connect(context.destination);
      note.start(start);
      note.stop(start + BEEP_SECONDS);
    }
  }

  /**
   * Only with a voice of this computer, since others send the text to their maker.
   * @param {string} text
   */
  say(text) {
    const voices = speechSynthesis.getVoices();
    const voice = voices.find(({ localService, lang }) => localService && lang.startsWith("en"));
    if (!this.isOn || !voice) return;
    speechSynthesis.cancel();
    speechSynthesis.speak(Object.assign(new SpeechSynthesisUtterance(text), { voice }));
  }
}
