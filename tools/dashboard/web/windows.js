// SPDX-License-Identifier: BSD-2-Clause
// Measuring windows. The database has their events; a report needs the window's own file.
import { ask } from './api.js';
import { html } from './dom.js';
import { bytes, percent, quantity, rate } from './format.js';
import { cableLink, card, choices, nodeLink, note, tableCard, timeCell } from './parts.js';
import { addressOf, parameter } from './place.js';

/** @param {import('./api.js').Row} event */
const nameIn = event => event.message.split(' ')[1];

/** @param {string} name */
async function report(name) {
  const by = parameter('by', 'node');
  const title = `Report of ${name}`;
  try {
    return tableCard(title, await ask('window', { name, by }), [
      by === 'port' ? ['Cable', row => cableLink(row)] :
        ['Node', row => nodeLink(row.node_name, row.guid)],
      ['Sent', row => bytes(row.xmit_bytes), 'number'],
      ['Received', row => bytes(row.rcv_bytes), 'number'],
      ['Sent, rate', row => rate(row.xmit_bytes_per_s), 'number'],
      ['Received, rate', row => rate(row.rcv_bytes_per_s), 'number'],
      ['Share', row => percent(row.share_percent === null ? null : row.share_percent / 100),
        'number'],
      ['Wait', row => quantity(row.xmit_wait), 'number'],
      ['Errors', row => quantity(row.errors), 'number'],
      ['Peer errors', row => quantity(row.peer_errors), 'number'],
      ['', row => row.incomplete && html('span', { class: 'bad' }, 'incomplete')],
    ], 'It has no ports.', [choices('by', { node: 'By node', port: 'By port' })]);
  } catch (error) {
    return card(title, [], note(`No report: ${/** @type {Error} */ (error).message}.`));
  }
}

/** @returns {Promise<import('./parts.js').Page>} */
export async function windows() {
  const events = await ask('events', { type: 'window', limit: 400 });
  const latest = new Map(events.rows.map(event => [nameIn(event), event]));
  const rows = [...latest.values()].sort((a, b) => b.id - a.id);
  const list = tableCard('Measuring windows', { ...events, rows }, [
    ['Name', row => row.value ? nameIn(row) :
      html('a', { href: addressOf('windows', { name: nameIn(row) }) }, nameIn(row))],
    ['Last edge', row => timeCell(row.time)],
    ['Summary', row => row.message.replace(/^window \S+ of /, '')
      .replace(/(\d+) bytes sent, (\d+)/, (/** @type {string[]} */ ...[, sent, received]) =>
        `${bytes(Number(sent))} sent, ${bytes(Number(received))}`)],
  ], 'None began or ended in this time. `ibpm mark start NAME` makes one.');
  const name = parameter('name');
  return { title: 'Windows', parts: name ? [await report(name), list] : [list] };
}
