// Where each track lies in the timeline, from top to bottom.
import { digest } from '../model/blocks.js';
import { tracks } from '../model/tracks.js';

const headingHeight = 26;
const kindOrder = ['phases', 'thread', 'critical', 'worker', 'compute', 'copy', 'compiler',
  'evictions'];

/** The height of a row and the gap below it, which shrink as rows of its kind multiply. */
function rowPitch(kind) {
  const count = tracks.filter(track => track.kind === kind).length;
  const share = (total, least, most) => Math.min(Math.max(Math.floor(total / count), least), most);
  if (kind === 'worker') return share(256, 3, 28);
  if (kind === 'compute') return share(140, 14, 28);
  if (kind === 'copy' || kind === 'compiler' || kind === 'evictions') return share(120, 11, 14);
  return share(120, 4, 18);
}

/** The program's rows and then each device's, each group under a heading. */
export function layOutRows() {
  const pitches = new Map(kindOrder.map(kind => [kind, rowPitch(kind)]));
  const groups = [];
  let y = 0;
  for (let device = -1; device < digest.devices.length; device++) {
    const own = kindOrder.flatMap(
      kind => tracks.filter(track => track.kind === kind && track.device === device));
    if (own.length === 0) continue;
    const top = y;
    if (device >= 0) y += headingHeight;
    const rows = own.map(track => {
      const pitch = pitches.get(track.kind);
      const row = { track, y, height: pitch - (pitch < 12 ? 1 : 2), pitch };
      y += pitch;
      return row;
    });
    groups.push({ device: digest.devices[device], y: top + headingHeight / 2, rows });
  }
  const rows = groups.flatMap(group => group.rows);
  return {
    groups,
    height: y + 2,
    rowAt: at => rows.find(row => at >= row.y && at < row.y + row.pitch),
    rowOf: new Map(rows.map(row => [row.track, row])),
  };
}
