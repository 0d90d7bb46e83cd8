// The part of a recording that the timeline shows.

const FIRST_SECONDS = 60;
const MIN_SECONDS = 1;
const MARGIN_SHARE = 0.1; // before what is brought into view

export class Zoom {
  #whole;

  /**
   * @param {number} start
   * @param {number} end
   */
  constructor(start, end) {
    this.#whole = { start, length: Math.max(end - start, MIN_SECONDS) };
    this.start = start;
    this.length = Math.min(this.#whole.length, FIRST_SECONDS);
  }

  get end() {
    return this.start + this.length;
  }

  /** @param {number} start */
  moveTo(start) {
    const whole = this.#whole;
    this.start = Math.min(Math.max(start, whole.start), whole.start + whole.length - this.length);
  }

  /**
   * @param {number} factor above 1 shows more
   * @param {number} t the time that stays in its place
   */
  scale(factor, t) {
    const share = Math.min(Math.max((t - this.start) / this.length, 0), 1);
    this.length = Math.min(Math.max(this.length * factor, MIN_SECONDS), this.#whole.length);
    this.moveTo(t - share * this.length);
  }

  /**
   * @param {number} start
   * @param {number} [end]
   */
  reveal(start, end = start) {
    if (start < this.start || end > this.end) this.moveTo(start - MARGIN_SHARE * this.length);
  }
}
