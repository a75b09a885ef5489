// The two bar charts: idle time by cause, and the lower bounds.
import {
  axisHeight, layOutLegend, paintXAxis, percentTicks, simulated, timeTicks,
} from '../draw/axes.js';
import { byId } from '../draw/dom.js';
import { addFigure } from '../draw/figure.js';
import { formatShare, formatTime } from '../draw/format.js';
import { colours, hues, textColourOn } from '../draw/palette.js';
import { fitText, textWidth } from '../draw/text.js';
import { digest } from '../model/blocks.js';
import { boundName, makespan } from './header.js';

const barPitch = 24;
const barHeight = 18;

function paintBar(painter, segments, box) {
  let x = box.x;
  for (const { share, colour, label } of segments) {
    const width = share * box.width;
    const middle = box.y + barHeight / 2;
    painter.rect({ ...box, x, width }, colour);
    if (textWidth(label, { size: 11 }) + 6 <= width) {
      painter.text(label, x + width / 2, middle,
        { size: 11, align: 'middle', fill: textColourOn(colour) });
    } else if (segments.length === 1) {
      painter.text(label, x + width + 5, middle, { size: 11 });
    }
    x += width;
  }
}

/**
 * @param {{label: string, segments: {share: number, colour: string, label: string}[]}[]} bars
 * @returns {import('../draw/figure.js').Layout}
 */
function barLayout(bars, axisFor, entries) {
  return width => {
    const longest = Math.max(...bars.map(bar => textWidth(bar.label)));
    const x = Math.ceil(Math.min(longest, 0.4 * width)) + 10;
    const plot = { x, y: 0, width: width - x - 14, height: bars.length * barPitch + 2 };
    const legend = layOutLegend(entries, plot.width);
    const paint = painter => {
      bars.forEach(({ label, segments }, i) => {
        const y = i * barPitch + 2;
        painter.text(fitText(label, x - 9), x - 8, y + barHeight / 2, { align: 'end' });
        paintBar(painter, segments, { ...plot, y, height: barHeight });
      });
      paintXAxis(painter, plot, axisFor(plot.width));
      legend.paint(painter, x, plot.height + axisHeight);
    };
    return { height: plot.height + axisHeight + legend.height, paint };
  };
}

export function showIdleTime() {
  if (makespan() <= 0) {
    byId('idle').remove();
    return;
  }
  const entries = [{ label: 'busy', colour: colours.pale },
    ...digest.causes.map((label, cause) => ({
      label: label.replace('_', ' '), colour: hues[cause] }))];
  const bars = digest.devices.map(({ id, lanes, busy, idle }) => ({
    label: id,
    segments: [busy, ...idle].slice(0, entries.length).map((time, i) => {
      const share = time / (Math.max(lanes, 1) * makespan());
      return { share, colour: entries[i].colour, label: formatShare(share, 1) };
    }),
  }));
  const title = simulated('share of the makespan (%)');
  const axis = width => ({ ticks: percentTicks(width / 60), title });
  addFigure(byId('idle'), 'idle', 'What each device was waiting for when it was not busy.',
    barLayout(bars, axis, entries));
}

export function showBounds() {
  const longest = Math.max(makespan(), ...digest.bounds.map(bound => bound.time));
  if (longest <= 0 || digest.bounds.length === 0) {
    byId('bounds').remove();
    return;
  }
  const bar = (label, time, colour) =>
    ({ label, segments: [{ share: time / longest, colour, label: formatTime(time) }] });
  const bars = [bar('makespan', makespan(), colours.quiet),
    ...digest.bounds.filter(bound => bound.time > 0)
      .map(bound => bar(boundName(bound), bound.time, colours.pale))];
  addFigure(byId('bounds'), 'bounds', 'The run could not be shorter than any of these.',
    barLayout(bars, width => timeTicks(0, longest, width), []));
}
