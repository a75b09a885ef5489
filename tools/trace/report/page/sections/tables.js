// The tables of kernels, links and phases.
import { addNote, byId, element, linkButton, swatch } from '../draw/dom.js';
import {
  formatAmount, formatBytes, formatCount, formatShare, formatTime,
} from '../draw/format.js';
import { styleColours } from '../draw/palette.js';
import { digest } from '../model/blocks.js';
import { makespan } from './header.js';
import { declaredRate, roofOver } from './roofline.js';

const firstRows = 20;

/**
 * The first `wordy` columns hold words and the others figures. A column without values is left out.
 * @template Row
 * @param {string} id
 * @param {Excerpt<Row>} excerpt
 * @param {number} wordy
 * @param {Record<string, (row: Row) => any>} cells
 */
function showTable(id, { count, rows }, wordy, cells) {
  const section = byId(id);
  if (count === 0) {
    section.remove();
    return;
  }
  const columns = Object.entries(cells).filter(([, cell], i) => i < wordy || rows.some(cell));
  const line = (tag, contents) => element('tr',
    ...contents.map((content, i) => element(i < wordy ? `${tag}.words` : tag, content)));
  const lines = some => some.map(row => line('td', columns.map(([, cell]) => cell(row))));
  const body = element('tbody', ...lines(rows.slice(0, firstRows)));
  section.append(element('div.scrolls',
    element('table', element('thead', line('th', columns.map(([name]) => name))), body)));

  if (rows.length > firstRows) {
    const more = section.appendChild(linkButton(() => {
      body.append(...lines(rows.slice(firstRows)));
      more.remove();
    }, `Show ${rows.length - firstRows} more`));
  }
  if (count > rows.length) {
    addNote(section, `The report holds the first ${rows.length} of ${formatCount(count)} rows.`);
  }
}

export function showTables() {
  const deviceId = device => digest.devices[device].id;
  const rate = (row, amount, unit) =>
    amount > 0 && row.declaredBusy > 0 && formatAmount(declaredRate(row, amount), unit);

  showTable('kernels', digest.kernels, 2, {
    Name: row => Object.assign(
      element('span', swatch(styleColours[row.style]), row.name), { title: row.name }),
    Device: row => deviceId(row.device),
    Tasks: row => formatCount(row.tasks),
    Busy: row => formatTime(row.busy),
    Mean: row => formatTime(row.busy / Math.max(row.tasks, 1)),
    'Of device': row => formatShare(row.busy, digest.devices[row.device].lanes * makespan()),
    Rate: row => rate(row, row.flops, 'flop/s'),
    Bandwidth: row => rate(row, row.bytes, 'B/s'),
    'Of roof': row => row.declaredBusy > 0 && roofOver(row) > 0 &&
      formatShare(declaredRate(row, row.flops), roofOver(row)),
  });
  showTable('links', digest.links, 2, {
    From: row => deviceId(row.from),
    To: row => deviceId(row.to),
    Copies: row => formatCount(row.copies),
    Size: row => formatBytes(row.bytes),
    Hidden: row => formatShare(row.hiddenBytes, row.bytes),
    Busy: row => formatTime(row.busy),
    Rate: row => row.busy > 0 && formatAmount(1e9 * row.bytes / row.busy, 'B/s'),
  });
  showTable('phases', digest.phases, 1, {
    Name: row => row.name,
    Times: row => formatCount(row.count),
    Tasks: row => formatCount(row.tasks),
    Elapsed: row => formatTime(row.elapsed),
    Busy: row => formatTime(row.busy),
  });
}
