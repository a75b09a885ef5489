// Paints the timeline.
import { axisHeight, layOutLegend, paintHeading, paintXAxis, timeTicks } from '../draw/axes.js';
import { colours, labelColours, styleColours, styleLayers, styleLegend } from '../draw/palette.js';
import { fitText } from '../draw/text.js';
import { highestOf, trackCoverage } from '../model/coverage.js';
import { usedStyles } from '../model/tracks.js';
import { markName } from './describe.js';
import { markBox, overlayLegend, paintOverlay } from './overlay.js';
import { plotArea } from './view.js';

const labelLook = { size: 11 };

function paintWideMark(painter, mark, box, style, area) {
  const left = Math.max(box.x, area.x);
  const room = Math.min(box.x + box.width, area.x + area.width) - left;
  // A gap parts it from the next, where that takes little from its width.
  painter.rect({ ...box, width: box.width - (box.width > 10 ? 0.75 : 0) }, styleColours[style]);
  if (box.height < 12 || room < 30) return;
  painter.text(fitText(markName(mark), room - 8, labelLook), left + 4, box.y + box.height / 2,
    { ...labelLook, fill: labelColours[style] });
}

// Instants cover no time, so their columns show how many there are.
function relativeToHighest(values) {
  const highest = highestOf(values);
  return values.map(value => value / highest);
}

function paintRow(painter, row, area, view, styles) {
  const box = { ...area, y: row.y, height: row.height };
  const { layers, wide } =
    trackCoverage(row.track, { from: view.from, to: view.to, columns: area.width, styles });
  const isInstants = row.track.kind === 'evictions';
  painter.stack(box, styleLayers(isInstants ? layers.map(relativeToHighest) : layers), 1);
  for (const mark of wide) {
    paintWideMark(painter, mark, markBox(mark, row, area, view), styles[mark], area);
  }
}

function paintRowLabels(painter, rows, area) {
  const look = { ...labelLook, align: 'end', fill: colours.quiet };
  let place = 0;
  rows.forEach((row, i) => {
    place = rows[i - 1]?.track.kind === row.track.kind ? place + 1 : 0;
    // Of thin rows only every second, fourth or eighth has room for one.
    const stride = 2 ** Math.max(Math.ceil(Math.log2((row.pitch < 8 ? 24 : 11) / row.pitch)), 0);
    if (place % stride > 0) return;
    const label = fitText(row.track.label, area.x - 8, look);
    painter.text(label, area.x - 6, row.y + row.height / 2, look);
  });
}

/** @returns {import('../draw/figure.js').Layout} */
export function timelineLayout(rows, view, focus) {
  const entries = styleLegend(style => usedStyles()[style]);
  return width => {
    const area = plotArea(width);
    const plot = { ...area, y: 0, height: rows.height };
    const legend = layOutLegend([...entries, ...overlayLegend(focus)], area.width);
    const paint = painter => {
      for (const row of rows.rowOf.values()) {
        painter.rect({ ...area, y: row.y, height: row.height }, colours.wash);
      }
      for (const { device, y, rows: own } of rows.groups) {
        if (device) paintHeading(painter, device.id, device.name, 0, y, width);
        paintRowLabels(painter, own, area);
      }
      painter.clip(plot, () => {
        for (const row of rows.rowOf.values()) paintRow(painter, row, area, view, focus.styles);
        paintOverlay(painter, rows, area, view, focus);
      });
      paintXAxis(painter, plot, timeTicks(view.from, view.to, area.width));
      legend.paint(painter, area.x, rows.height + axisHeight);
    };
    return { height: rows.height + axisHeight + legend.height, paint };
  };
}
