// The level of detail. What is too small to draw is summed into columns, exactly, so a picture has
// the same density at every zoom and no period in the trace can beat against the pixels.
import { bisect, marks, marksBetween } from './tracks.js';

// What a mark without length adds, so that its column is not empty.
const trace = 1e-9;

/** Adds `value` over [left, right), which are in columns and may lie outside them. */
function spread(values, left, right, value) {
  const end = Math.min(right, values.length);
  for (let at = Math.max(Math.floor(left), 0); at < end; at++) {
    values[at] += value * (Math.min(right, at + 1) - Math.max(left, at));
  }
}

/** For each style, the share of each of the equal columns of [from, to) that its marks cover. */
export class Coverage {
  /** @type {Float32Array[]} */
  layers = [];

  constructor(from, to, columns) {
    this.from = from;
    this.to = to;
    this.columns = Math.max(Math.round(columns), 1);
  }

  /** Adds the marks of fewer than `narrow` columns, and returns the others. */
  add(track, { styles = marks.style, weight = 1, narrow = Infinity }) {
    const { from, columns, layers } = this;
    const { start, length } = marks;
    const scale = columns / (this.to - from);
    const [begin, end] = marksBetween(track, from, this.to);
    const wide = [];
    for (let mark = begin; mark < end; mark++) {
      const width = length[mark] * scale;
      if (width >= narrow) {
        wide.push(mark);
        continue;
      }
      const values = layers[styles[mark]] ??= new Float32Array(columns);
      const left = Math.min((start[mark] - from) * scale, columns - trace);
      const at = left | 0;
      if (left >= 0 && left + width <= at + 1) values[at] += width * weight + trace;
      else spread(values, left, left + width, weight);
    }
    return wide;
  }
}

/** The mean and the highest value in each column, of a counter that holds until its next sample. */
export function counterColumns(times, values, from, to, columns) {
  const mean = new Float32Array(columns);
  const peak = new Float32Array(columns);
  const scale = columns / (to - from);
  const first = Math.max(bisect(0, times.length, i => times[i] > from) - 1, 0);
  for (let i = first; i < times.length && times[i] < to; i++) {
    const left = (times[i] - from) * scale;
    const right = i + 1 < times.length ? Math.min((times[i + 1] - from) * scale, columns) : columns;
    spread(mean, left, right, values[i]);
    for (let at = Math.max(Math.floor(left), 0); at < right; at++) {
      peak[at] = Math.max(peak[at], values[i]);
    }
  }
  return { mean, peak };
}
