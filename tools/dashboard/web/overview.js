// SPDX-License-Identifier: BSD-2-Clause
// What is wrong, is the data fresh, and where is the traffic?
import { ask } from './api.js';
import { CABLE_COLUMN, askRoots, errorCard, eventCard, incidentCard, rootsCard } from './cards.js';
import { charts } from './chart.js';
import { html } from './dom.js';
import { clock, plural, rate } from './format.js';
import { freshnessTimer } from './freshness.js';
import { badge, half, linkRate } from './parts.js';
import { timeRange } from './place.js';
import { tableCard } from './table.js';

/**
 * @typedef {import('./api.js').Row} Row
 * @typedef {import('./api.js').Answer} Answer
 */

const MARKED = 'link_down,link_up,link_changed,alert,gap,epoch,sm_state,window';
const ROWS = 8;
const UNREAD = 'nothing was read in this time';

/** @param {Row} problem */
const detail = problem => (problem.until ? `${problem.detail}, until ${clock(problem.until)}` :
  problem.detail);

/** @param {string} title @param {import('./dom.js').Child[]} content */
const tile = (title, ...content) =>
  html('section', {}, html('span', { class: 'faint' }, title), ...content);

/** @param {string} value @param {string} remark */
const figure = (value, remark, bad = false) =>
  [html('b', { class: bad ? 'bad' : '' }, value), html('span', { class: 'faint' }, remark)];

/** @param {Row} status */
function portsFigure({ end_ports: ports, end_ports_missed: missed }) {
  if (ports === null) return figure('–', UNREAD);
  return figure(ports.toLocaleString('en'), missed ? `${missed} did not answer` : 'all answered',
    missed > 0);
}

/** @param {Answer} problems */
function faultsFigure({ rows, unread }) {
  const cables = rows.length && rows[0].faulty_cables;
  if (unread) return figure('–', UNREAD);
  return figure(cables ? plural(cables, 'cable') : 'None', 'down, flapping or degraded',
    cables > 0);
}

/** @param {Row} status @param {Answer} problems @param {Row | undefined} latest */
function tiles(status, problems, latest) {
  return html('div', { class: 'tiles' },
    tile('Data', freshnessTimer()),
    tile('Linked ports', ...portsFigure(status)),
    tile('Link faults', ...faultsFigure(problems)),
    tile('Hosts send', ...latest ?
      figure(rate(latest.xmit_bytes_per_s), `at ${clock(latest.time)}`) : figure('–', UNREAD)));
}

/** @param {Answer} problems */
function problemCard(problems) {
  return tableCard('Links with a problem', { ...problems, most: ROWS }, [
    ['Problem', 'problem', row => html('span', { class: row.fault ? 'bad' : '' }, row.problem)],
    CABLE_COLUMN,
    ['Detail', 'detail', detail],
  ], 'No link was seen down, flapping or below its rate.');
}

/** @param {string} title @param {Answer} ports @param {string} metric */
function ranking(title, ports, metric) {
  return half(tableCard(title, { ...ports, truncated: false }, [
    CABLE_COLUMN,
    ['Link', 'bytes_per_s', linkRate, 'number'],
    [metric === 'wait' ? 'Waits (est.)' : 'Utilisation', `cable_${metric}`,
      row => badge(metric, row[`cable_${metric}`]), 'number'],
  ], `${metric === 'wait' ? 'No port waits' : 'No traffic'} in the last reading.`));
}

/** @param {Row} status @returns {Promise<import('./parts.js').Page>} */
export async function overview(status) {
  // The slowest come first, since the server takes them in order.
  const [roots, problems, busiest, waiting, series, errors, open, closed, events, alerts] =
    await Promise.all([
      askRoots(ROWS),
      ask('problems', { order: 'faults', limit: 200 }),
      ask('ports', { sort: 'utilisation', limit: ROWS }),
      ask('ports', { sort: 'wait', limit: ROWS }),
      ask('series'),
      ask('errors', { limit: ROWS }),
      ask('incidents', { state: 'open' }),
      ask('incidents', { state: 'closed' }),
      ask('events', { type: MARKED, limit: 200 }),
      ask('events', { type: 'alert', limit: ROWS }),
    ]);
  const title = timeRange().until ? 'Incidents open at the end of this time' : 'Open incidents';
  return { title: 'Overview', parts: [
    incidentCard(title, { ...open, most: 50 },
      open.warning ? 'None is on record.' : 'No incident is open.'),
    tiles(status, problems, series.rows[series.rows.length - 1]),
    half(problemCard(problems)),
    half(errorCard('New errors, worst first', errors)),
    ...charts({ status, series, events: events.rows }, 'Traffic of all hosts'),
    ranking('Busiest links', busiest, 'utilisation'),
    ranking('Most congested links', waiting, 'wait'),
    half(rootsCard(roots)),
    half(eventCard('Latest alerts', alerts)),
    incidentCard('Incidents that closed', { ...closed, most: ROWS }),
  ] };
}
