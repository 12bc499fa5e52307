// SPDX-License-Identifier: BSD-2-Clause
// A switch with its ports as a grid or a table, or any other node.
import { ask } from './api.js';
import { CABLE_COLUMN, LOAD_COLUMNS } from './cards.js';
import { html } from './dom.js';
import { METRICS, level } from './format.js';
import { askHistory, historyCards } from './history.js';
import { badge, cableName, card, choices, chosenMetric, download, hostLink, legend, linkRate,
  linkState, metricChoices, nameOf, portTitle } from './parts.js';
import { addressOf, parameter } from './place.js';
import { tableCard } from './table.js';

const viewChoices = () => choices('view', { grid: 'Grid', table: 'Table' });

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
  return card('Ports', [metricChoices(), viewChoices(), download(ports)],
    html('div', { class: 'grid' }, ...cells), legend(metric));
}

/** @param {import('./api.js').Answer} ports @param {import('./dom.js').Child[]} tools */
function list(ports, tools) {
  return tableCard('Ports', ports, [
    CABLE_COLUMN,
    ['Link', 'bytes_per_s', linkState],
    ...LOAD_COLUMNS,
    ['Errors here', 'errors', row => badge('errors', row.errors), 'number'],
    ['Errors at the far end', 'peer_errors', row => badge('errors', row.peer_errors), 'number'],
  ], '', tools);
}

/** @param {import('./api.js').Row} status @returns {Promise<import('./parts.js').Page>} */
export async function node(status) {
  const guid = parameter('guid', 'none');
  const [ports, history] = await Promise.all([ask('ports', { node: guid }), askHistory(guid)]);
  const [first] = ports.rows;
  if (!first) throw new Error(`${guid} was not in the fabric at the end of this time`);
  const title = nameOf(first.node_name, first.guid), isSwitch = first.node_type === 'switch';
  return { title, parts: [
    html('h1', {}, title,
      html('small', {}, `${first.node_type} · ${first.guid} · LID ${first.lid || '–'}`,
        first.host && ' · in the host ', first.host && hostLink(first.host))),
    isSwitch && parameter('view') !== 'table' ? grid(ports) :
      list(ports, [isSwitch && viewChoices()]),
    ...historyCards(status, history, 'Traffic', ['this node', 'the far ends']),
  ] };
}
