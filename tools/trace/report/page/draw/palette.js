// The colours. The hues are from the schemes of Paul Tol and of Okabe and Ito, which stay apart
// under the common kinds of colour blindness.
import { digest } from '../model/blocks.js';

export const colours = {
  ink: '#1c2330',
  quiet: '#5b6573',
  middle: '#9aa2ad',
  rule: '#c3c9d1',
  pale: '#d5d9df',
  grid: '#e6e9ed',
  wash: '#f3f5f7',
  paper: '#ffffff',
  alarm: '#b3261e',
};

export const hues = ['#4477aa', '#eea236', '#44aa99', '#cc6677', '#88ccee', '#882255', '#999933',
  '#332288'];

// In the order of Style in legend.hpp.
const fixedStyles = [
  ['copy', 'to device', '#55606e'],
  ['copy', 'to host', '#a89583'],
  ['copy', 'device to device', '#20262e'],
  ['compilation', 'compilation', '#ddcc77'],
  ['eviction', 'eviction', '#9970ab'],
  ['wait', 'wait', colours.pale],
  ['phase', 'phase', '#c9d8ea'],
  ['task', 'other tasks', colours.middle],
];

/** Added to a style, it gives the pale form of that style. */
export const faded = fixedStyles.length + hues.length;

export const styleKind = style => fixedStyles[style]?.[0] ?? 'task';
export const isTaskStyle = style => style >= fixedStyles.length - 1;

export const channels = colour => [1, 3, 5].map(at => parseInt(colour.slice(at, at + 2), 16));

function paler(colour) {
  const mixed = channels(colour).map(channel => Math.round(255 - 0.27 * (255 - channel)));
  return `#${mixed.map(channel => channel.toString(16)).join('')}`;
}

// Waits and phases are pale already.
const fades = style => styleKind(style) !== 'wait' && styleKind(style) !== 'phase';

const fullColours = [...fixedStyles.map(([, , colour]) => colour), ...hues];
export const styleColours = [...fullColours,
  ...fullColours.map((colour, style) => fades(style) ? paler(colour) : colour)];

export function textColourOn(colour) {
  const [red, green, blue] = channels(colour);
  return 0.3 * red + 0.59 * green + 0.11 * blue > 130 ? colours.ink : colours.paper;
}

/** The colour for text on each style. */
export const labelColours = styleColours.map(
  (colour, style) => style >= faded ? colours.quiet : textColourOn(colour));

// Dark and light in turn, and unlike the tasks' hues, since they mean something else.
const acceleratorColours = ['#3b3a6d', '#908dcb', '#1f6b62', '#9ad0c3', '#7a4f24', '#dcb887'];

export function deviceColour(device) {
  if (device === digest.cpu) return colours.rule;
  return acceleratorColours[(device - Number(device > digest.cpu)) % acceleratorColours.length];
}

/** The styles in the order of a legend: named tasks, the other tasks, and the rest. */
export function styleLegend(isShown) {
  const labels = [...fixedStyles.map(([, label]) => label), ...digest.legend];
  const entries = labels.map((label, style) => ({ label, style, colour: styleColours[style] }));
  const other = fixedStyles.length - 1;
  return [...entries.slice(other + 1), entries[other], ...entries.slice(0, other)]
    .filter(entry => isShown(entry.style));
}

/** What Painter.stack takes, from the layers of model/coverage.js. */
export function styleLayers(layers, shift = 0) {
  return layers.flatMap((values, style) => ({ values, colour: styleColours[style + shift] }));
}
