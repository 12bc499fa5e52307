// SPDX-License-Identifier: BSD-2-Clause
// Calls the server's API, for the time range that the page shows.
import { timeRange, toQuery } from './place.js';

/**
 * @typedef {Record<string, any>} Row with the fields that ibpm-api(7) gives for its route
 * @typedef {object} Answer
 * @property {Row[]} rows
 * @property {boolean} truncated there are more rows
 * @property {string} warning what the range lacks for this answer, or nothing
 * @property {boolean} unread nothing at all was read in the range
 * @property {string} csv the address of all rows
 */

// The server gives up on a query after 5 s, and says so.
const TIMEOUT_MS = 8000;
const STATUS_TIMEOUT_MS = 4000;
// The pages of these routes show their warnings where they apply.
const OWN_WARNINGS = ['cable', 'path'];

/** The server gave no answer, as opposed to a refusal. */
export class Silence extends Error {}

/** @type {Set<AbortController>} */
const pending = new Set();
/** @type {Map<string, string>} what the answers since the last status lack, by its words */
const gaps = new Map();
let unread = false;

/** Returns each line of those answers' warnings once. */
export const warnings = () => [...gaps.values()];

/** Gives up all requests, so that the server can drop their queries. */
export function cancelRequests() {
  pending.forEach(request => request.abort());
}

/** @param {string} address @param {number} timeoutMs */
async function get(address, timeoutMs) {
  const request = new AbortController();
  const timer = setTimeout(() => request.abort(), timeoutMs);
  pending.add(request);
  try {
    const response = await fetch(address, { signal: request.signal });
    return { response, body: await response.json() };
  } catch (error) {
    // A proxy's error page, which is not JSON, comes here too.
    throw new Silence(request.signal.aborted ? `it took more than ${timeoutMs / 1000} s` :
      'see whether ibpm serve is running');
  } finally {
    clearTimeout(timer);
    pending.delete(request);
  }
}

/** @param {string} route @param {import('./place.js').Parameters} parameters */
export const csvAddress = (route, parameters) =>
  `api/${route}${toQuery({ ...timeRange(), ...parameters, format: 'csv', limit: 100000 })}`;

/**
 * @param {string} route
 * @param {import('./place.js').Parameters} parameters
 * @returns {Promise<Answer>}
 */
export async function ask(route, parameters = {}, timeoutMs = TIMEOUT_MS) {
  const csv = csvAddress(route, parameters);
  const { response, body } =
    await get(`api/${route}${toQuery({ ...timeRange(), ...parameters })}`, timeoutMs);
  if (!response.ok) throw new Error(body.error || `the server answered ${response.status}`);
  const warning = decodeURIComponent(response.headers.get('Ibpm-Warning') || '');
  if (route === 'status') gaps.clear();
  // A gap that lasts until now ends at another time in each answer.
  for (const line of OWN_WARNINGS.includes(route) ? [] : warning.split('\n').filter(Boolean))
    gaps.set(line.replace(/ \d{4}-\S+ \S+/g, ''), line);
  return { rows: body, truncated: response.headers.has('Ibpm-Truncated'), warning, unread, csv };
}

/** @returns {Promise<Row | undefined>} nothing before the first sweep */
export async function askStatus() {
  const [status] = (await ask('status', {}, STATUS_TIMEOUT_MS)).rows;
  unread = !status || status.end_time === null;
  return status;
}
