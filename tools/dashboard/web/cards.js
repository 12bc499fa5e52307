// SPDX-License-Identifier: BSD-2-Clause
// The tables that several pages have: errors, events, incidents and the roots of congestion.
import { ask } from './api.js';
import { html } from './dom.js';
import { percent, quantity, rate } from './format.js';
import { badge, cableLink, cableName, choices, timeCell } from './parts.js';
import { addressOf, parameter } from './place.js';
import { tableCard } from './table.js';

/**
 * @typedef {import('./api.js').Row} Row
 * @typedef {import('./table.js').Rows} Rows
 * @typedef {import('./table.js').Column} Column
 */

const SEVERITIES = ['info', 'warning', 'critical'];

/** @type {Column} */
export const CABLE_COLUMN = ['Cable', cableName, row => cableLink(row), 'wide'];

/** @type {Column[]} for the rows of ports */
export const LOAD_COLUMNS = [
  ['Sends', 'xmit_bytes_per_s', row => rate(row.xmit_bytes_per_s), 'number'],
  ['Receives', 'rcv_bytes_per_s', row => rate(row.rcv_bytes_per_s), 'number'],
  ['Utilisation', 'cable_utilisation', row => badge('utilisation', row.cable_utilisation),
    'number'],
  ['Waits (est.)', 'cable_wait', row => badge('wait', row.cable_wait), 'number'],
];

/** @param {string} title @param {Rows} errors @param {Column[]} more */
export function errorCard(title, errors, ...more) {
  return tableCard(title, errors, [
    ['Counted at ↔ peer', cableName, row => cableLink(row), 'wide'],
    ['Counter', 'counter', row => row.counter],
    ['Rise', 'increase', row => quantity(row.increase), 'number'],
    ...more,
  ], 'None in this time.');
}

/** @param {Row} event */
function eventLink({ type, message, value, guid, port }) {
  // Drop the GUIDs to save space: the hyperlink leads to the node, and the CSV keeps them.
  const text = message.replace(/" \(0x[0-9a-f]{16}\)/g, '"');
  if (type === 'incident' && value)
    return html('a', { href: addressOf('incident', { id: value }) }, text);
  return guid ? html('a', { href: addressOf(port ? 'link' : 'node', { guid, port }) }, text) : text;
}

/** @param {string} title @param {Rows} events @param {import('./dom.js').Child[]} tools */
export function eventCard(title, events, empty = 'None in this time.', tools = []) {
  return tableCard(title, { ...events, rows: [...events.rows].reverse() }, [
    ['Time', 'time', row => timeCell(row.time)],
    ['Type', 'type', row =>
      html('span', { class: row.severity === 'info' ? '' : 'bad' }, row.type)],
    ['Message', 'message', eventLink, 'wide'],
  ], empty, tools);
}

/** @param {Row} incident */
export function stateOf({ state, muted, maintenance }) {
  return [state, muted && 'muted', maintenance && 'in maintenance'].filter(Boolean).join(', ');
}

/** @param {Row} incident */
export const severityBadge = ({ severity, problem }) =>
  html('span', { class: `badge ${problem ? severity : 'unknown'}` }, severity);

/** @param {string} title @param {Rows} incidents @param {string} empty */
export function incidentCard(title, incidents, empty = 'None in this time.') {
  return tableCard(title, incidents, [
    ['Severity', row => -SEVERITIES.indexOf(row.severity), severityBadge],
    ['Incident', 'message', row =>
      html('a', { href: addressOf('incident', { id: row.id }) }, row.message), 'wide'],
    ['Kind', 'kind', row => row.kind],
    ['State', 'state', stateOf],
    ['Opened', 'opened', row => timeCell(row.opened)],
  ], empty);
}

/**
 * Asks for the roots of congestion in the way that the user has chosen.
 * @param {number} limit
 */
export const askRoots = limit => ask('congestion', { limit, at: parameter('roots', 'end') });

/** @param {Rows} roots from askRoots() */
export function rootsCard(roots) {
  return tableCard('Roots of congestion', roots, [
    ['Starts at', cableName, row => cableLink(row, '→'), 'wide'],
    ['Cause', 'cause', row => row.cause.replace('_', ' ')],
    ['Waits (est.)', 'wait_share', row => percent(row.wait_share), 'number'],
    ['Ports behind it', 'victims', row => quantity(row.victims), 'number'],
  ], parameter('roots') === 'worst' ? 'No congestion.' : 'No congestion in the last reading.',
  [choices('roots', { end: 'Last reading', worst: 'Worst in this time' })]);
}
