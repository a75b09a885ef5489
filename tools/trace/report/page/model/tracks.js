// The marks of the timeline. Those of a track are a run of places in the columns of `marks`.
import { column, digest, once } from './blocks.js';

/** @typedef {Digest['tracks'][0] & {begin: number, end: number}} Track */

/** @type {Track[]} */
export let tracks;
/** @type {Record<'start' | 'length' | 'style' | 'item', Int32Array | Float64Array>} */
export let marks;

export function loadTracks() {
  let end = 0;
  tracks = digest.tracks.map(track => ({ ...track, begin: end, end: end += track.count }));
  marks = {
    start: column('marks.start'),
    length: column('marks.length'),
    style: column('marks.style'),
    item: column('marks.item'),
  };
}

/** True at each style that a mark has. */
export const usedStyles = once(() => {
  const isUsed = [];
  for (let mark = 0; mark < marks.style.length; mark++) isUsed[marks.style[mark]] = true;
  return isUsed;
});

/** The first place in [begin, end) that satisfies a test which all the later ones do, or `end`. */
export function bisect(begin, end, test) {
  while (begin < end) {
    const middle = (begin + end) >>> 1;
    if (test(middle)) end = middle;
    else begin = middle + 1;
  }
  return begin;
}

export const markEnd = mark => marks.start[mark] + marks.length[mark];

/** Whether it is a worker's or an accelerator's own, and so has each slice once. */
export const runsTasks = track => track.kind === 'worker' || track.kind === 'compute';

export const trackOf = mark => tracks[bisect(0, tracks.length, i => tracks[i].end > mark)];

/** The [begin, end) of the track's marks that touch this time. */
export function marksBetween(track, from, to) {
  const begin = bisect(track.begin, track.end, mark => markEnd(mark) >= from);
  return [begin, bisect(begin, track.end, mark => marks.start[mark] > to)];
}

/** The mark at this time, or else the nearest within reach, or else -1. */
export function markAt(track, time, reach) {
  const next = bisect(track.begin, track.end, mark => markEnd(mark) >= time);
  const before = next > track.begin ? time - markEnd(next - 1) : Infinity;
  const after = next < track.end ? marks.start[next] - time : Infinity;
  if (Math.min(before, after) > reach) return -1;
  return after <= before ? next : next - 1;
}

/** The tracks whose marks add up to the device's busy time. */
export function busyTracks(device) {
  const own = tracks.filter(track => track.device === device);
  const union = own.filter(track => track.kind === 'busy');
  return union.length > 0 ? union : own.filter(runsTasks);
}

/** The run, and whatever else is marked before or after it; from 0 if that is near. */
export function wholeTime() {
  const marked = tracks.filter(track => track.count > 0);
  const first = Math.min(digest.start, ...marked.map(track => marks.start[track.begin]));
  const last = Math.max(digest.end, ...marked.map(track => markEnd(track.end - 1)));
  return [first > 0 && first < last / 20 ? 0 : first, last];
}
