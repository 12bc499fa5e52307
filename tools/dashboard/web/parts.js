// SPDX-License-Identifier: BSD-2-Clause
// The cards, forms and links that the pages share.
import { html } from './dom.js';
import { METRICS, clock, level } from './format.js';
import { addressOf, addressWith, parameter } from './place.js';

/**
 * @typedef {import('./api.js').Row} Row
 * @typedef {import('./dom.js').Child} Child
 * @typedef {{ title: string, parts: Element[] }} Page
 */

/** @param {string} title @param {Child[]} tools @param {Child[]} content */
export function card(title, tools, ...content) {
  return html('section', {},
    html('div', { class: 'bar' }, html('h2', { tabindex: -1 }, title), ...tools), ...content);
}

/** @param {HTMLElement} element to stand beside another, on a wide screen */
export function half(element) {
  element.classList.add('half');
  return element;
}

/** @param {string} text */
export const note = text => html('p', { class: 'faint' }, text);

/** @param {[string, Child][]} lines each with a title; those without a value are left out */
export function facts(lines) {
  return html('dl', {}, ...lines.filter(([, value]) => value)
    .flatMap(([title, value]) => [html('dt', {}, title), html('dd', {}, value)]));
}

/** @param {string} line for the user to run, since the server changes nothing */
export function command(line) {
  const code = html('code', {}, line), button = html('button', { type: 'button' }, 'Copy');
  button.addEventListener('click', () => {
    // Unlike navigator.clipboard, this also works on a page that is served without TLS.
    /** @type {Selection} */ (getSelection()).selectAllChildren(code);
    if (!document.execCommand('copy')) return;
    /** @type {Selection} */ (getSelection()).removeAllRanges();
    button.textContent = 'Copied';
  });
  return html('p', { class: 'command' }, code, button);
}

/** @param {{ csv: string }} answer */
export const download = answer => html('a', { href: answer.csv, download: '' }, 'CSV');

/**
 * Returns a form that puts what is typed into the address.
 * @param {[string, string, string][]} fields each one's parameter, title and example
 * @param {string} action the button's text
 * @param {import('./place.js').Parameters} others further changes to the address
 */
export function form(fields, action, others = {}) {
  const inputs = fields.map(([name, , example]) => html('input', { id: `field-${name}`, name,
    value: parameter(name), placeholder: example, autocapitalize: 'none', spellcheck: 'false' }));
  const element = html('form', {},
    ...fields.map(([, title], at) => html('label', {}, `${title} `, inputs[at])),
    html('button', {}, action));
  element.addEventListener('submit', event => {
    event.preventDefault();
    inputs.forEach(input => { input.value = input.value.trim(); });
    location.hash = addressWith(
      { ...others, ...Object.fromEntries(inputs.map(input => [input.name, input.value])) });
  });
  return element;
}

/** @param {string | null} name @param {string | null} guid */
export const nameOf = (name, guid) => name || guid || 'unknown';

/** @param {string | null} name @param {string | null} guid */
export function nodeLink(name, guid) {
  return guid ? html('a', { href: addressOf('node', { guid }) }, nameOf(name, guid)) : '–';
}

/** @param {string} name */
export const hostLink = name => html('a', { href: addressOf('host', { name }) }, name);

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

/** @param {Row} row of a port */
export const linkState = row =>
  html('span', { class: row.state === 'active' ? '' : 'bad' }, linkRate(row) || 'not there');

/** @param {string} metric @param {number | null} value */
export function badge(metric, value) {
  return html('span', { class: `badge ${level(metric, value)}` }, METRICS[metric].show(value));
}

/** @param {string} name of a parameter @param {Record<string, string>} titles by its values */
export function choices(name, titles) {
  const chosen = parameter(name, Object.keys(titles)[0]);
  return html('span', { class: 'choices' }, ...Object.entries(titles).map(([value, title]) => {
    const link = html('a', { href: addressWith({ [name]: value }),
      ...value === chosen ? { 'aria-current': 'true' } : {} }, title);
    // A table may have been sorted since, which the address keeps too.
    link.addEventListener('click', () => { link.href = addressWith({ [name]: value }); });
    return link;
  }));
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
