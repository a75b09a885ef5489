// Marks and tasks in words.
import { element, factList, swatch } from '../draw/dom.js';
import {
  counted, formatAmount, formatBytes, formatInstant, formatTime,
} from '../draw/format.js';
import { colours, styleColours, styleKind } from '../draw/palette.js';
import { column, digest, strings } from '../model/blocks.js';
import {
  errorOf, isJoin, slicesOf, stallsOf, taskName, taskStatus, taskTitle,
} from '../model/graph.js';
import { markEnd, marks, trackOf } from '../model/tracks.js';

// In the order of the enums in trace/trace.hpp.
const waitNames = ['wait', 'future', 'host view', 'full window'];
const stallNames = ['data', 'compilation'];

/** When it first started and last ended, or null if it never ran. */
export function taskTime(task) {
  const slices = slicesOf(task);
  if (slices.length === 0) return null;
  const end = slices.reduce((latest, mark) => Math.max(latest, markEnd(mark)), -Infinity);
  return { start: marks.start[slices[0]], end };
}

export function taskSwatch(task) {
  return swatch(styleColours[marks.style[slicesOf(task)[0]]] ?? colours.grid);
}

export function markName(mark) {
  const kind = styleKind(marks.style[mark]);
  if (kind === 'task') return taskName(marks.item[mark]);
  if (kind === 'wait') return waitNames[column('waits.kind')[marks.item[mark]]];
  return strings('names')[column('marks.name')[mark]];
}

function whereItRan(slices) {
  const lanes = [...new Set(slices.map(trackOf))];
  const devices = [...new Set(lanes.map(lane => digest.devices[lane.device].id))].join(', ');
  if (lanes.length === 1) return `${devices}, ${lanes[0].label}`;
  return devices && `${devices} (${counted(lanes.length, 'lane')})`;
}

function stallFacts(task) {
  const totals = stallNames.map(() => 0);
  for (const stall of stallsOf(task)) {
    totals[column('stalls.kind')[stall]] += column('stalls.length')[stall];
  }
  return totals.map(
    (total, kind) => [`stalled on ${stallNames[kind]}`, total && formatTime(total)]);
}

/** A heading and a list, which begins with `facts`. */
export function describeTask(task, facts = []) {
  const time = taskTime(task);
  return [element('h3', taskSwatch(task), taskTitle(task)), factList([
    ...facts,
    ['status', taskStatus(task)],
    ['error', errorOf(task)],
    ['duration', time && formatTime(time.end - time.start)],
    ['ran on', whereItRan(slicesOf(task))],
    ['submitted', formatInstant(column('tasks.submitted')[task])],
    ['ready', time && formatInstant(column('tasks.ready')[task])],
    ['started', time && formatInstant(time.start)],
    ...stallFacts(task),
  ])];
}

function eventFacts(kind, item, length) {
  if (kind === 'copy') {
    const [from, to] = ['from', 'to'].map(end => digest.devices[column(`transfers.${end}`)[item]]);
    const bytes = column('transfers.bytes')[item];
    const sender = column('transfers.sender')[item];
    const route = sender < 0 ? ['link', `${from.id} → ${to.id}`] : ['from', `rank ${sender}`];
    return [route, ['size', formatBytes(bytes)],
      ['rate', length > 0 && formatAmount(1e9 * bytes / length, 'B/s')]];
  }
  if (kind === 'eviction') return [['size', formatBytes(column('evictions.bytes')[item])]];
  const awaited = kind === 'wait' ? column('waits.awaited')[item] : -1;
  return [['for', awaited >= 0 && !isJoin(awaited) && taskTitle(awaited)]];
}

export function describeMark(mark) {
  const [style, item, length] = [marks.style[mark], marks.item[mark], marks.length[mark]];
  const kind = styleKind(style);
  if (kind === 'task') {
    const range = strings('names')[column('marks.name')[mark]];
    const isPiece = trackOf(mark).kind !== 'critical' && slicesOf(item).length > 1;
    return describeTask(item, [
      ['range', range], [range ? 'this chunk' : 'this slice', isPiece && formatTime(length)]]);
  }
  const name = markName(mark);
  return [
    element('h3', swatch(styleColours[style]), name === kind ? name : `${kind}: ${name}`),
    factList([
      ...eventFacts(kind, item, length),
      ['duration', kind !== 'eviction' && formatTime(length)],
      ['at', formatInstant(marks.start[mark])],
    ]),
  ];
}
