// The stretch of time that the timeline and the utilisation show.

const shortest = 10;  // nanoseconds

/** Where they plot it, in a figure of this width. */
export function plotArea(width) {
  const x = width < 600 ? 76 : 104;
  return { x, width: width - x - 14 };
}

/** Sends "change". */
export class View extends EventTarget {
  constructor(first, last) {
    super();
    this.from = this.first = first;
    this.to = this.last = Math.max(last, first + shortest);
  }

  get span() {
    return this.to - this.from;
  }

  get isWhole() {
    return this.span >= this.last - this.first;
  }

  #allowed(span) {
    return Math.min(Math.max(span, shortest), this.last - this.first);
  }

  /** Shows `span`, with `time` this far along it, as nearly as the run allows. */
  show(time, along, span) {
    const allowed = this.#allowed(span);
    this.from = Math.max(Math.min(time - along * allowed, this.last - allowed), this.first);
    this.to = this.from + allowed;
    this.dispatchEvent(new Event('change'));
  }

  showAll() {
    this.show(this.first, 0, Infinity);
  }

  zoom(factor, along = 0.5) {
    this.show(this.from + along * this.span, along, this.span / factor);
  }

  pan(spans) {
    this.show(this.from + spans * this.span, 0, this.span);
  }

  /** Moves only if [from, to] is out of sight or too small to see. */
  reveal(from, to) {
    const isTiny = to > from && to - from < this.span / 200;
    if (!isTiny && from >= this.from && to <= this.to) return;
    const span = isTiny ? 16 * (to - from) : Math.max(this.span, 1.5 * (to - from));
    this.show((from + to) / 2, 0.5, span);
  }

  /** The x of a time in a plot area; far outside it, any x that is far outside. */
  x(time, area) {
    return area.x + Math.min(Math.max((time - this.from) / this.span, -4), 5) * area.width;
  }

  time(x, area) {
    return this.from + (x - area.x) / area.width * this.span;
  }
}
