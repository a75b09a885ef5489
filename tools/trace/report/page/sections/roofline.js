// Each kernel's rate against its flops for each byte, under its device's limits.
import {
  axisHeight, logAxis, paintHeading, paintXAxis, paintYAxis, simulated,
} from '../draw/axes.js';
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

const noteLook = { size: 11, fill: colours.quiet };

/** Returns the places of its labels. */
function paintRoof(painter, roof, kernels, across, up, place) {
  const foot = Math.max(across.low, up.low * 1e9 / roof.bytes);
  const start = place(foot, foot * roof.bytes);
  const ridgeOf = single => place(peakOf(roof, single) / roof.bytes, peakOf(roof, single));
  const precisions = [...new Set(kernels.map(kernel => kernel.single))].sort();

  const ridge = ridgeOf(precisions[0]);
  const angle = Math.atan2(ridge.y - start.y, ridge.x - start.x);
  painter.text(formatAmount(roof.bytes, 'B/s'), (start.x + ridge.x) / 2 + 11 * Math.sin(angle),
    (start.y + ridge.y) / 2 - 11 * Math.cos(angle),
    { ...noteLook, align: 'middle', angle: angle * 180 / Math.PI });

  return precisions.map(single => {
    const corner = ridgeOf(single);
    const end = place(across.high, peakOf(roof, single));
    painter.path(`M${start.x} ${start.y}L${corner.x} ${corner.y}H${end.x}`,
      { stroke: colours.ink, width: 1.25, dash: single ? [5, 3] : undefined });
    const label = `${formatAmount(peakOf(roof, single), 'flop/s')} ${single ? 'single' : 'double'}`;
    const width = textWidth(label, noteLook);
    const isBelow = precisions.length > 1 && !single;
    const spot = { x: end.x - width, y: end.y + (isBelow ? 10 : -11), width };
    painter.text(label, spot.x, spot.y, noteLook);
    return spot;
  });
}

/** Each label takes the first free place around its point, and goes without if there is none. */
function paintPoints(painter, points, plot, roofLabels) {
  const taken = [...roofLabels, ...points.map(({ x, y }) => ({ x: x - 4, y, width: 8 }))];
  const collide = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && Math.abs(a.y - b.y) < 11;
  const isFree = spot => spot.x > plot.x && spot.x + spot.width < plot.x + plot.width &&
    spot.y < plot.y + plot.height - 6 && !taken.some(other => collide(spot, other));
  for (const { x, y, kernel } of points) {
    const label = fitText(kernel.name, 110, { size: 11 });
    const width = textWidth(label, { size: 11 });
    const spot = [11, 0, 23, 35, 47]
      .flatMap(down => [x + 7, x - 7 - width].map(left => ({ x: left, y: y + down, width })))
      .find(isFree);
    if (!spot) continue;
    taken.push(spot);
    painter.text(label, spot.x, spot.y, { size: 11 });
    if (spot.y > y + 12) {
      painter.path(`M${x} ${y}L${x + (spot.x > x ? 6 : -6)} ${spot.y}`, { stroke: colours.middle });
    }
  }
  for (const { x, y, kernel } of points.reverse()) {
    const shape = kernel.single ? `M${x} ${y - 6}l6 6l-6 6l-6 -6z` :
      `M${x - 4.5} ${y}a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0 -9 0`;
    painter.path(shape, { fill: styleColours[kernel.style], stroke: colours.paper });
  }
}

function paintGrid(painter, { x, y, width, height }, across, up) {
  const named = axis => axis.ticks.filter(tick => tick.label).map(tick => tick.at);
  const lines = [
    ...named(across).map(at => `M${Math.round(x + at * (width - 1)) + 0.5} ${y}v${height}`),
    ...named(up).map(at => `M${x} ${Math.round(y + (1 - at) * height) + 0.5}h${width}`),
  ];
  painter.path(lines.join(''), { stroke: colours.grid });
}

function rooflineLayout(device, kernels, across, up) {
  return width => {
    const plot = { x: 68, y: 26, width: width - 82, height: 220 };
    const place = (intensity, rate) => ({
      x: plot.x + plot.width * across.at(intensity),
      y: plot.y + plot.height * (1 - up.at(rate / 1e9)),
    });
    const paint = painter => {
      paintGrid(painter, plot, across, up);
      paintHeading(painter, device.id, device.name, plot.x, 12, plot.width);
      const roofLabels =
        hasRoof(device) ? paintRoof(painter, device.roof, kernels, across, up, place) : [];
      const points = kernels.map(kernel =>
        ({ kernel, ...place(kernel.flops / kernel.bytes, declaredRate(kernel, kernel.flops)) }));
      paintPoints(painter, points, plot, roofLabels);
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
    const peak = peakOf(roof, single);
    intensities.push(peak / roof.bytes / 2, 2 * peak / roof.bytes);
    rates.push(peak / 2, peak);
  }
  return [logAxis(intensities, 'arithmetic intensity (flop/byte)'),
    logAxis(rates.map(rate => rate / 1e9), simulated('rate (Gflop/s)'))];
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
