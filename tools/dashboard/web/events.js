// SPDX-License-Identifier: BSD-2-Clause
// Events and alerts, with filters.
import { ask } from './api.js';
import { html } from './dom.js';
import { choices, eventCard } from './parts.js';
import { addressWith, parameter } from './place.js';

/** @type {Record<string, [string, string]>} each kind's title and event types */
const KINDS = {
  all: ['All', ''],
  alerts: ['Alerts', 'alert'],
  links: ['Links', 'link_down,link_up,link_changed'],
  nodes: ['Nodes', 'node_renamed,lid_changed,node_silent,node_answers'],
  counters: ['Counters', 'counter_cleared,counter_reset,counter_stuck,port_error,epoch,gap'],
  sm: ['Subnet manager', 'trap,subnet_up,sm_sweep_start,sm_sweep_done,routing_done,sm_state'],
};

/** @returns {Promise<import('./parts.js').Page>} */
export async function events() {
  const [, type] = KINDS[parameter('kind')] || KINDS.all;
  const found = await ask('events',
    { type, severity: parameter('severity'), text: parameter('text'), limit: 300 });
  const text = html('input', { id: 'filter', type: 'search', value: parameter('text'),
    placeholder: 'Text, name or GUID', 'aria-label': 'Filter by text' });
  text.addEventListener('change', () => { location.hash = addressWith({ text: text.value }); });
  return { title: 'Events', parts: [eventCard('Events', found, 'No such event in this time.', [
    choices('kind', Object.fromEntries(Object.entries(KINDS).map(([kind, [title]]) =>
      [kind, title]))),
    choices('severity', { info: 'Any severity', warning: 'Warnings' }),
    text,
  ])] };
}
