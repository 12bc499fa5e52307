// SPDX-License-Identifier: BSD-2-Clause
// The runs of measuring windows, and the report of one.
import { Silence, ask } from './api.js';
import { html } from './dom.js';
import { bytes, clock, percent, plural, quantity, rate } from './format.js';
import { cableLink, cableName, card, choices, hostLink, nodeLink, note,
  timeCell } from './parts.js';
import { addressOf, parameter, timeRange } from './place.js';
import { tableCard } from './table.js';

/**
 * @typedef {import('./api.js').Row} Row
 * @typedef {import('./table.js').Column} Column
 */

/** @type {Record<string, string>} */
const STATES = { running: 'running', stopped: 'stopped', deleted: 'deleted while running',
  expired: 'expired while running', unknown: 'end unknown' };

/** @type {Record<string, Column>} what a report's row is about, by the parameter `by` */
const SUBJECTS = {
  node: ['Node', 'node_name', row => nodeLink(row.node_name, row.guid), 'wide'],
  port: ['Cable', cableName, row => cableLink(row), 'wide'],
  host: ['Host', 'host', row => row.host ? hostLink(row.host) : '–', 'wide'],
  rail: ['Rail', 'rail', row => row.rail || '–', 'wide'],
};

/** @type {Column[]} */
const COUNTS = [
  ['Sent', 'xmit_bytes', row => bytes(row.xmit_bytes), 'number'],
  ['Received', 'rcv_bytes', row => bytes(row.rcv_bytes), 'number'],
  ['Errors', 'errors', row => quantity(row.errors), 'number'],
  ['Peer errors', 'peer_errors', row => quantity(row.peer_errors), 'number'],
];

/** @type {Column} */
const INCOMPLETE = ['Counts', 'incomplete', row =>
  row.incomplete && html('span', { class: 'bad' }, 'incomplete')];

/** @param {number | null} time */
const timeOrDash = time => time === null ? '–' : timeCell(time);

/** @param {Row} run @param {string} text */
function jobLink(run, text) {
  const hasTime = run.run && (run.stopped || run.state === 'running');
  const hasHosts = run.hosts || run.has_report && run.host_count !== 0;
  return hasTime && hasHosts ?
    html('a', { href: addressOf('job', { window: run.name, run: run.run }) }, text) : null;
}

/** @param {Row} run */
function period(run) {
  if (run.state === 'running') {
    return html('p', { id: 'period' }, 'From ', timeOrDash(run.started), timeRange().until ?
      ', still running at the end of this time: shown up to then.' :
      ', still running: shown up to the last sweep.');
  }
  return html('p', { id: 'period' }, 'From ', timeOrDash(run.started), ' to ',
    timeOrDash(run.stopped), run.state === 'stopped' ? '.' : `, ${STATES[run.state]}.`);
}

/** @param {Row} run @param {string} title */
async function reportOf(run, title) {
  const by = Object.keys(SUBJECTS).find(name => name === parameter('by')) || 'node';
  const tools = [jobLink(run, 'Was it the fabric?')];
  if (!run.has_report) {
    return card(title, tools, note('No report: this run has been deleted or has expired, or its ' +
      'file is not beside the database.'));
  }
  const answer = await ask('window', { name: run.name, run: run.run, by });
  return tableCard(title, { ...answer, most: 200 }, [
    SUBJECTS[by],
    ...COUNTS,
    ['Sent, rate', 'xmit_bytes_per_s', row => rate(row.xmit_bytes_per_s), 'number'],
    ['Received, rate', 'rcv_bytes_per_s', row => rate(row.rcv_bytes_per_s), 'number'],
    ['Share', 'share_percent',
      row => percent(row.share_percent === null ? null : row.share_percent / 100), 'number'],
    ['Wait', 'xmit_wait', row => quantity(row.xmit_wait), 'number'],
    INCOMPLETE,
  ], 'It has no ports.', [
    choices('by', { node: 'By node', port: 'By port', host: 'By host', rail: 'By rail' }),
    ...tools,
  ]);
}

/**
 * Without the parameter `run`, of the name's newest.
 * @param {string} name
 */
async function report(name) {
  const title = `Report of ${name}`;
  try {
    const [run] = (await ask('windows', { name, run: parameter('run'), limit: 1 })).rows;
    if (!run) return card(title, [], note('No such run is known up to the end of this time.'));
    const element = await reportOf(run, title);
    element.children[0].after(period(run));
    return element;
  } catch (error) {
    if (error instanceof Silence) throw error;
    return card(title, [], note(`No report: ${/** @type {Error} */ (error).message}.`));
  }
}

/** @param {Row} run */
function hostsOf({ hosts, host_count: count, ports }) {
  if (hosts && hosts.length <= 40) return hosts;
  return count ? plural(count, 'host') : plural(ports, 'port');
}

async function list() {
  // Windows come from events, which need no reading of the fabric.
  return tableCard('Measuring windows', { ...await ask('windows'), unread: false, most: 200 }, [
    ['Name', 'name', row => row.run ?
      html('a', { href: addressOf('windows', { name: row.name, run: row.run }) }, row.name) :
      row.name, 'wide'],
    ['State', 'state', row => STATES[row.state]],
    ['Started', 'started', row => timeOrDash(row.started)],
    ['Ended', 'stopped', row => timeOrDash(row.stopped)],
    ['Hosts', hostsOf, hostsOf],
    ...COUNTS,
    ['Evenness', 'evenness', row => row.evenness === null ? '–' : row.evenness.toFixed(2),
      'number'],
    INCOMPLETE,
    ['Job', 'name', row => jobLink(row, 'Verdict')],
  ], 'None ran in this time. `ibpm mark start NAME` makes one.');
}

/** @returns {Promise<import('./parts.js').Page>} */
export async function windows() {
  const name = parameter('name');
  // Each run has its own title, so that its report comes into view as a new page does.
  const start = /^\d{16}$/.test(parameter('run')) && clock(Number(parameter('run')) / 1e6);
  const title = name ? `Window ${name}${start ? ` of ${start}` : ''}` : 'Windows';
  return { title, parts: await Promise.all(name ? [report(name), list()] : [list()]) };
}
