// SPDX-License-Identifier: BSD-2-Clause
// What `ibpm job` says of some hosts in the page's time, or of a measuring window's hosts and time.
import { Silence, ask } from './api.js';
import { html } from './dom.js';
import { duration, plural } from './format.js';
import { cableLink, cableName, card, form, hostLink, note, timeCell } from './parts.js';
import { addressOf, parameter } from './place.js';
import { tableCard } from './table.js';

/** @typedef {import('./api.js').Row} Row */

/** @type {Record<string, string>} */
const VERDICT_STYLES = { suspect: 'critical', unknown: 'warning', clean: 'info' };
const MOST_HOSTS = 200;

/** @param {Row} job */
function links(job) {
  return ['own', 'routed', 'possible'].filter(kind => kind === 'own' || job[`${kind}_links`])
    .map(kind => `${job[`${kind}_links`].toLocaleString('en')} ${kind}`).join(', ');
}

/** @param {Row} job */
function verdictCard(job) {
  const name = parameter('window');
  const report = name && html('a', { href: addressOf('windows', { name, run: parameter('run') }) },
    'The window’s report');
  return card('Verdict', [report],
    html('p', { id: 'verdict' },
      html('span', { class: `badge ${VERDICT_STYLES[job.verdict]}` }, job.verdict),
      ` ${job.summary}`),
    html('p', {}, `${plural(job.hosts, 'host')} from `, timeCell(job.since), ' to ',
      timeCell(job.until), `; links: ${links(job)}`),
    ...job.unread.map((/** @type {string} */ line) =>
      html('p', {}, html('span', { class: 'bad' }, 'Not seen: '), line)),
    ...job.notes.map((/** @type {string} */ line) => note(`Note: ${line}`)));
}

/** @param {import('./api.js').Answer} answer */
function findingsCard(answer) {
  return tableCard('Findings', { ...answer, rows: answer.rows[0].findings, most: 200 }, [
    ['Kind', 'kind', row => row.kind.replace('_', ' ')],
    ['Cable', cableName, row => cableLink(row), 'wide'],
    ['Finding', 'reason', row => row.reason, 'wide'],
    ['Host', 'host', row => row.host && hostLink(row.host)],
    ['Certainty', 'certainty', row => row.certainty],
    ['Since', 'since', row => timeCell(row.since)],
    ['For', row => row.until - row.since, row => duration(row.until - row.since), 'number'],
  ], '');
}

/** @param {Row} job */
function hostsCard({ host_names: names, unknown_hosts: unknown }) {
  return card('Hosts', [],
    html('p', { id: 'hosts' }, ...names.slice(0, MOST_HOSTS).flatMap(
      (/** @type {string} */ name, /** @type {number} */ at) => [at ? ', ' : '', hostLink(name)]),
    names.length > MOST_HOSTS && ` and ${names.length - MOST_HOSTS} more`),
    unknown.length > 0 && note(`Not identified: ${unknown.slice(0, MOST_HOSTS).join(', ')}` +
      `${unknown.length > MOST_HOSTS ? ' and more' : ''}`));
}

/** @param {import('./place.js').Parameters} subject */
async function judgement(subject) {
  try {
    const answer = await ask('job', subject);
    const [found] = answer.rows;
    return [verdictCard(found), ...found.findings.length ? [findingsCard(answer)] : [],
      hostsCard(found)];
  } catch (error) {
    if (error instanceof Silence) throw error;
    const { message } = /** @type {Error} */ (error);
    return [card('No verdict', [], html('p', { class: 'bad' }, message))];
  }
}

/** @returns {Promise<import('./parts.js').Page>} */
export async function job() {
  const hosts = parameter('hosts'), name = parameter('window');
  const title = name ? `Job of window ${name}` : 'Job';
  const choice = card('Was it the fabric?', [],
    form([['hosts', 'Hosts', 'n[01-16],oss1']], 'Judge', { window: null, run: null }),
    html('p', { class: 'faint' },
      'Give the job’s hosts and choose its time above, or take both from a ',
      html('a', { href: addressOf('windows') }, 'measuring window'), '.'));
  if (!hosts && !name) return { title, parts: [choice] };
  const parts = await judgement({ hosts, window: name, run: parameter('run') });
  return { title, parts: name ? [html('h1', {}, title), ...parts, choice] : [choice, ...parts] };
}
