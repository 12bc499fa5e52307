// SPDX-License-Identifier: BSD-2-Clause
// Tables, which can be sorted by any column and taken away as CSV.
import { html } from './dom.js';
import { compareNames } from './format.js';
import { card, download, note } from './parts.js';
import { addressWith, parameter } from './place.js';

/**
 * @typedef {import('./api.js').Row} Row
 * @typedef {import('./dom.js').Child} Child
 * @typedef {string | ((row: Row) => any)} SortBy a field's name, or what gives the value
 * @typedef {[string, SortBy, (row: Row) => Child, string?]} Column its title, what it sorts by,
 *   a row's cell, and a class
 * @typedef {import('./api.js').Answer & { most?: number }} Rows `most` are shown, after sorting
 */

// These tell a row from the others, so that the focus can stay with it.
const KEY_FIELDS = ['id', 'name', 'started', 'guid', 'port', 'host', 'counter', 'problem'];

/** @param {string} title */
const slug = title => title.toLowerCase().replace(/[^a-z]+/g, '-').replace(/^-|-$/g, '');

/**
 * Unknown values come last either way.
 * @param {Row[]} rows @param {SortBy} by
 */
function sorted(rows, by, descending = false) {
  const valueOf = typeof by === 'string' ? (/** @type {Row} */ row) => row[by] : by;
  const isKnown = (/** @type {Row} */ row) => valueOf(row) !== null && valueOf(row) !== undefined;
  const known = rows.filter(isKnown).sort((one, other) => {
    const [a, b] = (descending ? [other, one] : [one, other]).map(row => valueOf(row));
    return typeof a === 'string' ? compareNames(a, b) : a - b;
  });
  return [...known, ...rows.filter(row => !isKnown(row))];
}

/** @param {Row} row */
const keyOf = row => KEY_FIELDS.map(field => row[field]).join();

/** @param {Column[]} columns @param {Row} row */
function line(columns, row) {
  return html('tr', { 'data-key': keyOf(row) },
    ...columns.map(([title, , cell, style]) =>
      html('td', { class: style || '', 'data-title': title }, cell(row))));
}

/**
 * Returns a heading for each column, and calls `fill` with the rows whenever their order changes.
 * The address keeps the order: a column's title, with a minus for descending.
 * @param {string} title of the table @param {Column[]} columns @param {Rows} answer
 * @param {(rows: Row[]) => void} fill
 */
function sortable(title, columns, { rows, most }, fill) {
  const name = `sort-${slug(title)}`, slugs = columns.map(([heading]) => slug(heading));
  const headings = columns.map(([heading, , , style], at) => {
    const button = html('button', { type: 'button' }, heading);
    // The largest figure is the one of interest, but names start from A.
    const orders = style === 'number' ? [`-${slugs[at]}`, slugs[at]] : [slugs[at], `-${slugs[at]}`];
    button.addEventListener('click', () => {
      const order = orders[orders.indexOf(parameter(name)) + 1] || null;
      history.replaceState(history.state, '', addressWith({ [name]: order }));
      sort();
    });
    return html('th', { class: style || '' }, button);
  });
  function sort() {
    const descending = parameter(name).startsWith('-');
    const at = parameter(name) ? slugs.indexOf(parameter(name).replace(/^-/, '')) : -1;
    headings.forEach(heading => heading.removeAttribute('aria-sort'));
    if (at >= 0) headings[at].setAttribute('aria-sort', descending ? 'descending' : 'ascending');
    fill((at < 0 ? rows : sorted(rows, columns[at][1], descending)).slice(0, most));
  }
  sort();
  return headings;
}

/** @param {string} title @param {Column[]} columns @param {Rows} answer */
function table(title, columns, answer) {
  const body = html('tbody', {});
  const headings = sortable(title, columns, answer,
    rows => body.replaceChildren(...rows.map(row => line(columns, row))));
  return html('div', { class: 'scroll' },
    html('table', {}, html('thead', {}, html('tr', {}, ...headings)), body));
}

/**
 * An empty table is no all-clear for a time that was not read.
 * @param {Rows} answer @param {string} text
 */
function emptyNote({ unread, warning }, text) {
  if (unread) return note('Nothing was read in this time.');
  return note(warning ? `${text} This time is not complete, as it says above.` : text);
}

/** @param {Rows} answer */
function moreNote({ rows, truncated, most = Infinity }) {
  if (truncated)
    return note(`Only ${Math.min(rows.length, most)} are shown; the CSV has more to sort.`);
  return rows.length > most && note(`${most} of ${rows.length} are shown; the CSV has all.`);
}

/**
 * @param {string} title @param {Rows} answer @param {Column[]} columns
 * @param {string} empty what to say with no rows @param {Child[]} tools
 */
export function tableCard(title, answer, columns, empty, tools = []) {
  return card(title, [...tools, download(answer)],
    answer.rows.length ? table(title, columns, answer) : emptyNote(answer, empty),
    moreNote(answer));
}

/**
 * A table on its side, for a few things with many facts: each of `lines` becomes a line, and each
 * row a column.
 * @param {string} title @param {Rows} answer @param {Column[]} lines
 */
export function sideBySideCard(title, answer, lines) {
  const elements = lines.map(() => html('tr', {}));
  const headings = sortable(title, lines, answer, rows => lines.forEach(([, , cell], at) => {
    elements[at].querySelectorAll('td').forEach(old => old.remove());
    elements[at].append(...rows.map(row => html('td', { 'data-key': keyOf(row) }, cell(row))));
  }));
  headings.forEach((heading, at) => {
    heading.setAttribute('scope', 'row');
    elements[at].prepend(heading);
  });
  return card(title, [download(answer)], html('div', { class: 'scroll' },
    html('table', { class: 'across' }, html('tbody', {}, ...elements))));
}
