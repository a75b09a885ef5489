// Axes and legends.
import { digest } from '../model/blocks.js';
import { timeUnits, unitFor } from './format.js';
import { colours } from './palette.js';
import { fitText, textWidth } from './text.js';

/** @typedef {{at: number, label: string}} Tick `at` runs from 0 to 1 along the axis. */

export const axisHeight = 38;
const tickLength = 4;

/** 1, 2 or 5 times a power of ten, and no less than `least`. */
export function roundStep(least) {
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
export function timeTicks(from, to, width, quantity = 'time') {
  const unit = unitFor(to, timeUnits);
  const label = (time, step) =>
    (time / unit.size).toFixed(Math.max(Math.ceil(Math.log10(unit.size / step) - 1e-9), 0));
  const room = 44 + textWidth(label(to, Math.max((to - from) / 10, 1)));
  return { ticks: linearTicks(from, to, width / room, label), title: `${quantity} (${unit.name})` };
}

/** Along the bottom of the box. In a simulation the title says so, as a saved figure must. */
export function paintXAxis(painter, box, { ticks, title }) {
  const y = box.y + box.height + 0.5;
  const xs = ticks.map(tick => Math.round(box.x + tick.at * (box.width - 1)) + 0.5);
  painter.path(`M${box.x} ${y}h${box.width}${xs.map(x => `M${x} ${y}v${tickLength}`).join('')}`,
    { stroke: colours.quiet });
  ticks.forEach(({ label }, i) => {
    // One that the figure's edge would cut is left out.
    if (xs[i] + textWidth(label) / 2 > box.x + box.width + 14) return;
    painter.text(label, xs[i], y + 13, { align: 'middle' });
  });
  painter.text(digest.platform ? `${title}, simulated` : title, box.x + box.width / 2, y + 29,
    { align: 'middle' });
}

/** Along the left of the box. */
export function paintYAxis(painter, box, { ticks, title }) {
  const x = box.x - 0.5;
  const ys = ticks.map(tick => Math.round(box.y + box.height * (1 - tick.at)) + 0.5);
  painter.path(`M${x} ${box.y}v${box.height}${ys.map(y => `M${x} ${y}h-${tickLength}`).join('')}`,
    { stroke: colours.quiet });
  ticks.forEach(({ label }, i) => painter.text(label, x - 7, ys[i], { align: 'end' }));
  painter.text(title, 8, box.y + box.height / 2, { align: 'middle', upright: true });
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
