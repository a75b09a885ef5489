// Paints what must be redrawn at every movement of the pointer.
import { channels, colours } from './palette.js';
import { columnScales } from './stack.js';
import { font } from './text.js';

/**
 * A pixel for each column, since a rectangle for each would be a hundred times slower. A pixel that
 * layers share gets their mean.
 */
function rasterise(layers, height, least) {
  const scales = columnScales(layers, height, least);
  const width = scales.length;
  const image = new ImageData(width, height);
  const words = new Uint32Array(image.data.buffer);
  const tints = layers.map(layer => channels(layer.colour));
  const solids = new Uint32Array(Uint8Array.from(tints.flatMap(tint => [...tint, 255])).buffer);
  const columns = layers.map(layer => layer.values);

  for (let x = 0; x < width; x++) {
    if (scales[x] === 0) continue;
    let pixel = (height - 1) * width + x;
    let red = 0, green = 0, blue = 0, filled = 0;
    for (let layer = 0; layer < columns.length; layer++) {
      let left = columns[layer][x] * scales[x];
      while (left > 0 && pixel >= 0) {
        if (filled === 0 && left >= 1) {
          words[pixel] = solids[layer];
          pixel -= width;
          left -= 1;
          continue;
        }
        const part = Math.min(left, 1 - filled);
        red += part * tints[layer][0];
        green += part * tints[layer][1];
        blue += part * tints[layer][2];
        filled += part;
        left -= part;
        const unit = 1 / filled;
        words[pixel] = red * unit + 0.5 | (green * unit + 0.5) << 8 | (blue * unit + 0.5) << 16 |
          (255 * filled + 0.5) << 24;
        if (filled > 0.9999) {
          pixel -= width;
          red = green = blue = filled = 0;
        }
      }
    }
  }
  return image;
}

/** @implements {Painter} */
export class CanvasPainter {
  #context;
  #ratio = devicePixelRatio;
  #scratch = document.createElement('canvas').getContext('2d', { willReadFrequently: true });
  #fill = '';

  /** Gives the canvas this size, and clears it. @param {HTMLCanvasElement} canvas */
  constructor(canvas, width, height) {
    canvas.width = Math.round(width * this.#ratio);
    canvas.height = Math.round(height * this.#ratio);
    canvas.style.height = `${height}px`;
    this.#context = canvas.getContext('2d');
    this.#context.scale(this.#ratio, this.#ratio);
    this.#context.imageSmoothingEnabled = false;
    this.#context.textBaseline = 'middle';
    this.#context.lineJoin = 'round';
  }

  // Setting a colour parses it.
  #fillWith(colour) {
    if (colour !== this.#fill) this.#context.fillStyle = this.#fill = colour;
  }

  #snap(length) {
    return Math.round(length * this.#ratio) / this.#ratio;
  }

  // Only its top and bottom are snapped: sides that were would beat against a regular trace.
  rect({ x, y, width, height }, fill) {
    const top = this.#snap(y);
    this.#fillWith(fill);
    this.#context.fillRect(x, top, width, this.#snap(y + height) - top);
  }

  /** @type {Painter['path']} */
  path(svgPath, { stroke, fill, width = 1, dash = [] }) {
    const path = new Path2D(svgPath);
    if (fill) {
      this.#fillWith(fill);
      this.#context.fill(path);
    }
    if (stroke) {
      Object.assign(this.#context, { strokeStyle: stroke, lineWidth: width }).setLineDash(dash);
      this.#context.stroke(path);
    }
  }

  /** @type {Painter['text']} */
  text(text, x, y, look = {}) {
    const context = this.#context;
    this.#fillWith(look.fill ?? colours.ink);
    context.font = font(look);
    context.textAlign = look.align === 'middle' ? 'center' : look.align ?? 'start';
    context.save();
    context.translate(this.#snap(x), this.#snap(y + 0.5));
    if (look.angle) context.rotate(look.angle * Math.PI / 180);
    context.fillText(text, 0, 0);
    context.restore();
  }

  stack({ x, y, width, height }, layers, least = 0) {
    if (layers.length === 0) return;
    const top = this.#snap(y);
    const rows = Math.max(Math.round((y + height - top) * this.#ratio), 1);
    const image = rasterise(layers, rows, least * this.#ratio);
    Object.assign(this.#scratch.canvas, { width: image.width, height: rows });
    this.#scratch.putImageData(image, 0, 0);
    this.#context.drawImage(this.#scratch.canvas, x, top, width, rows / this.#ratio);
  }

  clip({ x, y, width, height }, paint) {
    this.#context.save();
    this.#context.beginPath();
    this.#context.rect(x, y, width, height);
    this.#context.clip();
    paint();
    this.#context.restore();
    this.#fill = '';
  }
}
