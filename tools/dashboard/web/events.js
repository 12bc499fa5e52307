// SPDX-License-Identifier: BSD-2-Clause
// Events and alerts, with filters.
import { ask, csvAddress } from './api.js';
import { eventCard } from './cards.js';
import { html } from './dom.js';
import { choices } from './parts.js';
import { addressWith, here, parameter } from './place.js';

/** @type {Record<string, [string, string]>} each kind's title and event types */
const KINDS = {
  all: ['All', ''],
  incidents: ['Incidents', 'incident'],
  alerts: ['Alerts', 'alert'],
  links: ['Links', 'link_down,link_up,link_changed'],
  nodes: ['Nodes', 'node_renamed,lid_changed,node_silent,node_answers'],
  counters: ['Counters', 'counter_cleared,counter_reset,counter_stuck,port_error,epoch,gap'],
  sm: ['Subnet manager', 'trap,subnet_up,sm_sweep_start,sm_sweep_done,routing_done,sm_state'],
};
const TYPING_MS = 300;

let typing = 0;

/**
 * Of a whole row its last cell counts, and of a cable its first port.
 * @param {string} text
 */
const meaningOf = text => String(text.trim().split('\t').pop()).split(/ [↔→] /)[0]
  .replace(/^(.*:\d+) \([\d/]+\)$/, '$1');

/** @param {string} text */
const filters = text => ({ type: (KINDS[parameter('kind')] || KINDS.all)[1],
  severity: parameter('severity'), text: meaningOf(text) });

/** @returns {Promise<import('./parts.js').Page>} */
export async function events() {
  const filter = html('input', { id: 'filter', type: 'search', value: parameter('text'),
    placeholder: 'Host, port or text', 'aria-label': 'Filter by host, port or text',
    autocapitalize: 'none', spellcheck: 'false' });
  const found = await ask('events', { ...filters(parameter('text')), limit: 300 });
  const card = eventCard('Events', found, 'No such event in this time.', [
    choices('kind', Object.fromEntries(Object.entries(KINDS).map(([kind, [title]]) =>
      [kind, title]))),
    choices('severity', { info: 'Any severity', warning: 'Warnings' }),
    filter,
  ]);
  filter.addEventListener('input', () => {
    // The CSV follows at once, since it may be clicked before the table does.
    card.querySelectorAll('a[download]').forEach(link =>
      link.setAttribute('href', csvAddress('events', filters(filter.value))));
    clearTimeout(typing);
    typing = setTimeout(() => {
      if (here().page === 'events') location.replace(addressWith({ text: filter.value }));
    }, TYPING_MS);
  });
  return { title: 'Events', parts: [card] };
}
