// Connects the timeline's figures and controls.
import { addNote, byId, element } from '../draw/dom.js';
import { addLiveFigure } from '../draw/figure.js';
import { formatInstant, formatTime } from '../draw/format.js';
import { isTaskStyle } from '../draw/palette.js';
import { markAt, marks, wholeTime } from '../model/tracks.js';
import { describeMark, taskTime } from './describe.js';
import { Focus } from './focus.js';
import { listenToGestures, listenToKeys, zoomStep } from './gestures.js';
import { showInspector } from './inspector.js';
import { timelineLayout } from './lanes.js';
import { markBox } from './overlay.js';
import { showOverview } from './overview.js';
import { layOutRows } from './rows.js';
import { hideTooltip, showTooltip } from './tooltip.js';
import { showUtilisation } from './utilisation.js';
import { plotArea, View } from './view.js';

const reachPixels = 3;

function showLanes(view, focus) {
  const rows = layOutRows();
  const figure = addLiveFigure(byId('lanes'), 'timeline', [
    'Where tasks are too short to draw, the height of a colour is its share of the time. ',
    element('span.hint', 'Scroll to zoom, drag to pan, click a task for its dependencies.'),
  ], timelineLayout(rows, view, focus));
  const outline = figure.canvas.parentNode.appendChild(element('div.hovered'));

  const hit = ({ x, y }) => {
    const area = plotArea(figure.width());
    const row = rows.rowAt(y);
    if (!row || x < area.x || x > area.x + area.width) return null;
    const mark = markAt(row.track, view.time(x, area), view.span * reachPixels / area.width);
    return mark < 0 ? null : { mark, box: markBox(mark, row, area, view), area };
  };
  const hover = place => {
    const target = place && hit(place);
    outline.hidden = !target;
    figure.canvas.style.cursor = target && isTaskStyle(marks.style[target.mark]) ? 'pointer' : '';
    if (!target) {
      hideTooltip();
      return;
    }
    const { mark, box, area } = target;
    const left = Math.max(box.x, area.x);
    const width = Math.max(Math.min(box.x + box.width, area.x + area.width) - left, 1);
    Object.assign(outline.style,
      { left: `${left}px`, top: `${box.y}px`, width: `${width}px`, height: `${box.height}px` });
    showTooltip(figure.canvas, place, describeMark(mark));
  };
  const click = place => {
    const mark = hit(place)?.mark;
    const isTask = isTaskStyle(marks.style[mark]);
    focus.choose(isTask ? marks.item[mark] : -1);
    if (!isTask) hover(place);  // a finger has no other way to ask
  };
  listenToGestures(figure, view, { hover, click });
  for (const source of [view, focus]) {
    source.addEventListener('change', () => {
      hover(null);
      figure.redraw();
    });
  }
  hover(null);
}

function connectControls(view, focus) {
  const search = /** @type {HTMLInputElement} */ (byId('search'));
  const follow = task => {
    const time = taskTime(task);
    focus.choose(task);
    if (time) view.reveal(time.start, time.end);
  };
  const clear = () => {
    search.value = '';
    focus.isPathPinned = false;
    focus.search('');
  };
  const showRange = () => {
    byId('range').textContent = view.isWhole ? '' :
      `${formatTime(view.span)} from ${formatInstant(view.from, view.span / 100)}`;
  };

  byId('zoom-in').onclick = () => view.zoom(zoomStep);
  byId('zoom-out').onclick = () => view.zoom(1 / zoomStep);
  byId('zoom-all').onclick = () => view.showAll();
  byId('critical').onclick = () => focus.togglePath();
  search.oninput = () => focus.search(search.value);
  search.onkeydown = ({ key }) => {
    const { found, task } = focus;
    if (key === 'Enter' && found?.length) follow(found[(found.indexOf(task) + 1) % found.length]);
  };
  listenToKeys(view, { c: () => focus.togglePath(), '/': () => search.focus(), Escape: clear });
  view.addEventListener('change', showRange);
  focus.addEventListener('change', () => {
    byId('critical').setAttribute('aria-pressed', focus.isPathPinned);
    showInspector(focus, follow, clear);
  });
}

export function showTimeline() {
  if (marks.start.length === 0) {
    byId('timeline').replaceChildren(byId('timeline').firstElementChild);
    addNote(byId('timeline'), 'Nothing ran.');
    byId('utilisation').remove();
    return;
  }
  const [first, last] = wholeTime();
  const view = new View(first, last);
  const focus = new Focus();
  showOverview(view);
  showLanes(view, focus);
  showUtilisation(view, focus);
  connectControls(view, focus);
}
