// What ran on what, its main figures, and the findings.
import { addNote, byId, element } from '../draw/dom.js';
import { counted, formatAmount, formatCount, formatShare, formatTime } from '../draw/format.js';
import { column, digest } from '../model/blocks.js';
import { errorOf, taskTitle } from '../model/graph.js';

export const makespan = () => digest.end - digest.start;
export const boundName = ({ kind, of }) => of ? `${kind}: ${of}` : kind;

/** Like devices are named once. */
function devicesInWords() {
  const ids = new Map();
  digest.devices.forEach(({ id, name, lanes }, device) => {
    const words = device === digest.cpu ? `${name}, ${counted(lanes, 'worker')}` : name;
    ids.set(words, [...ids.get(words) ?? [], id]);
  });
  return [...ids].map(([words, alike]) => `${alike.join(', ')} (${words})`);
}

function mainFigures() {
  const figure = (term, value, remark) => element('div', element('dt', term),
    element('dd', value, remark && element('small', ` ${remark}`)));
  const [bound] = digest.bounds;
  return element('dl.figures',
    figure('Makespan', formatTime(makespan())),
    figure('Critical path', formatTime(digest.criticalPath),
      counted(column('criticalPath').length, 'task')),
    bound && figure('Lower bound', formatTime(bound.time), boundName(bound)),
    figure('Tasks', formatCount(digest.tasks)),
    !digest.whyNoJoules && figure('Energy', formatAmount(digest.joules, 'J')),
    ...digest.devices.map(
      ({ id, busy, lanes }) => figure(`${id} busy`, formatShare(busy, lanes * makespan()))));
}

export function showHeader() {
  const failures = column('failures.task');
  const options = [['scheduler', digest.scheduler], ['split', digest.split]]
    .filter(([, value]) => value).map(pair => pair.join(' '));
  document.querySelector('header').append(...[
    element('div.title', element('h1', digest.program || 'Trace'),
      digest.platform &&
        element('span.badge', `Simulated on ${digest.platform}: times are virtual`)),
    element('p.note', [...devicesInWords(), ...options].join(' · ')),
    digest.isCutOff && element('p.warning',
      'This trace is cut off. The report covers only the part that was written.'),
    failures.length > 0 && element('p.warning',
      `${counted(failures.length, 'task')} failed. ${taskTitle(failures[0])}: `,
      errorOf(failures[0])),
    mainFigures(),
    digest.whyNoJoules && element('p.note', `Energy is not measured (${digest.whyNoJoules}).`),
  ].filter(Boolean));
}

export function showFindings() {
  if (digest.findings.length === 0) {
    addNote(byId('findings'), 'Nothing stands out.');
    return;
  }
  byId('findings').append(element('ol', ...digest.findings.map(({ atStake, what, advice }) =>
    element('li',
      element('div', atStake > 0 && element('b', formatTime(atStake)),
        atStake > 0 && element('p.note', 'at stake')),
      element('div', element('p', what), element('p.note', advice))))));
}
