// SPDX-License-Identifier: BSD-2-Clause
// A host, with its rails side by side.
import { ask } from './api.js';
import { LOAD_COLUMNS } from './cards.js';
import { html } from './dom.js';
import { compareNames, plural } from './format.js';
import { askHistory, historyCards } from './history.js';
import { badge, endNames, linkState, nameOf, nodeLink } from './parts.js';
import { addressOf, parameter } from './place.js';
import { sideBySideCard } from './table.js';

/** @typedef {import('./api.js').Row} Row */

/** @param {Row[]} rails @returns {(row: Row) => string} what tells each from the others */
function railNamer(rails) {
  return row => (row.rail || nameOf(row.node_name, row.guid)) +
    (rails.filter(other => other.guid === row.guid).length > 1 ? ` port ${row.port}` : '');
}

/** @param {Row} status @returns {Promise<import('./parts.js').Page>} */
export async function host(status) {
  const node = parameter('name', 'none');
  const [rails, history] = await Promise.all([ask('ports', { node }), askHistory(node)]);
  const railName = railNamer(rails.rows);
  const title = rails.rows.length && rails.rows[0].host || node;
  rails.rows.sort((a, b) => compareNames(railName(a), railName(b)));
  return { title, parts: [
    html('h1', {}, title, html('small', {}, `host · ${plural(rails.rows.length, 'rail')} · `,
      html('a', { href: addressOf('path', { from: title }) }, 'path to another host'))),
    sideBySideCard('Rails', rails, [
      ['Rail', railName, row => nodeLink(railName(row), row.guid)],
      ['Cabled to', row => endNames(row)[1], row =>
        html('a', { href: addressOf('link', { guid: row.guid, port: row.port }) },
          row.peer_guid ? endNames(row)[1] : 'unknown')],
      ['Link', 'bytes_per_s', linkState],
      ['LID', 'lid', row => String(row.lid || '–'), 'number'],
      ...LOAD_COLUMNS,
      ['Errors at the host', 'errors', row => badge('errors', row.errors), 'number'],
      ['Errors at the switch', 'peer_errors', row => badge('errors', row.peer_errors), 'number'],
    ]),
    ...historyCards(status, history, 'Traffic of all rails', ['this host', 'the far ends']),
  ] };
}
