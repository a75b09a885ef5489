// Measuring and fitting the text of figures.
import { once } from '../model/blocks.js';

export const fontFamily = once(() => getComputedStyle(document.body).fontFamily);
export const fontSize = 12;
export const font = ({ size = fontSize, bold = false }) =>
  `${bold ? 'bold ' : ''}${size}px ${fontFamily()}`;

const rulers = new Map();

export function textWidth(text, look = {}) {
  const key = font(look);
  if (!rulers.has(key)) {
    const ruler = document.createElement('canvas').getContext('2d');
    rulers.set(key, Object.assign(ruler, { font: key }));
  }
  return rulers.get(key).measureText(text).width;
}

/** As much of the text as fits, with an ellipsis; nothing if that is under three letters. */
export function fitText(text, room, look = {}) {
  const width = textWidth(text, look);
  if (width <= room) return text;
  const letters = [...text];
  for (let count = Math.floor(letters.length * room / width); count >= 3; count--) {
    const cut = `${letters.slice(0, count).join('')}…`;
    if (textWidth(cut, look) <= room) return cut;
  }
  return '';
}
