// SPDX-License-Identifier: BSD-2-Clause
// What happened to a host, a node or a cable in the time range: incidents, charts, errors, events.
import { ask } from './api.js';
import { errorCard, eventCard, incidentCard } from './cards.js';
import { charts } from './chart.js';

/**
 * @typedef {import('./api.js').Answer} Answer
 * @typedef {{ series: Answer, errors: Answer, events: Answer, incidents: Answer }} History
 */

/** @type {import('./table.js').Column} */
const BIT_ERROR_COLUMN = ['Bit error rate (est., after FEC)', 'bit_error_rate',
  row => row.bit_error_rate === null ? '–' : row.bit_error_rate.toExponential(1), 'number'];

/** @param {string} node as for the command @returns {Promise<History>} */
export async function askHistory(node) {
  const [series, errors, events, incidents] = await Promise.all([ask('series', { node }),
    ask('errors', { node }), ask('events', { node, limit: 100 }), ask('incidents', { node })]);
  return { series, errors, events, incidents };
}

/**
 * @param {import('./api.js').Row} status @param {History} history
 * @param {string} title of the traffic chart
 * @param {[string, string]} ends what to call its own ports, and those at the cables' other ends
 */
export function historyCards(status, { series, errors, events, incidents }, title, ends) {
  return [
    ...incidents.rows.length ? [incidentCard('Incidents', { ...incidents, most: 8 })] : [],
    ...charts({ status, series, events: events.rows }, title, ends),
    errorCard('New errors at both ends', { ...errors, most: 20 }, BIT_ERROR_COLUMN),
    eventCard('Events', events),
  ];
}
