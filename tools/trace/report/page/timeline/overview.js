// A strip of the whole run, with a frame around what the timeline shows.
import { byId } from '../draw/dom.js';
import { liveCanvas } from '../draw/figure.js';
import { colours, faded, styleLayers } from '../draw/palette.js';
import { digest } from '../model/blocks.js';
import { utilisation } from '../model/coverage.js';
import { marks } from '../model/tracks.js';
import { pointerPlace } from './gestures.js';
import { plotArea } from './view.js';

const stripHeight = 26;

export function showOverview(view) {
  const length = view.last - view.first;
  let columns = 0;
  let layers;

  const { canvas, redraw, width } = liveCanvas(figureWidth => {
    const box = { ...plotArea(figureWidth), y: 1, height: stripHeight };
    if (columns !== box.width) {
      columns = box.width;
      layers = utilisation([...digest.devices.keys()],
        { from: view.first, to: view.last, columns, styles: marks.style });
    }
    const shown = Math.max(columns * view.span / length, 2);
    const frame = { ...box, x: box.x + columns * (view.from - view.first) / length, width: shown };
    const paint = painter => {
      painter.text('whole run', box.x - 6, box.y + box.height / 2,
        { align: 'end', size: 11, fill: colours.quiet });
      painter.rect(box, colours.wash);
      painter.stack(box, styleLayers(layers, faded));
      painter.clip(frame, () => painter.stack(box, styleLayers(layers)));
      painter.path(`M${frame.x} 0.5h${shown}v${stripHeight + 1}h-${shown}z`,
        { stroke: view.isWhole ? colours.rule : colours.ink });
    };
    return { height: stripHeight + 12, paint };
  });
  canvas.ariaHidden = 'true';
  byId('overview').append(canvas);
  view.addEventListener('change', redraw);

  // Dragging moves the frame; while that is the whole run, it draws a new one.
  let drag = null;
  const timeAt = event => {
    const area = plotArea(width());
    return view.first + length * (pointerPlace(event, canvas).x - area.x) / area.width;
  };
  canvas.addEventListener('pointerdown', down => {
    const first = timeAt(down);
    const along = first >= view.from && first <= view.to ? (first - view.from) / view.span : 0.5;
    const drawFrame = time => {
      const span = Math.abs(time - first);
      if (span > length / 300) view.show(Math.min(time, first), 0, span);
    };
    drag = view.isWhole ? drawFrame : time => view.show(time, along, view.span);
    canvas.setPointerCapture(down.pointerId);
    drag(first);
  });
  canvas.addEventListener('pointermove', event => drag?.(timeAt(event)));
  canvas.addEventListener('lostpointercapture', () => drag = null);
}
