// A scene in the page: redrawn at each new width, with a caption and a button that saves it.
import { digest } from '../model/blocks.js';
import { CanvasPainter } from './canvas_painter.js';
import { element, linkButton } from './dom.js';
import { colours } from './palette.js';
import { SvgPainter } from './svg_painter.js';

/** @typedef {(width: number) => Scene} Layout */

const leastWidth = 280;
const printWidths = { wholePage: 880, halfPage: 430 };

/** @param {Layout} layout */
function toSvg(layout, width) {
  const scene = layout(width);
  const painter = new SvgPainter(width, scene.height);
  painter.rect({ x: 0, y: 0, width, height: scene.height }, colours.paper);
  scene.paint(painter);
  return painter.svg;
}

function download(svg, name) {
  const file = new Blob([new XMLSerializer().serializeToString(svg)], { type: 'image/svg+xml' });
  const href = URL.createObjectURL(file);
  Object.assign(element('a'), { href, download: `${digest.program}-${name}.svg` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

const widthOf = node => Math.max(node.clientWidth, leastWidth);

/** Calls `draw` in the next frame, and whenever the width of the node or of a pixel changes. */
function onNewWidth(node, draw) {
  let drawn = '';
  const check = () => {
    const now = `${node.clientWidth} ${devicePixelRatio}`;
    if (now !== drawn) draw();
    drawn = now;
  };
  requestAnimationFrame(check);
  // Drawing changes the height, which an observer must not do at once.
  new ResizeObserver(() => requestAnimationFrame(check)).observe(node);
  addEventListener('resize', check);
}

/** On paper the picture gives way to vectors that are laid out for the page. */
function addFrame(parent, name, caption, layout, picture, printWidth) {
  const save = linkButton(() => download(toSvg(layout, widthOf(frame)), name), 'Save SVG');
  save.ariaLabel = `Save ${name} as SVG`;
  const frame = element('figure', picture,
    element('figcaption', element('span.note', ...[caption].flat()), save));
  picture.classList.add('picture');
  picture.ariaLabel = name;
  addEventListener('beforeprint', () => frame.prepend(toSvg(layout, printWidth)));
  addEventListener('afterprint', () => frame.querySelector(':scope > svg')?.remove());
  parent.append(frame);
}

/** @param {Layout} layout */
export function addFigure(parent, name, caption, layout) {
  const picture = element('div');
  picture.setAttribute('role', 'group');
  addFrame(parent, name, caption, layout, picture, printWidths.halfPage);
  onNewWidth(picture, () => picture.replaceChildren(toSvg(layout, widthOf(picture))));
}

/** A canvas, and a function that redraws it once in the next frame. @param {Layout} layout */
export function liveCanvas(layout) {
  const canvas = element('canvas');
  let isDue = false;
  const draw = () => {
    isDue = false;
    const scene = layout(widthOf(canvas));
    scene.paint(new CanvasPainter(canvas, widthOf(canvas), scene.height));
  };
  onNewWidth(canvas, draw);
  const redraw = () => {
    if (!isDue) requestAnimationFrame(draw);
    isDue = true;
  };
  return { canvas, redraw, width: () => widthOf(canvas) };
}

/** @param {Layout} layout */
export function addLiveFigure(parent, name, caption, layout) {
  const live = liveCanvas(layout);
  addFrame(parent, name, caption, layout, live.canvas, printWidths.wholePage);
  return live;
}
