// SPDX-License-Identifier: BSD-2-Clause
// One cable, with both its ends.
import { ask } from './api.js';
import { charts } from './chart.js';
import { html } from './dom.js';
import { rate } from './format.js';
import { ERROR_COLUMNS, badge, cableName, endNames, eventCard, linkRate, nodeLink, portTitle,
  tableCard } from './parts.js';
import { parameter } from './place.js';

/** @type {import('./parts.js').Column[]} */
const END_COLUMNS = [
  ['Node', row => nodeLink(row.node_name, row.guid)],
  ['Port', row => portTitle(row.port, row.label), 'number'],
  ['GUID', row => row.guid],
  ['LID', row => String(row.lid || '–'), 'number'],
  ['Link', row => html('span', { class: row.state === 'active' ? '' : 'bad' }, linkRate(row))],
  ['Sends', row => rate(row.xmit_bytes_per_s), 'number'],
  ['Waits (est.)', row => badge('wait', row.wait_share), 'number'],
  ['New errors', row => badge('errors', row.errors), 'number'],
];

/** @type {import('./parts.js').Column} */
const BIT_ERROR_COLUMN = ['Bit error rate (est., after FEC)',
  row => row.bit_error_rate === null ? '–' : row.bit_error_rate.toExponential(1), 'number'];

/** @param {import('./api.js').Row} status @returns {Promise<import('./parts.js').Page>} */
export async function link(status) {
  const about = { node: `${parameter('guid')}:${parameter('port')}` };
  const [{ rows: [near] }, series, errors, events] = await Promise.all([ask('ports', about),
    ask('series', about), ask('errors', about), ask('events', { ...about, limit: 100 })]);
  const far = near.peer_guid ? `,${near.peer_guid}:${near.peer_port}` : '';
  const ends = await ask('ports', { node: about.node + far });
  return { title: cableName(near), parts: [
    html('h1', {}, cableName(near)),
    tableCard('Both ends', ends, END_COLUMNS, ''),
    tableCard('New errors', errors, [...ERROR_COLUMNS, BIT_ERROR_COLUMN], 'None in this time.'),
    ...charts({ status, series, events: events.rows }, 'Traffic', endNames(near)),
    eventCard('Events', events, 'None in this time.'),
  ] };
}
