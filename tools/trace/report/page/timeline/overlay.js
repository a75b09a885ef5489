// What is drawn over the timeline's marks: failures, the critical path, and a task's relatives.
import { colours } from '../draw/palette.js';
import { column, once } from '../model/blocks.js';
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

function paintCross(painter, x, y) {
  const cross = `M${x - 3.5} ${y - 3.5}l7 7m0 -7l-7 7`;
  painter.path(cross, { stroke: colours.paper, width: 4.5 });
  painter.path(cross, { stroke: colours.alarm, width: 2 });
}

const middleOf = box => box.y + box.height / 2;
const lastToEnd = slices => slices.reduce((a, b) => markEnd(b) >= markEnd(a) ? b : a);

const failedMarks = once(() => [...column('failures.task')].map(slicesOf)
  .filter(slices => slices.length > 0).map(lastToEnd).sort((a, b) => a - b));

const pathPen = { stroke: colours.alarm, width: 1.1 };
const arrowPen = { stroke: colours.ink, width: 1.1 };
const nestingPen = { ...arrowPen, dash: [3, 2] };

function paintArrow(painter, { tail, head, isNesting }) {
  const bend = Math.min(Math.max(Math.abs(head.x - tail.x) / 2, 14), 60);
  const curve = `M${tail.x} ${tail.y}C${tail.x + bend} ${tail.y} ${head.x - bend - 6} ${head.y} ` +
    `${head.x - 6} ${head.y}`;
  painter.path(curve, isNesting ? nestingPen : arrowPen);
  painter.path(`M${head.x} ${head.y}l-7 -3.5v7z`, { fill: colours.ink });
}

class Overlay {
  constructor(painter, rows, area, view) {
    this.painter = painter;
    this.area = area;
    this.view = view;
    this.boxOf = mark => markBox(mark, rows.rowOf.get(trackOf(mark)), area, view);
  }

  /** From the end of one task, or from where it submitted the other, to the other's start. */
  #link(from, to) {
    const [before, after] = [slicesOf(from), slicesOf(to)];
    if (before.length === 0 || after.length === 0) return null;
    const isNesting = column('tasks.parent')[to] === from;
    const submitted = column('tasks.submitted')[to];
    const left = isNesting ?
      before.find(mark => markEnd(mark) >= submitted) ?? before[0] : lastToEnd(before);
    const time = isNesting ? submitted : markEnd(left);
    const entered = this.boxOf(after[0]);
    return {
      tail: { x: this.view.x(time, this.area), y: middleOf(this.boxOf(left)) },
      head: { x: entered.x, y: middleOf(entered) },
      isNesting,
    };
  }

  failures() {
    const gap = 6 * this.view.span / this.area.width;
    let last = -Infinity;
    for (const mark of failedMarks()) {
      const end = markEnd(mark);
      if (end < this.view.from || end > this.view.to || (end > last && end < last + gap)) continue;
      const box = this.boxOf(mark);
      paintCross(this.painter, box.x + box.width - Math.min(box.width / 2, 7), middleOf(box));
      last = end;
    }
  }

  criticalPath() {
    const track = tracks.find(({ kind }) => kind === 'critical');
    if (!track) return;
    const [begin, end] = marksBetween(track, this.view.from, this.view.to);
    if (end - begin > this.area.width / leastPixelsPerLink) return;
    const tasks = [...new Set(
      marks.item.subarray(Math.max(begin - 1, track.begin), Math.min(end + 1, track.end)))];
    const links = tasks.slice(1).map((task, i) => this.#link(tasks[i], task)).filter(Boolean)
      .map(({ tail, head }) => `M${tail.x} ${tail.y}L${head.x} ${head.y}`);
    this.painter.path(links.join(''), pathPen);
  }

  relatives(task, { predecessors, successors, parent, children }) {
    const links = [
      ...[...predecessors.slice(-mostArrows), ...parent].map(other => this.#link(other, task)),
      ...[...successors.slice(0, mostArrows), ...children.slice(0, mostArrows)]
        .map(other => this.#link(task, other)),
    ];
    for (const link of links) if (link) paintArrow(this.painter, link);
    const outlines = slicesOf(task).slice(0, mostOutlines).map(this.boxOf)
      .map(({ x, y, width, height }) => `M${x} ${y}h${width}v${height}H${x}z`);
    this.painter.path(outlines.join(''), { stroke: colours.ink, width: 1.5 });
  }
}

/** The legend's entries for what is drawn now. */
export function overlayLegend({ showsPath, relatives: near }) {
  const line = (label, pen) =>
    ({ label, paint: (painter, x, y) => painter.path(`M${x - 6} ${y}h13`, pen) });
  return [
    column('failures.task').length > 0 && { label: 'failed', paint: paintCross },
    showsPath && line('critical path', pathPen),
    near?.predecessors.length + near?.successors.length > 0 && line('dependency', arrowPen),
    near?.parent.length + near?.children.length > 0 && line('parent to child', nestingPen),
  ].filter(Boolean);
}

export function paintOverlay(painter, rows, area, view, focus) {
  const overlay = new Overlay(painter, rows, area, view);
  if (focus.showsPath) overlay.criticalPath();
  if (focus.task >= 0) overlay.relatives(focus.task, focus.relatives);
  overlay.failures();
}
