// SPDX-License-Identifier: BSD-2-Clause
// One incident, with its cables, hosts and timeline.
import { ask } from './api.js';
import { CABLE_COLUMN, eventCard, severityBadge, stateOf } from './cards.js';
import { html } from './dom.js';
import { clock, duration, plural, rate } from './format.js';
import { badge, card, command, facts, half, hostLink, linkState, note } from './parts.js';
import { isoTime, parameter, timeRange } from './place.js';
import { tableCard } from './table.js';

/** @typedef {import('./api.js').Row} Row */

// What led up to it belongs to its timeline, and so does the sweep that follows its end.
const BEFORE_S = 600, AFTER_S = 60;
const MOST_ROWS = 100;

/** @param {Row} incident @param {Row} status */
function summary(incident, status) {
  const { id, kind, state, opened, closed, links, hosts } = incident;
  return card('Summary', [], facts([
    ['Severity', severityBadge(incident)],
    ['Kind', kind],
    ['State', stateOf(incident)],
    ['Note', incident.note],
    ['Opened', clock(opened)],
    ['Closed', closed && clock(closed)],
    [closed ? 'Lasted' : 'Open for', duration(Math.max((closed || status.until) - opened, 0))],
    ['Size', `${plural(links, 'link')}, ${plural(incident.host_count, 'host')}`],
    ['Hosts', hosts],
  ]), !closed && note(state === 'open' ?
    'To say that it is known, run this where the manager runs:' :
    'To take the acknowledgement back, run this where the manager runs:'),
  !closed && command(state === 'open' ? `ibpm ack ${id}` : `ibpm unack ${id}`));
}

/** @param {Row} status @returns {Promise<import('./parts.js').Page>} */
export async function incident(status) {
  const id = parameter('id', 'none');
  const [found] = (await ask('incidents', { id })).rows;
  const isOver = found.closed && found.closed + AFTER_S < Math.min(status.until, status.settled);
  const about = { incident: id, since: isoTime(found.opened - BEFORE_S),
    until: isOver ? isoTime(found.closed + AFTER_S) : timeRange().until };
  const [cables, hosts, events] = await Promise.all([ask('ports', { ...about, limit: 5000 }),
    ask('hosts', { ...about, limit: 5000 }), ask('events', { ...about, limit: 200 })]);
  const title = `Incident ${found.id}`;
  // These tables are of the incident's time, and not of the page's range.
  const own = { unread: false, most: MOST_ROWS };
  return { title, parts: [
    html('h1', {}, `${title}: ${found.message}`),
    summary(found, status),
    half(tableCard('Cables', { ...cables, ...own }, [
      CABLE_COLUMN,
      [found.closed ? 'Link after it' : 'Link', 'state', linkState],
      ['Errors', 'cable_errors', row => badge('errors', row.cable_errors), 'number'],
    ], 'It is about no cable.')),
    half(tableCard('Hosts', { ...hosts, ...own }, [
      ['Host', 'host', row => hostLink(row.host)],
      ['Rails up', 'active_rails', row => `${row.active_rails} of ${row.rails}`, 'number'],
      ['Sends', 'xmit_bytes_per_s', row => rate(row.xmit_bytes_per_s), 'number'],
      ['Errors', 'cable_errors', row => badge('errors', row.cable_errors), 'number'],
    ], 'No host is on its cables.')),
    eventCard('Timeline', { ...events, unread: false }, 'No event of it is kept.'),
  ] };
}
