// Axes and legends.
import { digest } from '../model/blocks.js';
import { formatNumber, timeUnits, unitFor } from './format.js';
import { colours } from './palette.js';
import { fitText, textWidth } from './text.js';

/** @typedef {{at: number, label: string}} Tick `at` runs from 0 to 1 along the axis. */

export const axisHeight = 40;
const tickLength = ({ label }) => label ? 4 : 2;

/** A figure that is saved leaves the header behind, so it must say this itself. */
export const simulated = title => digest.platform ? `${title}, simulated` : title;

/** 1, 2 or 5 times a power of ten, and no less than `least`. */
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return [1, 2, 5, 10].find(digit => digit * power >= least) * power;
}

/** At most `count` + 1 of them, on whole numbers. @returns {Tick[]} */
export function linearTicks(from, to, count, label) {
  const step = roundStep(Math.max((to - from) / Math.max(count, 1), 1));
  const ticks = [];
  for (let value = Math.ceil(from / step) * step; value <= to; value += step) {
    ticks.push({ at: (value - from) / (to - from), label: label(value, step) });
  }
  return ticks;
}

export const percentTicks = count => linearTicks(0, 100, count, String);

/** The ticks of a stretch of time over this many pixels, and the title that goes with them. */
export function timeTicks(from, to, width) {
  const unit = unitFor(to, timeUnits);
  const label = (time, step) =>
    (time / unit.size).toFixed(Math.max(Math.ceil(Math.log10(unit.size / step) - 1e-9), 0));
  const room = 44 + textWidth(label(to, Math.max((to - from) / 10, 1)));
  const ticks = linearTicks(from, to, width / room, label);
  return { ticks, title: simulated(`time (${unit.name})`) };
}

/** A logarithmic axis with some room around the values. Its lesser ticks have no labels. */
export function logAxis(values, title) {
  const [low, high] = [Math.min(...values) / 2.5, Math.max(...values) * 2.5];
  const decades = Math.log10(high / low);
  const at = value => Math.log10(value / low) / decades;
  const ticks = [];
  for (let power = Math.floor(Math.log10(low)); 10 ** power <= high; power++) {
    for (let digit = 1; digit < (decades > 6 ? 2 : 10); digit++) {
      const value = Number(`${digit}e${power}`);
      const isNamed = digit === 1 ? power % Math.ceil(decades / 6) === 0 :
        decades < 2.2 && (digit === 2 || digit === 5);
      const label = Math.abs(power) > 5 ? value.toExponential() : formatNumber(value);
      if (value >= low && value <= high) ticks.push({ at: at(value), label: isNamed ? label : '' });
    }
  }
  return { low, high, at, ticks, title };
}

/** Along the bottom of the box. */
export function paintXAxis(painter, box, { ticks, title }) {
  const y = box.y + box.height + 0.5;
  const xs = ticks.map(tick => Math.round(box.x + tick.at * (box.width - 1)) + 0.5);
  const strokes = ticks.map((tick, i) => `M${xs[i]} ${y}v${tickLength(tick)}`);
  painter.path(`M${box.x} ${y}h${box.width}${strokes.join('')}`, { stroke: colours.quiet });
  ticks.forEach(({ label }, i) => {
    // One that the figure's edge would cut is left out.
    if (xs[i] + textWidth(label) / 2 > box.x + box.width + 14) return;
    painter.text(label, xs[i], y + 13, { align: 'middle' });
  });
  painter.text(title, box.x + box.width / 2, y + 29, { align: 'middle' });
}

/** Along the left of the box. */
export function paintYAxis(painter, box, { ticks, title }) {
  const x = box.x - 0.5;
  const ys = ticks.map(tick => Math.round(box.y + box.height * (1 - tick.at)) + 0.5);
  const strokes = ticks.map((tick, i) => `M${x} ${ys[i]}h-${tickLength(tick)}`);
  painter.path(`M${x} ${box.y}v${box.height + 1}${strokes.join('')}`, { stroke: colours.quiet });
  ticks.forEach(({ label }, i) => painter.text(label, x - 7, ys[i], { align: 'end' }));
  painter.text(title, 8, box.y + box.height / 2, { align: 'middle', angle: -90 });
}

/** A heading, and a quieter remark after it. */
export function paintHeading(painter, heading, remark, x, y, room) {
  const fitted = fitText(heading, room, { bold: true });
  const used = textWidth(fitted, { bold: true }) + 8;
  painter.text(fitted, x, y, { bold: true });
  painter.text(fitText(remark, room - used), x + used, y, { fill: colours.quiet });
}

/**
 * Entries in as many lines as they need. One may paint its own symbol.
 * @param {{label: string, colour?: string, paint?: (p: Painter, x: number, y: number) => void}[]}
 *     entries
 */
export function layOutLegend(entries, width) {
  const lineHeight = 18;
  let x = 0;
  let y = 0;
  const placed = entries.map(entry => {
    const label = fitText(entry.label, Math.min(width - 16, 220));
    const room = 15 + textWidth(label);
    if (x > 0 && x + room > width) [x, y] = [0, y + lineHeight];
    const place = { ...entry, label, x, y: y + lineHeight / 2 };
    x += Math.ceil(room) + 16;
    return place;
  });
  const paint = (painter, left, top) => {
    for (const entry of placed) {
      const [at, middle] = [left + entry.x, top + entry.y];
      if (entry.paint) entry.paint(painter, at + 5, middle);
      else painter.rect({ x: at, y: middle - 5, width: 10, height: 10 }, entry.colour);
      painter.text(entry.label, at + 15, middle);
    }
  };
  return { height: entries.length > 0 ? y + lineHeight + 4 : 0, paint };
}
