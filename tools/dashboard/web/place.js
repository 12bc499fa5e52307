// SPDX-License-Identifier: BSD-2-Clause
// The URL holds the page's whole state, so that it can be shared: #/page?name=value&...

export const DEFAULT_RANGE = '1h';

/** @typedef {Record<string, string | number | null>} Parameters */

export function here() {
  const [path, ...query] = location.hash.replace(/^#\/?/, '').split('?');
  return { page: path || 'overview', parameters: new URLSearchParams(query.join('?')) };
}

/** @param {string} name @param {string} fallback */
export function parameter(name, fallback = '') {
  return here().parameters.get(name) || fallback;
}

/** With only an end, the server takes the hour before it. */
export function timeRange() {
  const until = parameter('until');
  return { since: parameter('since', until ? '' : DEFAULT_RANGE), until };
}

/** @param {Parameters} parameters those that are empty are left out */
export function toQuery(parameters) {
  const given = Object.entries(parameters).filter(([, value]) => value !== null && value !== '');
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return given.length ? `?${query}`.replace(/%3A/g, ':') : '';
}

/**
 * Returns the URL of another page, with the same time range.
 * @param {string} page @param {Parameters} parameters
 */
export function addressOf(page, parameters = {}) {
  const time = { since: parameter('since'), until: parameter('until') };
  return `#/${page}${toQuery({ ...time, ...parameters })}`;
}

/** @param {Parameters} changes to this page's parameters */
export function addressWith(changes) {
  return addressOf(here().page, { ...Object.fromEntries(here().parameters), ...changes });
}

/** @param {number} time Unix seconds, which are rounded up to the millisecond */
export const isoTime = time => new Date(Math.ceil(time * 1000)).toISOString().replace('.000', '');

/**
 * Returns the parameters of a fixed range. It ends no later than what is stored, so that a sweep
 * which is still on its way cannot change the figures.
 * @param {import('./api.js').Row} status @param {number} since @param {number} until
 */
export function fixedRange(status, since, until) {
  return { since: isoTime(since),
    until: isoTime(since < status.settled ? Math.min(until, status.settled) : until) };
}
