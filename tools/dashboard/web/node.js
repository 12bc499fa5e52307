// SPDX-License-Identifier: BSD-2-Clause
// A switch with its ports as a grid, or any other node.
import { ask } from './api.js';
import { charts } from './chart.js';
import { html } from './dom.js';
import { METRICS, level, rate } from './format.js';
import { ERROR_COLUMNS, badge, cableLink, cableName, card, chosenMetric, download, eventCard,
  legend, linkRate, metricChoices, nameOf, portTitle, tableCard } from './parts.js';
import { addressOf, parameter } from './place.js';

/** @param {import('./api.js').Answer} ports */
function grid(ports) {
  const metric = chosenMetric();
  const cells = ports.rows.map(row => {
    const value = row[`cable_${metric}`];
    const down = row.state === 'down';
    return html('a', {
      href: addressOf('link', { guid: row.guid, port: row.port }),
      class: down ? 'down' : level(metric, value),
      title: `${cableName(row)}, ${linkRate(row)}`,
    }, html('b', {}, portTitle(row.port, row.label)),
    html('span', {}, down ? 'down' : METRICS[metric].show(value)),
    html('span', {}, nameOf(row.peer_name, row.peer_guid)));
  });
  return card('Ports', [metricChoices(), download(ports)], html('div', { class: 'grid' }, ...cells),
    legend(metric));
}

/** @param {import('./api.js').Answer} ports */
function list(ports) {
  return tableCard('Ports', ports, [
    ['Cable', row => cableLink(row)],
    ['Link', linkRate],
    ['Sent', row => rate(row.xmit_bytes_per_s), 'number'],
    ['Received', row => rate(row.rcv_bytes_per_s), 'number'],
    ['Utilisation', row => badge('utilisation', row.cable_utilisation), 'number'],
    ['Waits (est.)', row => badge('wait', row.cable_wait), 'number'],
    ['Errors', row => badge('errors', row.cable_errors), 'number'],
  ], '');
}

/** @param {import('./api.js').Row} status @returns {Promise<import('./parts.js').Page>} */
export async function node(status) {
  const about = { node: parameter('guid', 'none') };
  const [ports, series, errors, events] = await Promise.all([ask('ports', about),
    ask('series', about), ask('errors', { ...about, limit: 20 }),
    ask('events', { ...about, limit: 100 })]);
  const [first] = ports.rows;
  const title = nameOf(first.node_name, first.guid);
  return { title, parts: [
    html('h1', {}, title,
      html('small', {}, `${first.node_type} · ${first.guid} · LID ${first.lid || '–'}`)),
    first.node_type === 'switch' ? grid(ports) : list(ports),
    ...charts({ status, series, events: events.rows }, 'Traffic'),
    tableCard('New errors on its cables', errors, ERROR_COLUMNS, 'None in this time.'),
    eventCard('Events', events, 'None in this time.'),
  ] };
}
