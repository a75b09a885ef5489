// What is drawn over the timeline's marks: failures, the critical path, and a task's relatives.
import { colours } from '../draw/palette.js';
import { column } from '../model/blocks.js';
import { slicesOf } from '../model/graph.js';
import { markEnd, marks, marksBetween, trackOf, tracks } from '../model/tracks.js';

// More would hide the marks, which stand out by their colour anyway.
const leastPixelsPerLink = 8;
const mostOutlines = 300;
const mostArrows = 64;

export function markBox(mark, row, area, view) {
  const x = view.x(marks.start[mark], area);
  return { x, y: row.y, width: view.x(markEnd(mark), area) - x, height: row.height };
}

export function paintCross(painter, x, y) {
  const cross = `M${x - 3.5} ${y - 3.5}l7 7m0 -7l-7 7`;
  painter.path(cross, { stroke: colours.paper, width: 4.5 });
  painter.path(cross, { stroke: colours.alarm, width: 2 });
}

const lastToEnd = slices => slices.reduce((a, b) => markEnd(b) >= markEnd(a) ? b : a, slices[0]);

function paintArrow(painter, from, to, dash) {
  const bend = Math.min(Math.max(Math.abs(to.x - from.x) / 2, 14), 60);
  const curve = `M${from.x} ${from.y}C${from.x + bend} ${from.y} ${to.x - bend - 6} ${to.y} ` +
    `${to.x - 6} ${to.y}`;
  painter.path(curve, { stroke: colours.ink, width: 1.1, dash });
  painter.path(`M${to.x} ${to.y}l-7 -3.5v7z`, { fill: colours.ink });
}

class Overlay {
  constructor(painter, rows, area, view) {
    this.painter = painter;
    this.area = area;
    this.view = view;
    this.boxOf = mark => markBox(mark, rows.rowOf.get(trackOf(mark)), area, view);
  }

  /** The middle of the left edge of its first slice, or of the right edge of its last. */
  #anchor(task, isEnd) {
    const slices = slicesOf(task);
    if (slices.length === 0) return null;
    const box = this.boxOf(isEnd ? lastToEnd(slices) : slices[0]);
    return { x: box.x + (isEnd ? box.width : 0), y: box.y + box.height / 2 };
  }

  failures() {
    const taken = new Set();
    for (const task of column('failures.task')) {
      const end = this.#anchor(task, true);
      const cell = end && `${Math.round(end.x / 6)} ${end.y}`;
      if (end && !taken.has(cell)) paintCross(this.painter, end.x - 5, end.y);
      taken.add(cell);
    }
  }

  criticalPath() {
    const track = tracks.find(({ kind }) => kind === 'critical');
    if (!track) return;
    const [begin, end] = marksBetween(track, this.view.from, this.view.to);
    if (end - begin > this.area.width / leastPixelsPerLink) return;
    const tasks = new Set(
      marks.item.subarray(Math.max(begin - 1, track.begin), Math.min(end + 1, track.end)));
    const points =
      [...tasks].flatMap(task => [this.#anchor(task, false), this.#anchor(task, true)]);
    const links = points.slice(1, -1).map(({ x, y }, i) => `${i % 2 ? 'L' : 'M'}${x} ${y}`);
    this.painter.path(links.join(''), { stroke: colours.alarm, width: 1.1 });
  }

  #arrow(from, to, isNesting) {
    const [tail, head] = [this.#anchor(from, !isNesting), this.#anchor(to, false)];
    if (tail && head) paintArrow(this.painter, tail, head, isNesting ? [3, 3] : undefined);
  }

  relatives(task, { predecessors, successors, parent, children }) {
    for (const other of predecessors.slice(-mostArrows)) this.#arrow(other, task, false);
    for (const other of successors.slice(0, mostArrows)) this.#arrow(task, other, false);
    for (const other of parent) this.#arrow(other, task, true);
    for (const other of children.slice(0, mostArrows)) this.#arrow(task, other, true);
    const outlines = slicesOf(task).slice(0, mostOutlines).map(this.boxOf)
      .map(({ x, y, width, height }) => `M${x} ${y}h${width}v${height}H${x}z`);
    this.painter.path(outlines.join(''), { stroke: colours.ink, width: 1.5 });
  }
}

export function paintOverlay(painter, rows, area, view, focus) {
  const overlay = new Overlay(painter, rows, area, view);
  if (focus.showsPath) overlay.criticalPath();
  if (focus.task >= 0) overlay.relatives(focus.task, focus.relatives);
  overlay.failures();
}
