// Figures as text.

const threeDigits = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });
const exactly = new Intl.NumberFormat('en', { maximumFractionDigits: 9 });

export const timeUnits = ['ns', 'µs', 'ms', 's'];
const prefixes = ['', 'k', 'M', 'G', 'T', 'P'];

/** Of units that are each a thousand of the one before, the one that suits the value. */
export function unitFor(value, units) {
  const thousands = Math.floor(Math.log10(Math.max(Math.abs(value), 1)) / 3);
  const place = Math.min(thousands, units.length - 1);
  return { name: units[place], size: 1000 ** place };
}

function withUnit(value, units) {
  const rounded = Number(value.toPrecision(3));
  const unit = unitFor(rounded, units);
  return `${threeDigits.format(rounded / unit.size)} ${unit.name}`;
}

export const formatNumber = value => threeDigits.format(value);
export const formatCount = value => exactly.format(value);
export const formatTime = time => withUnit(time, timeUnits);
export const formatAmount = (value, unit) => withUnit(value, prefixes.map(prefix => prefix + unit));
export const counted = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

export function formatBytes(bytes) {
  const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];
  const place = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  return `${threeDigits.format(bytes / 1024 ** place)} ${units[place]}`;
}

/** With the digits that tell apart times this far from each other. */
export function formatInstant(time, resolution = 1) {
  const step = 10 ** Math.max(Math.floor(Math.log10(resolution)), 0);
  const unit = unitFor(time, timeUnits);
  return `${exactly.format(Math.round(time / step) * step / unit.size)} ${unit.name}`;
}

/** Rounding never makes "none" of some, or "all" of most. */
export function formatShare(part, whole) {
  if (!(whole > 0)) return '–';
  const percent = 100 * part / whole;
  if (percent > 0 && percent < 0.1) return '<0.1%';
  if (percent > 99.9 && percent < 100) return '>99.9%';
  const isNearAnEnd = percent < 10 || (percent > 99 && percent < 100);
  return `${Number(percent.toFixed(isNearAnEnd ? 1 : 0))}%`;
}
