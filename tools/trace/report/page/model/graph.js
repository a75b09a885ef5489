// Questions about tasks, which are places in the "tasks." columns.
import { isTaskStyle } from '../draw/palette.js';
import { column, once, strings } from './blocks.js';
import { marks, runsTasks, tracks } from './tracks.js';

// In the order of Status in trace/trace.hpp.
const statusNames = ['', 'failed', 'skipped', 'unfinished'];

export const taskCount = () => column('tasks.id').length;
export const taskName = task => strings('names')[column('tasks.name')[task]];
export const taskTitle = task => `${taskName(task)} #${column('tasks.id')[task]}`;
export const taskStatus = task => statusNames[column('tasks.status')[task]];
export const isJoin = task => column('tasks.name')[task] < 0;

/** A function from a task to the values that `eachPair` pairs with it. */
function groupByTask(eachPair) {
  const first = new Int32Array(taskCount() + 2);
  eachPair(task => first[task + 2]++);
  for (let i = 2; i < first.length; i++) first[i] += first[i - 1];
  const values = new Int32Array(first.at(-1));
  eachPair((task, value) => values[first[task + 1]++] = value);
  return task => values.subarray(first[task], first[task + 1]);
}

const groupOwners = owners => groupByTask(pair => {
  for (let i = 0; i < owners.length; i++) if (owners[i] >= 0) pair(owners[i], i);
});

const successorIndex = once(() => groupByTask(pair => {
  const first = column('tasks.firstEdge');
  const edges = column('edges');
  for (let task = 0; task + 1 < first.length; task++) {
    for (let edge = first[task]; edge < first[task + 1]; edge++) pair(edges[edge], task);
  }
}));

const sliceIndex = once(() => groupByTask(pair => {
  for (const track of tracks.filter(runsTasks)) {
    for (let mark = track.begin; mark < track.end; mark++) {
      if (isTaskStyle(marks.style[mark])) pair(marks.item[mark], mark);
    }
  }
}));

const childIndex = once(() => groupOwners(column('tasks.parent')));
const stallIndex = once(() => groupOwners(column('stalls.task')));
const failureIndex = once(() => groupOwners(column('failures.task')));

/** Builds the indices a little at a time, so that the first click need not. */
export function indexGraph() {
  const columns = ['edges', 'marks.name', 'tasks.id', 'tasks.name', 'tasks.ready', 'tasks.status',
    'tasks.submitted'];
  const steps = [() => strings('names'), ...columns.map(name => () => column(name)), sliceIndex,
    stallIndex, failureIndex, successorIndex, childIndex];
  for (const step of steps) setTimeout(step);
}

function throughJoins(task, neighbours) {
  const seen = new Uint8Array(taskCount());
  const found = [];
  for (const open = [task]; open.length > 0;) {
    for (const next of neighbours(open.pop())) {
      if (!seen[next]) (isJoin(next) ? open : found).push(next);
      seen[next] = 1;
    }
  }
  return Int32Array.from(found).sort();
}

/** The tasks next to this one in the graph. */
export function relatives(task) {
  const first = column('tasks.firstEdge');
  const parent = column('tasks.parent')[task];
  return {
    predecessors: throughJoins(task, of => column('edges').subarray(first[of], first[of + 1])),
    successors: throughJoins(task, successorIndex()),
    parent: Int32Array.from(parent < 0 ? [] : [parent]),
    children: childIndex()(task).filter(child => !isJoin(child)),
  };
}

/** Its marks, the earliest first. @returns {number[]} */
export function slicesOf(task) {
  return [...sliceIndex()(task)].sort((a, b) => marks.start[a] - marks.start[b]);
}

export const stallsOf = task => stallIndex()(task);
export const errorOf = task => strings('failures.error')[failureIndex()(task)[0]];

/** Those whose names hold the text, in any case, whose status it is, or whose id, as "#12". */
export function findTasks(text) {
  const pattern = new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), 'iu');
  const matches = strings('names').map(name => pattern.test(name));
  const id = /^#\d+$/.test(text) ? Number(text.slice(1)) : NaN;
  const status = statusNames.indexOf(text);
  const statuses = column('tasks.status');
  const ids = column('tasks.id');
  const names = column('tasks.name');
  const found = new Int32Array(ids.length);
  let count = 0;
  for (let task = 0; task < ids.length; task++) {
    if (names[task] < 0) continue;
    if (matches[names[task]] || ids[task] === id || statuses[task] === status) {
      found[count++] = task;
    }
  }
  return found.subarray(0, count);
}
