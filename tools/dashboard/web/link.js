// SPDX-License-Identifier: BSD-2-Clause
// One cable: both its ends, their modules, and which end to look at first.
import { ask } from './api.js';
import { html } from './dom.js';
import { clock, quantity, rate } from './format.js';
import { askHistory, historyCards } from './history.js';
import { badge, cableName, card, command, endNames, half, hostLink, linkState, nodeLink, note,
  portTitle } from './parts.js';
import { isoTime, parameter, timeRange } from './place.js';
import { sideBySideCard } from './table.js';

/**
 * @typedef {import('./api.js').Row} Row
 * @typedef {import('./table.js').Column} Column
 */

/**
 * @param {string} title @param {string} field @param {(value: any) => string} show
 * @returns {Column}
 */
const fact = (title, field, show = String) =>
  [title, field, row => row[field] === null ? '–' : show(row[field])];

/** @param {string} title @param {string} field @returns {Column} */
const count = (title, field) => [title, field, row =>
  `${row.lower_bound && row[field] !== null ? '≥ ' : ''}${quantity(row[field])}`, 'number'];

/** @param {number} value */
const exponent = value => value ? value.toExponential(1) : '0';

/** @type {Column} */
const END = ['End', row => endNames(row)[0], row => endNames(row)[0]];

/** @type {Column[]} */
const END_LINES = [
  ['Node', 'node_name', row => nodeLink(row.node_name, row.guid)],
  ['Port', 'port', row => portTitle(row.port, row.label)],
  ['Host', 'host', row => row.host ? hostLink(row.host) : '–'],
  fact('GUID', 'guid'),
  fact('LID', 'lid'),
  ['Link', 'bytes_per_s', linkState],
  ['Sends', 'xmit_bytes_per_s', row => rate(row.xmit_bytes_per_s), 'number'],
  ['Waits (est.)', 'wait_share', row => badge('wait', row.wait_share), 'number'],
  ['New errors', 'errors', row => badge('errors', row.errors), 'number'],
];

const WEEK_LINES = [
  END,
  ...['day', 'week'].flatMap(time => [
    count(`Errors, last ${time}`, `errors_${time}`),
    count(`Physical errors, last ${time}`, `physical_errors_${time}`),
    count(`Drops, last ${time}`, `drops_${time}`),
  ]),
];

const MODULE_LINES = [
  fact('Module', 'module', kind => kind.replace('_', ' ')),
  fact('Vendor', 'vendor'),
  fact('Part', 'part_number'),
  fact('Revision', 'revision'),
  fact('Serial number', 'serial_number'),
  fact('Length', 'length_m', metres => `${metres} m`),
  fact('Temperature', 'temperature_c', degrees => `${degrees.toFixed(1)} °C`),
  fact('Light in, weakest lane', 'rx_power_dbm', power => `${power} dBm`),
  fact('Light out, weakest lane', 'tx_power_dbm', power => `${power} dBm`),
  fact('BER before FEC', 'raw_ber', exponent),
  fact('BER after FEC', 'effective_ber', exponent),
  fact('Symbol BER', 'symbol_ber', exponent),
  fact('Last drop', 'drop_reason'),
  fact('Read at', 'diagnostics_time', clock),
];

/** @param {Row[]} ends @param {string} node @param {Row} status */
function advice(ends, node, status) {
  const first = ends.find(end => end.look_first);
  const { reason } = first || ends[0];
  return card('Which end to look at first', [],
    html('p', {}, first ? html('b', {}, `${endNames(first)[0]}: `) : null, `${reason}.`),
    note('For a ticket:'),
    command(`ibpm cable ${node}${timeRange().until && ` --until ${isoTime(status.until)}`}`));
}

/** @param {import('./api.js').Answer} cable */
function modules(cable) {
  const known = MODULE_LINES.filter(([, field]) =>
    cable.rows.some(row => row[String(field)] !== null));
  return known.length ? sideBySideCard('Modules', cable, [END, ...known]) : card('Modules', [],
    note('No reading is stored. Modules and light need the option diagnostics=on.'));
}

/** @param {Row} status @returns {Promise<import('./parts.js').Page>} */
export async function link(status) {
  const node = `${parameter('guid')}:${parameter('port')}`;
  const [cable, history] = await Promise.all([ask('cable', { node }), askHistory(node)]);
  const ends = await ask('ports',
    { node: cable.rows.map(row => `${row.guid}:${row.port}`).join() });
  const near = ends.rows.find(row => row.guid === cable.rows[0].guid &&
    row.port === cable.rows[0].port);
  if (!near) throw new Error(`${node} was not in the fabric at the end of this time`);
  const title = cableName(near);
  const rows = [near, ...ends.rows.filter(row => row !== near)];
  const week = sideBySideCard('Errors and drops', cable, WEEK_LINES);
  if (cable.warning) week.append(note(`Not seen: ${cable.warning.split('\n').join('; ')}.`));
  return { title, parts: [
    html('h1', {}, title),
    advice(cable.rows, node, status),
    half(sideBySideCard('Both ends', { ...ends, rows }, END_LINES)),
    half(week),
    modules(cable),
    ...historyCards(status, history, 'Traffic', endNames(near)),
  ] };
}
