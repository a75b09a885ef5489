// The level of detail. What is too small to draw is summed into columns and never sampled, so a
// picture has the same density at every zoom. Layers are a sparse array: for each style, the share
// of each column that its marks cover.
import { digest } from './blocks.js';
import { bisect, busyTracks, markEnd, marks, marksBetween, tracks } from './tracks.js';

/** @typedef {{from: number, to: number, columns: number, styles: ArrayLike<number>}} Grid */

// What a mark without length adds, so that its column is not empty.
const speck = 1e-9;

export const highestOf = values => values.reduce((a, b) => Math.max(a, b), 0);

/** Adds `value` over [left, right), which are in columns and may lie outside them. */
function spread(values, left, right, value) {
  const end = Math.min(right, values.length);
  for (let at = Math.max(Math.floor(left), 0); at < end; at++) {
    values[at] += value * (Math.min(right, at + 1) - Math.max(left, at));
  }
}

function measureTrack(track, { from, to, columns, styles }) {
  // Columns are much the cheaper to draw, so many tracks keep to them for longer.
  const narrow = tracks.length > 48 ? 8 : 2;
  const { start, length } = marks;
  const scale = columns / (to - from);
  const [begin, end] = marksBetween(track, from, to);
  const layers = [];
  const wide = [];
  for (let mark = begin; mark < end; mark++) {
    const width = length[mark] * scale;
    if (width >= narrow) {
      wide.push(mark);
      continue;
    }
    const values = layers[styles[mark]] ??= new Float32Array(columns);
    const left = Math.min((start[mark] - from) * scale, columns - speck);
    const at = left | 0;
    if (left >= 0 && left + width <= at + 1) values[at] += width + speck;
    else spread(values, left, left + width, 1);
  }
  return { layers, wide };
}

// The figures of one frame ask the same of each track.
const lastMeasured = new Map();

/**
 * The layers of the track's narrow marks, and a list of its wide ones.
 * @param {Grid} grid
 * @returns {{layers: Float32Array[], wide: number[]}}
 */
export function trackCoverage(track, grid) {
  const last = lastMeasured.get(track);
  if (!last || Object.keys(grid).some(key => grid[key] !== last.grid[key])) {
    lastMeasured.set(track, { grid, ...measureTrack(track, grid) });
  }
  return lastMeasured.get(track);
}

// Where many lanes keep step, even exact sums would beat against the pixels.
function smoothed(values) {
  const last = values.length - 1;
  return values.map((value, at) =>
    (values[Math.max(at - 1, 0)] + 2 * value + values[Math.min(at + 1, last)]) / 4);
}

/** The layers of the mean utilisation of these devices. @param {Grid} grid */
export function utilisation(devices, grid) {
  const layers = [];
  const layer = style => layers[style] ??= new Float32Array(grid.columns);
  const place = time => (time - grid.from) * grid.columns / (grid.to - grid.from);
  for (const device of devices) {
    const weight = 1 / (digest.devices[device].lanes * devices.length);
    for (const track of busyTracks(device)) {
      const coverage = trackCoverage(track, grid);
      coverage.layers.forEach((values, style) => {
        const sums = layer(style);
        for (let at = 0; at < sums.length; at++) sums[at] += weight * values[at];
      });
      for (const mark of coverage.wide) {
        spread(layer(grid.styles[mark]), place(marks.start[mark]), place(markEnd(mark)), weight);
      }
    }
  }
  return layers.map(values => smoothed(smoothed(values)));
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
