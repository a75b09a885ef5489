import { byId } from './draw/dom.js';
import { digest, loadBlocks } from './model/blocks.js';
import { indexGraph } from './model/graph.js';
import { loadTracks } from './model/tracks.js';
import { showBounds, showIdleTime } from './sections/bars.js';
import { showFindings, showHeader } from './sections/header.js';
import { showRooflines } from './sections/roofline.js';
import { showSplits } from './sections/splits.js';
import { showTables } from './sections/tables.js';
import { showTimeline } from './timeline/timeline.js';

try {
  await loadBlocks();
  loadTracks();
  document.title = `${digest.program}: Hetra trace`;
  document.querySelector('main').hidden = false;
  byId('loading').hidden = true;
  showHeader();
  showFindings();
  showTimeline();
  showIdleTime();
  showBounds();
  showSplits();
  showRooflines();
  showTables();
  // Figures are first drawn in the next frame, once their widths are known.
  requestAnimationFrame(() => setTimeout(() => {
    performance.mark('drawn');
    indexGraph();
  }));
} catch (error) {
  byId('loading').hidden = false;
  byId('loading').textContent = `This report cannot be shown: ${error}`;
  throw error;
}
