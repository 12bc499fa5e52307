// SPDX-License-Identifier: BSD-2-Clause
// Is the data fresh, what is wrong now, and where is the traffic?
import { ask } from './api.js';
import { charts } from './chart.js';
import { html } from './dom.js';
import { clock, duration, plural, rate } from './format.js';
import { ERROR_COLUMNS, ROOT_COLUMNS, badge, cableLink, eventCard, half, linkRate,
  tableCard } from './parts.js';

/** @typedef {import('./api.js').Row} Row */

const MARKED = 'link_down,link_up,link_changed,alert,gap,epoch,sm_state,window';
const ROWS = 8;

/** @param {Row} status */
export const age = status => duration(Math.max(status.now - status.time, 0));

/** @param {Row} status */
export function isStale(status) {
  return status.now > status.fresh_until;
}

/** @param {Row} problem one that has ended is no longer a fault */
const isFault = problem => !problem.until && !['rebooted', 'dropped'].includes(problem.problem);

/** @param {Row} problem */
const detail = problem => (problem.until ? `${problem.detail}, until ${clock(problem.until)}` :
  problem.detail);

/** @param {string} title @param {string} value @param {string} detail */
function tile(title, value, detail, bad = false) {
  return html('section', {}, html('span', { class: 'faint' }, title),
    html('b', { class: bad ? 'bad' : '' }, value), html('span', { class: 'faint' }, detail));
}

/** @param {Row} status @param {Row[]} problems @param {Row | undefined} latest */
function tiles(status, problems, latest) {
  const faults = problems.filter(isFault).length;
  return html('div', { class: 'tiles' },
    tile('Data', isStale(status) ? `Stale: ${age(status)} old` : 'Fresh',
      `last sweep ${clock(status.time)}`, isStale(status)),
    tile('Linked ports', status.ports.toLocaleString('en'), status.ports_missed ?
      `${status.ports_missed} did not answer` : 'all answered', status.ports_missed > 0),
    tile('Link faults', faults ? plural(faults, 'fault') : 'None', 'down, flapping or degraded',
      faults > 0),
    tile('Hosts send', rate(latest ? latest.xmit_bytes_per_s : null),
      latest ? `at ${clock(latest.time)}` : 'nothing was read in this time'));
}

/** @param {string} title @param {import('./api.js').Answer} ports @param {string} metric */
function ranking(title, ports, metric) {
  return half(tableCard(title, { ...ports, truncated: false }, [
    ['Cable', row => cableLink(row)],
    ['Link', linkRate, 'number'],
    [metric === 'wait' ? 'Waits (est.)' : 'Utilisation',
      row => badge(metric, row[`cable_${metric}`]), 'number'],
  ], metric === 'wait' ? 'No port waits.' : 'No traffic.'));
}

/** @param {Row} status @returns {Promise<import('./parts.js').Page>} */
export async function overview(status) {
  const [series, events, alerts, problems, errors, roots, busiest, waiting] = await Promise.all([
    ask('series'), ask('events', { type: MARKED, limit: 200 }),
    ask('events', { type: 'alert', limit: ROWS }), ask('problems', { limit: 100000 }),
    ask('errors', { limit: ROWS }), ask('congestion', { limit: ROWS }),
    ask('ports', { sort: 'utilisation', limit: ROWS }), ask('ports', { sort: 'wait', limit: ROWS }),
  ]);
  const faultsFirst = [...problems.rows].sort((a, b) => Number(isFault(b)) - Number(isFault(a)));
  const worst = { ...problems, rows: faultsFirst.slice(0, ROWS),
    truncated: problems.rows.length > ROWS };
  return { title: 'Overview', parts: [
    tiles(status, problems.rows, series.rows[series.rows.length - 1]),
    half(tableCard('Links with a problem', worst, [
      ['Problem', row => html('span', { class: isFault(row) ? 'bad' : '' }, row.problem)],
      ['Cable', row => cableLink(row), 'cable'],
      ['Detail', detail],
    ], status.warning ? 'None in what was read.' : 'Every link is up, steady and at full rate.')),
    half(tableCard('New errors, worst first', errors, ERROR_COLUMNS,
      status.warning ? 'None in what was read.' : 'None in this time.')),
    ...charts({ status, series, events: events.rows }, 'Traffic of all hosts'),
    ranking('Busiest links', busiest, 'utilisation'),
    ranking('Most congested links', waiting, 'wait'),
    half(tableCard('Roots of congestion', roots, ROOT_COLUMNS, 'No congestion.')),
    half(eventCard('Latest alerts', alerts, 'None in this time.')),
  ] };
}
