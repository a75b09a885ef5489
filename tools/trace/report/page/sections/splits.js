// Each device's share of each launch of a kernel.
import {
  axisHeight, layOutLegend, linearTicks, paintHeading, paintXAxis, paintYAxis, percentTicks,
} from '../draw/axes.js';
import { addNote, byId, element } from '../draw/dom.js';
import { addFigure } from '../draw/figure.js';
import { formatCount, formatShare } from '../draw/format.js';
import { colours, deviceColour } from '../draw/palette.js';
import { column, digest } from '../model/blocks.js';

/** A layer for each device. Where there are more launches than columns, each has their mean. */
function shareLayers(millionths, launches, columns) {
  const devices = digest.devices.length;
  const layers = digest.devices.map(
    (_, device) => ({ colour: deviceColour(device), values: new Float32Array(columns) }));
  for (let at = 0; at < columns; at++) {
    const [begin, end] = [at, at + 1].map(edge => Math.floor(edge * launches / columns));
    for (let i = begin * devices; i < end * devices; i++) {
      layers[i % devices].values[at] += millionths[i] / 1e6 / (end - begin);
    }
  }
  return layers;
}

function splitLayout(name, millionths) {
  const launches = millionths.length / digest.devices.length;
  const last = millionths.slice(-digest.devices.length);
  const entries = digest.devices.map(({ id }, device) =>
    ({ label: `${id} ${formatShare(last[device], 1e6)}`, colour: deviceColour(device) }));
  return width => {
    const plot = { x: 48, y: 26, width: width - 62, height: 150 };
    const legend = layOutLegend(entries, plot.width);
    const paint = painter => {
      const pitch = plot.width / launches;
      paintHeading(painter, name, digest.platform && 'simulated', plot.x, 12, plot.width);
      painter.stack(plot, shareLayers(millionths, launches, Math.min(launches, plot.width)));
      for (let i = 1; pitch >= 6 && i < launches; i++) {
        painter.rect({ ...plot, x: plot.x + i * pitch - 0.5, width: 1 }, colours.paper);
      }
      const ticks = linearTicks(0.5, launches + 0.5, plot.width / 56, formatCount);
      paintXAxis(painter, plot, { ticks, title: 'launch' });
      paintYAxis(painter, plot, { ticks: percentTicks(5), title: 'share of the work (%)' });
      legend.paint(painter, plot.x, plot.y + plot.height + axisHeight);
    };
    return { height: plot.y + plot.height + axisHeight + legend.height, paint };
  };
}

export function showSplits() {
  const section = byId('splits');
  const { count, rows } = digest.splits;
  if (digest.devices.length < 2) {
    section.remove();
    return;
  }
  const panels = section.appendChild(element('div.panels'));
  rows.forEach((name, i) => addFigure(panels, `split of ${name}`,
    'The legend has the shares of the last launch.', splitLayout(name, column(`splits.${i}`))));
  if (count === 0) addNote(section, 'No launch was shared between devices.');
  if (count > rows.length) {
    addNote(section, `These are the busiest of ${formatCount(count)} kernels that were shared.`);
  }
}
