// Moves the view by wheel, drag, pinch and keys.
import { plotArea } from './view.js';

const slop = 4;  // pixels that a click may move
export const zoomStep = 2;

export function pointerPlace(event, canvas) {
  const { left, top } = canvas.getBoundingClientRect();
  return { x: event.clientX - left, y: event.clientY - top };
}

function listenToWheel({ canvas, width }, view) {
  canvas.addEventListener('wheel', event => {
    const area = plotArea(width());
    const along = (pointerPlace(event, canvas).x - area.x) / area.width;
    const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 32;
    const pans = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
    // The page scrolls over the labels, and when there is nothing to zoom out to.
    if (along < 0 || (!pans && !event.ctrlKey && event.deltaY > 0 && view.isWhole)) return;
    event.preventDefault();
    if (pans) {
      view.pan((event.deltaX || event.deltaY) * pixels / area.width);
    } else {
      // A pinch on a touchpad comes as small steps with the control key.
      view.zoom(zoomStep ** (-event.deltaY * pixels / (event.ctrlKey ? 70 : 200)), along);
    }
  }, { passive: false });
}

function listenToPointers({ canvas, width }, view, { hover, click }) {
  const held = new Map();  // the x of each pointer that is down
  let grip = null;

  const measure = () => {
    const xs = [...held.values()];
    const [left, right] = [Math.min(...xs), Math.max(...xs)];
    return { x: (left + right) / 2, gap: Math.max(right - left, 20) };
  };
  const takeGrip = hasMoved => {
    const { x, gap } = measure();
    grip = { x, gap, time: view.time(x, plotArea(width())), span: view.span, hasMoved };
  };
  const release = event => {
    if (!held.delete(event.pointerId)) return;
    if (held.size > 0) takeGrip(true);
    else if (!grip.hasMoved && event.type === 'pointerup') click(pointerPlace(event, canvas));
  };

  canvas.addEventListener('pointerdown', event => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    held.set(event.pointerId, pointerPlace(event, canvas).x);
    takeGrip(held.size > 1);
  });
  canvas.addEventListener('pointermove', event => {
    if (!held.has(event.pointerId)) {
      hover(pointerPlace(event, canvas));
      return;
    }
    held.set(event.pointerId, pointerPlace(event, canvas).x);
    const { x, gap } = measure();
    const area = plotArea(width());
    grip.hasMoved ||= Math.abs(x - grip.x) > slop;
    if (grip.hasMoved) view.show(grip.time, (x - area.x) / area.width, grip.span * grip.gap / gap);
  });
  canvas.addEventListener('pointerup', release);
  canvas.addEventListener('pointercancel', release);
  // A finger leaves as soon as it has tapped.
  canvas.addEventListener('pointerleave', event => event.pointerType !== 'touch' && hover(null));
  addEventListener('scroll', () => hover(null));
}

/** `hover` and `click` get a place on the canvas; `hover` gets null when the pointer leaves. */
export function listenToGestures(figure, view, handlers) {
  figure.canvas.tabIndex = 0;
  figure.canvas.setAttribute('role', 'application');
  listenToWheel(figure, view);
  listenToPointers(figure, view, handlers);
}

export function listenToKeys(view, actions) {
  const all = {
    '+': () => view.zoom(zoomStep),
    '=': () => view.zoom(zoomStep),
    '-': () => view.zoom(1 / zoomStep),
    '0': () => view.showAll(),
    ArrowLeft: () => view.pan(-0.2),
    ArrowRight: () => view.pan(0.2),
    ...actions,
  };
  addEventListener('keydown', event => {
    const target = /** @type {Element} */ (event.target);
    const isTaken = target.matches('input, .scrolls') && event.key !== 'Escape';
    const action = all[event.key] ?? all[event.key.toLowerCase()];
    if (!action || isTaken || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
}
