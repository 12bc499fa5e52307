// SPDX-License-Identifier: BSD-2-Clause
// Calls the server's API, for the time range that the page shows.
import { timeRange, toQuery } from './place.js';

/**
 * @typedef {Record<string, any>} Row with the fields that docs/dashboard.md gives for its route
 * @typedef {{ rows: Row[], truncated: boolean, csv: string }} Answer
 */

/**
 * @param {string} route
 * @param {import('./place.js').Parameters} parameters
 * @returns {Promise<Answer>}
 */
export async function ask(route, parameters = {}) {
  const all = { ...timeRange(), ...parameters };
  const response = await fetch(`api/${route}${toQuery(all)}`).catch(() => {
    throw new Error('the server does not answer; is `ibpm serve` running?');
  });
  const body = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(body.error || `the server answered ${response.status}`);
  return {
    rows: body,
    truncated: response.headers.has('Ibpm-Truncated'),
    csv: `api/${route}${toQuery({ ...all, format: 'csv', limit: 100000 })}`,
  };
}
