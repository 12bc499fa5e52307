// SPDX-License-Identifier: BSD-2-Clause
// Says how old the figures on show are. It counts on by itself, whatever the server does.
import { html, one } from './dom.js';
import { clock, duration } from './format.js';
import { timeRange } from './place.js';

// With no refresh for this long, the page no longer stands for now.
const PAUSED_AFTER_S = 12;

/** @type {import('./api.js').Row | undefined} of the page on show */
let status;
// These two are by this device's clock, which need not agree with the server's.
let shownAt = 0;
let answeredAt = Date.now();
let isPinned = false;
let silence = '';

/** @param {number} time in ms */
const secondsSince = time => Math.max(Date.now() - time, 0) / 1000;

/** @returns {{ state: string, detail: string, bad: boolean }} */
function freshness() {
  if (!status) return { state: silence ? 'No server' : 'No data', detail: '', bad: true };
  const waited = secondsSince(shownAt);
  const ago = (/** @type {number} */ time) =>
    `${duration(Math.max(Math.round(Number(status && status.now) + waited - time), 0))} ago`;
  const detail = `last sweep ${ago(status.time)}`;
  if (silence) return { state: 'No server', detail, bad: true };
  if (isPinned && status.until <= status.now)
    return { state: 'Pinned', detail: `ends ${ago(status.until)}`, bad: false };
  if (status.now > status.fresh_until) return { state: 'Stale', detail, bad: true };
  if (waited > PAUSED_AFTER_S || !one('#live').checked)
    return { state: 'Paused', detail, bad: status.now + waited > status.fresh_until };
  return { state: 'Fresh', detail, bad: false };
}

/** @param {Element} element */
function fill(element) {
  const { state, detail, bad } = freshness();
  element.replaceChildren(html('b', { class: bad ? 'bad' : '' }, state), ' ',
    html('span', { class: 'faint' }, detail));
  return element;
}

/** Returns an element that keeps itself up to date. */
export const freshnessTimer = () => fill(html('span', { class: 'freshness', role: 'timer' }));

export function showFreshness() {
  document.querySelectorAll('.freshness').forEach(fill);
  document.body.classList.toggle('lost', Boolean(silence));
  // A screen reader speaks an alert at each change, so this text does not count the seconds.
  const alert = silence &&
    `The server does not answer: ${silence}. It last did at ${clock(answeredAt / 1000)}.`;
  if (one('#lost').textContent !== alert) one('#lost').textContent = alert;
}

/** @param {import('./api.js').Row | undefined} shown the status that a new page is made from */
export function noteShown(shown) {
  status = shown;
  isPinned = Boolean(timeRange().until);
  shownAt = Date.now();
}

/** @param {string} cause why the server gave no answer, or nothing if it did */
export function noteAnswer(cause = '') {
  silence = cause;
  if (!cause) answeredAt = Date.now();
  showFreshness();
}
