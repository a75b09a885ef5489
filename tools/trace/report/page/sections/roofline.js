// Each kernel's rate against its flops for each byte, under its device's limits.
import { axisHeight, paintHeading, paintXAxis, paintYAxis } from '../draw/axes.js';
import { addNote, byId, element } from '../draw/dom.js';
import { addFigure } from '../draw/figure.js';
import { formatAmount, formatCount } from '../draw/format.js';
import { colours, styleColours } from '../draw/palette.js';
import { fitText, textWidth } from '../draw/text.js';
import { digest } from '../model/blocks.js';

/** Declared flops or bytes, each second that the whole device would take over them. */
export function declaredRate(kernel, amount) {
  return 1e9 * amount * digest.devices[kernel.device].lanes / kernel.declaredBusy;
}

const peakOf = (roof, single) => single ? roof.singleFlops : roof.flops;
/** @param {Device} device */
const hasRoof = ({ roof }) => roof?.flops > 0 && roof.singleFlops > 0 && roof.bytes > 0;

/** The most flops a second that the kernel's device allows it, or NaN if that is unknown. */
export function roofOver({ device, single, flops, bytes }) {
  if (!hasRoof(digest.devices[device])) return NaN;
  const { roof } = digest.devices[device];
  return Math.min(peakOf(roof, single), roof.bytes * flops / bytes);
}

/** A logarithmic scale over whole decades, with some room around the values. */
function decades(values, title) {
  const low = Math.floor(Math.log10(Math.min(...values) / 1.5));
  const high = Math.ceil(Math.log10(Math.max(...values) * 1.5));
  const at = value => (Math.log10(value) - low) / (high - low);
  const ticks = [];
  for (let power = low; power <= high; power += Math.ceil((high - low) / 7)) {
    const label = Math.abs(power) > 4 ? `1e${power}` : String(Number(`1e${power}`));
    ticks.push({ at: at(10 ** power), label });
  }
  return { low: 10 ** low, high: 10 ** high, at, ticks, title };
}

function paintRoof(painter, roof, kernels, across, place) {
  const look = { size: 11, fill: colours.quiet, align: 'end' };
  const precisions = [...new Set(kernels.map(kernel => kernel.single))];
  for (const single of precisions) {
    const peak = peakOf(roof, single);
    const corners = [[across.low, across.low * roof.bytes], [peak / roof.bytes, peak],
      [across.high, peak]].map(([intensity, rate]) => place(intensity, rate));
    painter.path(`M${corners.map(({ x, y }) => `${x} ${y}`).join('L')}`,
      { stroke: colours.ink, width: 1.25, dash: single ? [5, 3] : undefined });
    const label = `${formatAmount(peak, 'flop/s')} ${single ? 'single' : 'double'}`;
    const isBelow = precisions.length > 1 && !single;
    painter.text(label, corners[2].x - 2, corners[2].y + (isBelow ? 9 : -9), look);
  }
}

/** Each label takes the first free place around its point, and goes without if there is none. */
function paintPoints(painter, points, plot) {
  const taken = points.map(({ x, y }) => ({ x: x - 4, y, width: 8 }));
  const isFree = ({ x, y, width }) => x > plot.x && x + width < plot.x + plot.width &&
    y < plot.y + plot.height - 6 && !taken.some(
    other => x < other.x + other.width && other.x < x + width && Math.abs(y - other.y) < 11);
  for (const { x, y, kernel } of points) {
    const label = fitText(kernel.name, 110, { size: 11 });
    const width = textWidth(label, { size: 11 });
    const spot = [12, 0, 24, 36, 48]
      .flatMap(down => [x + 8, x - 8 - width].map(left => ({ x: left, y: y + down, width })))
      .find(isFree);
    if (!spot) continue;
    taken.push(spot);
    painter.text(label, spot.x, spot.y, { size: 11 });
    if (spot.y > y + 12) {
      painter.path(`M${x} ${y}L${x + (spot.x > x ? 6 : -6)} ${spot.y}`, { stroke: colours.rule });
    }
  }
  for (const { x, y, kernel } of points.reverse()) {
    const shape = kernel.single ? `M${x} ${y - 6}l6 6l-6 6l-6 -6z` :
      `M${x - 4.5} ${y}a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0 -9 0`;
    painter.path(shape, { fill: styleColours[kernel.style], stroke: colours.paper });
  }
}

function rooflineLayout(device, kernels, across, up) {
  return width => {
    const plot = { x: 60, y: 26, width: width - 76, height: 220 };
    const place = (intensity, rate) => ({
      x: plot.x + plot.width * across.at(intensity),
      y: plot.y + plot.height * (1 - up.at(rate / 1e9)),
    });
    const paint = painter => {
      const grid = [
        ...across.ticks.map(({ at }) => `M${plot.x + at * plot.width} ${plot.y}v${plot.height}`),
        ...up.ticks.map(({ at }) => `M${plot.x} ${plot.y + (1 - at) * plot.height}h${plot.width}`),
      ];
      painter.path(grid.join(''), { stroke: colours.grid });
      const bandwidth = hasRoof(device) ? `, ${formatAmount(device.roof.bytes, 'B/s')}` : '';
      paintHeading(painter, device.id, device.name + bandwidth, plot.x, 12, plot.width);
      if (hasRoof(device)) {
        painter.clip(plot, () => paintRoof(painter, device.roof, kernels, across, place));
      }
      paintPoints(painter, kernels.map(kernel => ({
        kernel, ...place(kernel.flops / kernel.bytes, declaredRate(kernel, kernel.flops)),
      })), plot);
      paintXAxis(painter, plot, across);
      paintYAxis(painter, plot, up);
    };
    return { height: plot.y + plot.height + axisHeight, paint };
  };
}

/** One pair for all the devices, so that they can be compared. It holds every ridge. */
function rooflineScales(kernels) {
  const intensities = kernels.map(kernel => kernel.flops / kernel.bytes);
  const rates = kernels.map(kernel => declaredRate(kernel, kernel.flops));
  for (const { device, single } of kernels.filter(kernel => roofOver(kernel) > 0)) {
    const { roof } = digest.devices[device];
    intensities.push(peakOf(roof, single) / roof.bytes);
    rates.push(1.5 * peakOf(roof, single));
  }
  return [decades(intensities, 'arithmetic intensity (flop/byte)'),
    decades(rates.map(rate => rate / 1e9), 'rate (Gflop/s)')];
}

export function showRooflines() {
  const section = byId('roofline');
  const { count, rows } = digest.declared;
  const kernels = rows.filter(row => row.flops > 0 && row.bytes > 0 && row.declaredBusy > 0);
  if (kernels.length === 0) {
    addNote(section, 'No task that took any time declares both its flops and its bytes.');
    return;
  }
  const [across, up] = rooflineScales(kernels);
  const panels = section.appendChild(element('div.panels'));
  digest.devices.forEach((device, i) => {
    const own = kernels.filter(kernel => kernel.device === i);
    const caption = [
      !hasRoof(device) && 'The trace does not give this device’s limits, so there is no roof. ',
      own.some(kernel => kernel.single) && 'Diamonds are in single precision.',
    ];
    if (own.length === 0) return;
    addFigure(panels, `roofline of ${device.id}`, caption, rooflineLayout(device, own, across, up));
  });
  if (count > kernels.length) {
    addNote(section, `Left out: ${formatCount(count - kernels.length)} that lack flops, bytes or ` +
      'time, or are among the least busy.');
  }
}
