// Paints what is static, saved or printed. The result needs no style sheet.
import { colours } from './palette.js';
import { columnScales } from './stack.js';
import { fontFamily, fontSize } from './text.js';

const short = number => Math.round(number * 100) / 100;
let clipCount = 0;

function svgElement(tag, attributes) {
  const made = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined) continue;
    made.setAttribute(name, typeof value === 'number' ? short(value) : value);
  }
  return made;
}

/** @implements {Painter} */
export class SvgPainter {
  /** @type {SVGElement} */
  #parent;

  constructor(width, height) {
    this.svg = this.#parent = svgElement('svg', {
      width, height, viewBox: `0 0 ${width} ${height}`, 'font-family': fontFamily(),
      'font-size': fontSize, 'stroke-linejoin': 'round',
    });
  }

  #add(tag, attributes) {
    return this.#parent.appendChild(svgElement(tag, attributes));
  }

  rect({ x, y, width, height }, fill) {
    if (width > 0) this.#add('rect', { x, y, width, height, fill });
  }

  /** @type {Painter['path']} */
  path(d, { stroke, fill = 'none', width, dash }) {
    this.#add('path', { d, stroke, fill, 'stroke-width': width, 'stroke-dasharray': dash });
  }

  /** @type {Painter['text']} */
  text(text, x, y, look = {}) {
    const { align, fill = colours.ink, size = fontSize, bold, angle } = look;
    if (!text) return;
    // Not every converter to PDF knows dominant-baseline.
    const node = this.#add('text', {
      x, y: y + 0.35 * size, fill, 'text-anchor': align,
      'font-size': size === fontSize ? undefined : size,
      'font-weight': bold ? 'bold' : undefined,
      transform: angle && `rotate(${short(angle)} ${short(x)} ${short(y)})`,
    });
    // XML has no way to write these.
    node.textContent = text.replace(/[\0-\x08\v\f\x0e-\x1f\ufffe\uffff]/g, '\ufffd');
  }

  // Each layer is filled down to the bottom, behind the lower ones, so that no seams show.
  stack({ x, y, width, height }, layers, least = 0) {
    if (layers.length === 0) return;
    const scales = columnScales(layers, height, least);
    const tops = new Float64Array(scales.length);
    const outlines = layers.map(({ values }) => {
      let d = `M${short(x)} ${short(y + height)}`;
      let last = 0;
      tops.forEach((_, at) => {
        tops[at] += values[at] * scales[at];
        const top = values[at] > 0 ? Math.round(tops[at] * 10) / 10 : 0;
        if (top !== last) d += `H${short(x + at * width / tops.length)}V${short(y + height - top)}`;
        last = top;
      });
      return `${d}H${short(x + width)}V${short(y + height)}Z`;
    });
    for (let i = layers.length; i-- > 0;) this.path(outlines[i], { fill: layers[i].colour });
  }

  clip({ x, y, width, height }, paint) {
    const id = `clip${clipCount++}`;
    const outer = this.#parent;
    this.#add('clipPath', { id }).append(svgElement('rect', { x, y, width, height }));
    this.#parent = this.#add('g', { 'clip-path': `url(#${id})` });
    paint();
    this.#parent = outer;
  }
}
