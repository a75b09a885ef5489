// What stands out: a chosen task and its relatives, what a search found, the critical path.
import { faded, isTaskStyle } from '../draw/palette.js';
import { column } from '../model/blocks.js';
import { findTasks, relatives, taskCount } from '../model/graph.js';
import { marks } from '../model/tracks.js';

/** Sends "change". */
export class Focus extends EventTarget {
  task = -1;
  relatives = null;
  found = null;
  isPathPinned = false;
  /** The style of each mark, faded unless it stands out. */
  styles = marks.style;

  get showsPath() {
    return this.isPathPinned || this.task >= 0;
  }

  /** -1 for none. */
  choose(task) {
    this.task = task;
    this.relatives = task < 0 ? null : relatives(task);
    this.#update();
  }

  search(text) {
    this.found = text ? findTasks(text) : null;
    this.choose(-1);
  }

  togglePath() {
    this.isPathPinned = !this.isPathPinned;
    this.#update();
  }

  #update() {
    const groups = [
      this.showsPath && column('criticalPath'),
      ...(this.task < 0 ? [this.found] : [[this.task], ...Object.values(this.relatives)]),
    ].filter(Boolean);
    this.styles = groups.length > 0 ? fadeAllBut(groups) : marks.style;
    this.dispatchEvent(new Event('change'));
  }
}

function fadeAllBut(groups) {
  const standsOut = new Uint8Array(taskCount());
  for (const tasks of groups) {
    for (let i = 0; i < tasks.length; i++) standsOut[tasks[i]] = 1;
  }
  const styles = marks.style.slice();
  for (let mark = 0; mark < styles.length; mark++) {
    if (!isTaskStyle(styles[mark]) || !standsOut[marks.item[mark]]) styles[mark] += faded;
  }
  return styles;
}
