import { byId } from '../draw/dom.js';

const tooltipGap = 14;

export function hideTooltip() {
  byId('tooltip').hidden = true;
}

/** Beside a place on the canvas, on the side that has room. */
export function showTooltip(canvas, place, content) {
  const tooltip = byId('tooltip');
  const { left, top } = canvas.getBoundingClientRect();
  const beside = (at, size, room) =>
    `${at + tooltipGap + size <= room ? at + tooltipGap : Math.max(at - tooltipGap - size, 0)}px`;
  const { clientWidth, clientHeight } = document.documentElement;
  tooltip.replaceChildren(...content);
  tooltip.hidden = false;
  tooltip.style.left = '0';  // so that the window's edge does not narrow it
  tooltip.style.top = beside(top + place.y, tooltip.offsetHeight, clientHeight);
  tooltip.style.left = beside(left + place.x, tooltip.offsetWidth, clientWidth);
}
