// SPDX-License-Identifier: BSD-2-Clause
// Formats figures for people. An unknown value is shown as a dash, never as 0.

/** @typedef {number | null} Figure */

/** @param {Figure} value */
export function quantity(value, unit = '') {
  if (value === null || Number.isNaN(value)) return '–';
  let step = 0;
  for (; value >= 999.5 && step < 6; step++) value /= 1000;
  return `${Number(value.toPrecision(3))} ${' kMGTPE'[step].trim()}${unit}`.trim();
}

/** @param {Figure} value */
export const bytes = value => quantity(value, 'B');

/** @param {Figure} value */
export const rate = value => quantity(value, 'B/s');

/** @param {Figure} share from 0 to 1 */
export function percent(share) {
  if (share === null) return '–';
  if (share > 0 && share < 0.001) return '< 0.1 %';
  return `${Number((100 * share).toFixed(share < 0.1 ? 1 : 0))} %`;
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 120) return `${Number(seconds.toFixed(seconds < 10 ? 1 : 0))} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  return seconds < 172800 ? `${Math.round(seconds / 3600)} h` : `${Math.round(seconds / 86400)} d`;
}

/** @param {number} time Unix seconds @returns {string} such as "+01:00", or "UTC" */
export function zone(time) {
  const minutes = -new Date(time * 1000).getTimezoneOffset();
  if (!minutes) return 'UTC';
  return (minutes < 0 ? '-' : '+') + new Date(Math.abs(minutes) * 6e4).toISOString().slice(11, 16);
}

/** @param {number} time Unix seconds @returns {string} such as "2026-03-01 03:12:30" */
export function localTime(time) {
  const offsetMs = new Date(time * 1000).getTimezoneOffset() * 6e4;
  return new Date(time * 1000 - offsetMs).toISOString().slice(0, 19).replace('T', ' ');
}

/** @param {number} time Unix seconds; the result can be given to `ibpm --since` */
export const clock = time => `${localTime(time)} ${zone(time)}`;

/** Orders names as people do, with n9 before n10. */
export const compareNames = new Intl.Collator('en', { numeric: true }).compare;

/** @param {number} count @param {string} noun */
export function plural(count, noun) {
  const ending = noun.endsWith('h') ? 'es' : 's';
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : ending}`;
}

/**
 * The metrics that links can be coloured by. `steps` are the thresholds between colour levels.
 * @type {Record<string, { title: string, steps: number[], show: (value: Figure) => string }>}
 */
export const METRICS = {
  utilisation: { title: 'Utilisation', steps: [0.01, 0.25, 0.5, 0.85], show: percent },
  wait: { title: 'Wait', steps: [0.001, 0.01, 0.05, 0.2], show: percent },
  errors: { title: 'Errors', steps: [1, 10, 100, 1000], show: quantity },
};

/** @param {string} metric @param {Figure} value @returns {string} a class of style.css */
export function level(metric, value) {
  if (value === null) return 'unknown';
  return `level-${METRICS[metric].steps.filter(step => value >= step).length}`;
}
