// Each device's utilisation, memory and power, and the ready tasks, on the timeline's axis.
import { axisHeight, layOutLegend, paintXAxis, timeTicks } from '../draw/axes.js';
import { byId, element, factList } from '../draw/dom.js';
import { addLiveFigure } from '../draw/figure.js';
import {
  formatAmount, formatBytes, formatInstant, formatNumber, formatShare,
} from '../draw/format.js';
import { colours, isTaskStyle, styleLayers, styleLegend } from '../draw/palette.js';
import { fitText } from '../draw/text.js';
import { column, digest } from '../model/blocks.js';
import { counterColumns, highestOf, utilisation } from '../model/coverage.js';
import { usedStyles } from '../model/tracks.js';
import { listenToGestures } from './gestures.js';
import { hideTooltip, showTooltip } from './tooltip.js';
import { plotArea } from './view.js';

const chartGap = 14;

// A chart has a label, the value at its top in words, and `measure`, which gives its layers over a
// grid and a function that puts one column in words.

function deviceChart({ id }, device) {
  const measure = grid => {
    const layers = styleLayers(utilisation([device], grid));
    const busy = at => layers.reduce((sum, { values }) => sum + values[at], 0);
    return { layers, read: at => formatShare(Math.round(1e3 * busy(at)), 1e3) };
  };
  return { label: [id, 'busy'], top: '100%', height: digest.devices.length > 3 ? 38 : 56, measure };
}

function counterChart({ name, label }, highest, format) {
  const measure = ({ from, to, columns }) => {
    const { mean, peak } =
      counterColumns(column(`${name}.time`), column(`${name}.value`), from, to, columns);
    const layers = [
      { colour: colours.middle, values: mean.map(value => value / highest) },
      { colour: colours.pale, values: peak.map((value, at) => (value - mean[at]) / highest) },
    ];
    return { layers, read: at => format(mean[at]) };
  };
  return { label, top: format(highest), height: 34, measure };
}

/** On one scale, and without those that never leave 0. */
function counterCharts(counters, format) {
  const peaks = counters.map(({ name }) => highestOf(column(`${name}.value`)));
  return counters.filter((_, i) => peaks[i] > 0)
    .map(counter => counterChart(counter, Math.max(...peaks), format));
}

function paintChart(painter, { label, top }, box, layers) {
  const small = { size: 10, align: 'end', fill: colours.quiet };
  painter.path(`M${box.x} ${box.y + 0.5}h${box.width}`, { stroke: colours.grid });
  painter.stack(box, layers);
  painter.path(`M${box.x - 4} ${box.y + 0.5}h3.5v${box.height}h-3.5h${box.width + 4}`,
    { stroke: colours.quiet });
  painter.text(top, box.x - 6, box.y, small);
  painter.text('0', box.x - 6, box.y + box.height - 1, small);
  const middle = box.y + box.height / 2;
  painter.text(fitText(label[0], box.x - 8, { bold: true }), 0, middle - 4, { bold: true });
  painter.text(label[1], 0, middle + 9, { size: 11, fill: colours.quiet });
}

export function showUtilisation(view, focus) {
  const charts = [
    ...digest.devices.map(deviceChart),
    ...counterCharts([{ name: 'ready', label: ['ready', 'tasks'] }], formatNumber),
    ...counterCharts(
      digest.devices.map(({ id }, i) => ({ name: `memory.${i}`, label: [id, 'memory'] })),
      formatBytes),
    ...counterCharts(
      digest.devices.map(({ id }, i) => ({ name: `milliwatts.${i}`, label: [id, 'power'] })),
      milliwatts => formatAmount(milliwatts / 1e3, 'W')),
  ];
  const entries = styleLegend(style => isTaskStyle(style) && usedStyles()[style]);
  const plotHeight = charts.reduce((sum, chart) => sum + chartGap + chart.height, -6);

  const layout = width => {
    const area = plotArea(width);
    const legend = layOutLegend(entries, area.width);
    const paint = painter => {
      const grid = { from: view.from, to: view.to, columns: area.width, styles: focus.styles };
      let y = 8;
      for (const chart of charts) {
        const { layers } = chart.measure(grid);
        paintChart(painter, chart, { ...area, y, height: chart.height }, layers);
        y += chart.height + chartGap;
      }
      paintXAxis(painter, { ...area, y: 0, height: plotHeight },
        timeTicks(view.from, view.to, area.width));
      legend.paint(painter, area.x, plotHeight + axisHeight);
    };
    return { height: plotHeight + axisHeight + legend.height, paint };
  };
  const figure = addLiveFigure(byId('utilisation'), 'utilisation',
    'The share of each device that is busy, by task name. Counters show their mean, and their ' +
    'peak in a paler grey.', layout);
  for (const source of [view, focus]) source.addEventListener('change', figure.redraw);

  const hover = place => {
    const area = plotArea(figure.width());
    if (!place || place.x < area.x || place.x > area.x + area.width || place.y > plotHeight) {
      hideTooltip();
      return;
    }
    const [from, to] = [-1, 1].map(side => view.time(place.x + side, area));
    const grid = { from, to, columns: 1, styles: focus.styles };
    showTooltip(figure.canvas, place, [
      element('h3', formatInstant(from, to - from)),
      factList(charts.map(chart => [chart.label.join(' '), chart.measure(grid).read(0)])),
    ]);
  };
  listenToGestures(figure, view, { hover, click: hover });
}
