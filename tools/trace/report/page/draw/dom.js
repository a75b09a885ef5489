// Elements. Strings only ever become text nodes, so no name in a trace can be taken for markup.

export const byId = id => document.getElementById(id);

/** element('p.note', 'text', otherElement); what is false or empty is left out. */
export function element(selector, ...children) {
  const [tag, ...classes] = selector.split('.');
  const made = document.createElement(tag);
  made.classList.add(...classes);
  made.append(...children.filter(Boolean));
  return made;
}

export function linkButton(onclick, ...children) {
  return Object.assign(element('button.link', ...children), { onclick });
}

export function swatch(colour) {
  const made = element('span.swatch');
  made.style.background = colour;
  return made;
}

/** From [term, value] pairs; those without a value are left out. */
export function factList(pairs) {
  const shown = pairs.filter(([, value]) => value);
  return element('dl.facts',
    ...shown.flatMap(([term, value]) => [element('dt', term), element('dd', value)]));
}

export function addNote(parent, text) {
  parent.append(element('p.note', text));
}
