// The panel under the timeline: the chosen task, and lists of tasks to go on to.
import { byId, element, linkButton } from '../draw/dom.js';
import { formatCount, formatTime } from '../draw/format.js';
import { column } from '../model/blocks.js';
import { taskStatus, taskTitle } from '../model/graph.js';
import { describeTask, taskSwatch, taskTime } from './describe.js';

const pageLength = 50;

function taskItem(task, current, follow) {
  const time = taskTime(task);
  const button = linkButton(() => follow(task), taskSwatch(task),
    element('span.name', taskTitle(task)),
    element('span.note', taskStatus(task) || (time && formatTime(time.end - time.start))));
  if (task === current) button.ariaCurrent = 'true';
  return element('li', button);
}

/** It shows a page around the current task, and more on request. */
function taskList(name, heading, tasks, current, follow) {
  const items = (begin, end) =>
    [...tasks.subarray(begin, end)].map(task => taskItem(task, current, follow));
  const more = (label, rest) => {
    const item = element('li', linkButton(() => {
      const added = rest();
      item.replaceWith(...added);
      added[0].querySelector('button').focus();
    }, label));
    return [item];
  };
  const from = begin => {
    const end = begin + pageLength;
    return [...items(begin, end), ...(end < tasks.length ? more('More…', () => from(end)) : [])];
  };
  const before = end => end === 0 ? [] : more('Earlier…', () => {
    const begin = Math.max(end - pageLength, 0);
    return [...before(begin), ...items(begin, end)];
  });
  const first = Math.max(tasks.indexOf(current) - pageLength / 2, 0);
  const list = element('div', element('h3', `${heading} (${formatCount(tasks.length)})`),
    element('ul', ...before(first), ...from(first)));
  list.dataset.list = name;
  return list;
}

/** `follow` gets the task that the reader picks from a list. */
export function showInspector(focus, follow, close) {
  const lists = [];
  const add = (name, heading, tasks) =>
    lists.push(taskList(name, heading, tasks, focus.task, follow));
  for (const [name, tasks] of Object.entries(focus.relatives ?? {})) {
    if (tasks.length > 0) add(name, name[0].toUpperCase() + name.slice(1), tasks);
  }
  if (focus.showsPath) add('critical', 'Critical path', column('criticalPath'));
  if (focus.found) add('found', 'Found', focus.found);
  if (focus.task < 0 && lists.length === 1) lists[0].classList.add('wide');

  const panel = byId('inspector');
  const hadFocus = panel.contains(document.activeElement);
  const closer = Object.assign(linkButton(close, '×'), { ariaLabel: 'Close' });
  closer.classList.add('close');
  const details = focus.task < 0 ? [] : [element('div.details', ...describeTask(focus.task))];
  panel.replaceChildren(...details, ...lists, closer);
  panel.hidden = lists.length === 0;

  for (const current of panel.querySelectorAll('button')) {
    if (!current.ariaCurrent) continue;
    const list = current.closest('ul');
    list.scrollTop = current.offsetTop - list.clientHeight / 2;
  }
  // The button that was pressed is gone, and the keyboard must not lose its place.
  if (hadFocus) panel.focus({ preventScroll: true });
}
