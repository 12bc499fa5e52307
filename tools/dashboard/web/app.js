// SPDX-License-Identifier: BSD-2-Clause
// Shows the page that the address names, and keeps it up to date.
import { Silence, askStatus, cancelRequests, warnings } from './api.js';
import { drawCharts } from './chart.js';
import { html, one } from './dom.js';
import { events } from './events.js';
import { noteAnswer, noteShown, showFreshness } from './freshness.js';
import { host } from './host.js';
import { incident } from './incident.js';
import { job } from './job.js';
import { refill } from './keep.js';
import { link } from './link.js';
import { map } from './map.js';
import { node } from './node.js';
import { overview } from './overview.js';
import { path } from './path.js';
import { card, note } from './parts.js';
import { addressOf, here, timeRange } from './place.js';
import { showRange, startRange } from './range.js';
import { startSearch } from './search.js';
import { windows } from './windows.js';

/**
 * @typedef {import('./api.js').Row} Row
 * @typedef {import('./parts.js').Page} Page
 */

/** @type {Map<string, (status: Row) => Promise<Page>>} */
const PAGES = new Map(Object.entries({
  events,
  host,
  incident,
  job,
  link,
  map,
  node,
  overview,
  path,
  windows,
}));
const REFRESH_MS = 5000;

const main = one('main');
/** @type {Map<string, number>} how far down each page was, for going back */
const scrolls = new Map();
let latestRequest = 0;
let busy = false;
/** Whether the page on show can no longer change, and whether it is there at all. */
let isFinal = false, isShown = false;
let title = '';

/** @param {string} heading @param {string} text @returns {Page} */
function notice(heading, text) {
  const home = html('a', { href: '#/overview' }, 'Go to the overview');
  return { title: heading, parts: [card(heading, [home], note(text))] };
}

/** @param {Row} status */
function caveats({ until, now }) {
  const text = [warnings().length && `This time is not complete: ${warnings().join('; ')}.`,
    until > now && 'This time has not ended, so its figures will change.'].filter(Boolean);
  return text.length ? [html('section', { id: 'unread', role: 'note' }, text.join(' '))] : [];
}

/** @returns {Promise<{ status?: Row, page: Page, error?: Error }>} */
async function load() {
  const page = PAGES.get(here().page);
  let status;
  try {
    status = await askStatus();
    if (!status)
      return { page: notice('No sweep yet', 'The database is empty. `ibpm status` says why.') };
    return { status,
      page: page ? await page(status) : notice('No such page', 'Check the address.') };
  } catch (thrown) {
    const error = /** @type {Error} */ (thrown);
    return { status, error, page: notice('This page cannot be shown',
      error instanceof Silence ? 'The server does not answer.' : error.message) };
  }
}

function showTabs() {
  for (const tab of document.querySelectorAll('nav a')) {
    const page = String(tab.getAttribute('data-page'));
    tab.setAttribute('href', addressOf(page));
    if (page === here().page) tab.setAttribute('aria-current', 'page');
    else tab.removeAttribute('aria-current');
  }
}

/** A link that is replaced between a press and its release is never clicked. */
async function waitForRelease() {
  while (main.matches(':active')) await new Promise(resolve => setTimeout(resolve, 50));
}

/** @param {Page} page @param {Row | undefined} status */
function draw(page, status) {
  const isNew = page.title !== title, wasShown = Boolean(title);
  const hasHeading = page.parts.some(part => part.matches('h1'));
  scrolls.set(title, scrollY);
  title = page.title;
  document.title = `${title} – ibpm`;
  const parts = [...hasHeading ? [] : [html('h1', { class: 'unseen' }, title)],
    ...status ? caveats(status) : [], ...page.parts];
  if (isNew) main.replaceChildren(...parts);
  else refill(main, parts);
  drawCharts();
  if (isNew && wasShown) {
    main.focus({ preventScroll: true });
    // Only an entry of the history that has been shown before has a state.
    scrollTo(0, history.state && scrolls.get(title) || 0);
  }
  history.replaceState({}, '');
}

async function show() {
  const request = ++latestRequest;
  busy = true;
  const { status, page, error } = await load();
  await waitForRelease();
  if (request !== latestRequest) return;
  // Without a server, the last figures are better than none.
  if (!(error instanceof Silence && isShown)) {
    isShown = !error;
    isFinal = Boolean(!error && status && timeRange().until && status.until <= status.settled);
    noteShown(status);
    showTabs();
    showRange(status);
    draw(page, status);
  }
  noteAnswer(error instanceof Silence ? error.message : '');
  main.setAttribute('aria-busy', 'false');
  busy = false;
}

/** Finds out whether the server is still there, while the page stays as it is. */
async function check() {
  const request = latestRequest;
  const cause = await askStatus().then(() => '', error =>
    error instanceof Silence ? error.message : '');
  if (request === latestRequest) noteAnswer(cause);
}

function refresh() {
  const inUse = document.querySelector('.chart:hover') ||
    main.contains(/** @type {Selection} */ (getSelection()).anchorNode) &&
    String(getSelection()) && !document.querySelector('input:focus');
  if (busy || document.hidden) return;
  if (!isShown || one('#live').checked && !isFinal && !inUse) show();
  else check();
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
// What gets the focus must not be scrolled under the header, whose height varies.
new ResizeObserver(() => document.documentElement.style.setProperty('--header',
  `${one('header').offsetHeight}px`)).observe(one('header'));
history.scrollRestoration = 'manual';
window.addEventListener('hashchange', () => {
  main.setAttribute('aria-busy', 'true');
  isShown = false;
  cancelRequests();
  show();
});
one('#live').addEventListener('change', () => one('#live').checked ? show() : showFreshness());
document.addEventListener('visibilitychange', () => { showFreshness(); refresh(); });
startRange();
startSearch();
setInterval(refresh, REFRESH_MS);
setInterval(showFreshness, 1000);
show();
