// SPDX-License-Identifier: BSD-2-Clause
// Shows the page that the address names, and keeps it up to date.
import { ask } from './api.js';
import { drawCharts } from './chart.js';
import { html, one } from './dom.js';
import { events } from './events.js';
import { clock } from './format.js';
import { link } from './link.js';
import { map } from './map.js';
import { node } from './node.js';
import { age, isStale, overview } from './overview.js';
import { card, note } from './parts.js';
import { addressOf, addressWith, here, timeRange, zoomTo } from './place.js';
import { startSearch } from './search.js';
import { windows } from './windows.js';

/**
 * @typedef {import('./api.js').Row} Row
 * @typedef {import('./parts.js').Page} Page
 */

/** @type {Map<string, (status: Row) => Promise<Page>>} */
const PAGES = new Map(Object.entries({ overview, map, node, link, events, windows }));
const RANGES = ['5m', '15m', '1h', '6h', '1d', '7d', '30d', '1y'];
const REFRESH_MS = 5000;

const main = one('main');
/** @type {Row | undefined} */
let status;
let latestRequest = 0;
let busy = false;

/** @param {string} title @param {string} text @returns {Page} */
function notice(title, text) {
  const home = html('a', { href: '#/overview' }, 'Go to the overview');
  return { title, parts: [card(title, [home], note(text))] };
}

/** @param {string} warning what the time range lacks */
function unread(warning) {
  return html('section', { id: 'unread', role: 'note' }, `This time is not complete: ${warning}.`);
}

/** @returns {Promise<[Row | undefined, Page]>} */
async function load() {
  const page = PAGES.get(here().page);
  let now;
  try {
    [now] = (await ask('status')).rows;
    if (!now)
      return [now, notice('No sweep yet', 'The database is empty. `ibpm status` says why.')];
    return [now, page ? await page(now) : notice('No such page', 'Check the address.')];
  } catch (error) {
    return [now, notice('This page cannot be shown', /** @type {Error} */ (error).message)];
  }
}

function showHeader() {
  const { since, until } = timeRange();
  const options = RANGES.map(range => new Option(`Last ${range}`, range));
  const exact = status ? `${clock(status.since)} to ${clock(status.until)}` : since;
  if (until || !RANGES.includes(since)) options.push(new Option(exact, ''));
  one('#range').replaceChildren(...options);
  one('#range').value = options.length > RANGES.length ? '' : since;
  for (const tab of document.querySelectorAll('nav a')) {
    const page = String(tab.getAttribute('data-page'));
    tab.setAttribute('href', addressOf(page));
    if (page === here().page) tab.setAttribute('aria-current', 'page');
    else tab.removeAttribute('aria-current');
  }
  const stale = !status || isStale(status);
  one('#freshness').className = stale ? 'bad' : 'faint';
  one('#freshness').textContent = !status ? 'No data' :
    `${stale ? 'Stale: last' : 'Last'} sweep ${age(status)} ago`;
}

/**
 * Replaces the page's content, and keeps the keyboard focus in the same position.
 * @param {Element[]} parts
 */
function replaceParts(parts) {
  const focusable = () => [...main.querySelectorAll('a, input')];
  const focused = focusable().findIndex(element => element === document.activeElement);
  main.replaceChildren(...parts);
  drawCharts();
  const again = /** @type {HTMLElement | undefined} */ (focusable()[focused]);
  if (again) again.focus({ preventScroll: true });
}

async function show() {
  const request = ++latestRequest;
  busy = true;
  const [now, page] = await load();
  if (request !== latestRequest) return;
  status = now;
  document.title = `${page.title} – ibpm`;
  showHeader();
  replaceParts(now && now.warning ? [unread(now.warning), ...page.parts] : page.parts);
  main.setAttribute('aria-busy', 'false');
  busy = false;
}

/** The periodic refresh. It is skipped while the user is busy with the page, such as typing. */
function refresh() {
  const inUse = document.querySelector('main:active, .chart:hover, #filter:focus, #range:focus') ||
    String(getSelection());
  if (one('#live').checked && !timeRange().until && !document.hidden && !busy && !inUse) show();
}

/** @param {boolean} dark */
function setTheme(dark) {
  document.documentElement.classList.toggle('dark', dark);
  drawCharts();
}

const savedTheme = localStorage.getItem('ibpm-theme');
setTheme(savedTheme ? savedTheme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches);
one('#theme').addEventListener('click', () => {
  const dark = !document.documentElement.classList.contains('dark');
  localStorage.setItem('ibpm-theme', dark ? 'dark' : 'light');
  setTheme(dark);
});
one('#range').addEventListener('change', () => {
  if (one('#range').value) location.hash = addressWith({ since: one('#range').value, until: null });
  one('#range').blur();
});
one('#pin').addEventListener('click', () => status && zoomTo(status.since, status.until));
window.addEventListener('hashchange', () => {
  main.setAttribute('aria-busy', 'true');
  show();
});
startSearch();
setInterval(refresh, REFRESH_MS);
show();
