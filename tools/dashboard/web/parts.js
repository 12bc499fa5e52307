// SPDX-License-Identifier: BSD-2-Clause
// The cards, tables and links that the pages share.
import { html } from './dom.js';
import { METRICS, clock, level, percent, quantity } from './format.js';
import { addressOf, addressWith, parameter } from './place.js';

/**
 * @typedef {import('./api.js').Row} Row
 * @typedef {import('./api.js').Answer} Answer
 * @typedef {import('./dom.js').Child} Child
 * @typedef {[string, (row: Row) => Child, string?]} Column its title, a row's cell, and a class
 * @typedef {{ title: string, parts: Element[] }} Page
 */

/** @param {string} title @param {Child[]} tools @param {Child[]} content */
export function card(title, tools, ...content) {
  return html('section', {}, html('div', { class: 'bar' }, html('h2', {}, title), ...tools),
    ...content);
}

/** @param {HTMLElement} element to stand beside another, on a wide screen */
export function half(element) {
  element.classList.add('half');
  return element;
}

/** @param {string} text */
export const note = text => html('p', { class: 'faint' }, text);

/** @param {Answer} answer */
export const download = answer => html('a', { href: answer.csv, download: '' }, 'CSV');

/** @param {Column[]} columns @param {Row[]} rows */
export function table(columns, rows) {
  const headings = columns.map(([title, , style]) => html('th', { class: style || '' }, title));
  const lines = rows.map(row => html('tr', {},
    ...columns.map(([, cell, style]) => html('td', { class: style || '' }, cell(row)))));
  return html('div', { class: 'scroll' }, html('table', {},
    html('thead', {}, html('tr', {}, ...headings)), html('tbody', {}, ...lines)));
}

/**
 * @param {string} title @param {Answer} answer @param {Column[]} columns
 * @param {string} empty what to say with no rows @param {Child[]} tools
 */
export function tableCard(title, answer, columns, empty, tools = []) {
  return card(title, [...tools, download(answer)],
    answer.rows.length ? table(columns, answer.rows) : note(empty),
    answer.truncated && note(`Only ${answer.rows.length} are shown; the CSV has more.`));
}

/** @param {string | null} name @param {string | null} guid */
export const nameOf = (name, guid) => name || guid || 'unknown';

/** @param {string | null} name @param {string | null} guid */
export function nodeLink(name, guid) {
  return guid ? html('a', { href: addressOf('node', { guid }) }, nameOf(name, guid)) : '–';
}

/** @param {number} port @param {string | null} label */
export const portTitle = (port, label) =>
  label && label !== String(port) ? `${port} (${label})` : String(port);

/**
 * @param {Row} row with a port and its peer
 * @returns {[string, string]}
 */
export function endNames(row) {
  return [`${nameOf(row.node_name, row.guid)}:${portTitle(row.port, row.label)}`,
    `${nameOf(row.peer_name, row.peer_guid)}:${portTitle(row.peer_port, row.peer_label)}`];
}

/** @param {Row} row with a port and its peer */
export function cableName(row, between = '↔') {
  const [near, far] = endNames(row);
  return row.peer_guid ? `${near} ${between} ${far}` : near;
}

/** @param {Row} row with a port and its peer */
export function cableLink(row, between = '↔') {
  return html('a', { href: addressOf('link', { guid: row.guid, port: row.port }) },
    cableName(row, between));
}

/** @param {Row} row of a port */
export function linkRate(row) {
  return row.state === 'active' ? `${row.width}x ${row.speed || 'of unknown speed'}` : row.state;
}

/** @param {string} metric @param {number | null} value */
export function badge(metric, value) {
  return html('span', { class: `badge ${level(metric, value)}` }, METRICS[metric].show(value));
}

/** @param {string} name of a parameter @param {Record<string, string>} titles by its values */
export function choices(name, titles) {
  const chosen = parameter(name, Object.keys(titles)[0]);
  return html('span', { class: 'choices' }, ...Object.entries(titles).map(([value, title]) =>
    html('a', { href: addressWith({ [name]: value }),
      ...value === chosen ? { 'aria-current': 'true' } : {} }, title)));
}

export function chosenMetric() {
  return Object.keys(METRICS).find(name => name === parameter('metric')) || 'utilisation';
}

export function metricChoices() {
  return choices('metric', Object.fromEntries(
    Object.entries(METRICS).map(([name, { title }]) => [name, title])));
}

/** @param {string} metric @param {Child[]} more */
export function legend(metric, ...more) {
  const { steps, show } = METRICS[metric];
  const key = (/** @type {string} */ style, /** @type {string} */ text) =>
    html('span', { class: `badge ${style}` }, text);
  return html('div', { class: 'legend' }, key('level-0', `under ${show(steps[0])}`),
    ...steps.map(step => key(level(metric, step), `from ${show(step)}`)),
    key('down', 'down'), key('unknown', 'no reading'), ...more);
}

/** @param {number} time */
export const timeCell = time => html('time', {}, clock(time));

/** @type {Column[]} */
export const ERROR_COLUMNS = [
  ['Counted at ↔ peer', row => cableLink(row)],
  ['Counter', row => row.counter],
  ['Rise', row => quantity(row.increase), 'number'],
];

/** @type {Column[]} */
export const ROOT_COLUMNS = [
  ['Starts at', row => cableLink(row, '→')],
  ['Cause', row => row.cause.replace('_', ' ')],
  ['Waits (est.)', row => percent(row.wait_share), 'number'],
  ['Ports behind it', row => quantity(row.victims), 'number'],
];

/** @type {Column[]} */
export const EVENT_COLUMNS = [
  ['Time', row => timeCell(row.time)],
  ['Type', row => html('span', { class: row.severity === 'info' ? '' : 'bad' }, row.type)],
  ['Message', row => {
    // Drop the GUIDs to save space: the hyperlink leads to the node, and the CSV keeps them.
    const text = row.message.replace(/" \(0x[0-9a-f]{16}\)/g, '"');
    const page = row.port ? 'link' : 'node';
    return row.guid ?
      html('a', { href: addressOf(page, { guid: row.guid, port: row.port }) }, text) : text;
  }],
];

/** @param {string} title @param {Answer} events @param {string} empty @param {Child[]} tools */
export function eventCard(title, events, empty, tools = []) {
  return tableCard(title, { ...events, rows: [...events.rows].reverse() }, EVENT_COLUMNS, empty,
    tools);
}
