// SPDX-License-Identifier: BSD-2-Clause
// The search box: "/" goes to it, the arrows choose, Enter opens and Escape closes.
import { ask } from './api.js';
import { html, one } from './dom.js';
import { nameOf, note } from './parts.js';
import { addressOf } from './place.js';

/** @typedef {import('./api.js').Row} Row */

const input = one('#search'), matches = one('#matches');

/** @param {string} href @param {string} name @param {string} detail */
const entry = (href, name, detail) =>
  html('a', { href }, name, html('span', { class: 'faint' }, ` ${detail}`));

/** @param {Row} row */
function nodeEntry({ guid, port, lid, node_name: name, node_type: type }) {
  return entry(addressOf(port ? 'link' : 'node', { guid, port }),
    `${nameOf(name, guid)}${port ? `:${port}` : ''}`, `${type} · ${guid} · LID ${lid || '–'}`);
}

/**
 * The hosts that were named with several rails.
 * @param {Row[]} rows
 */
function hostEntries(rows) {
  const names = rows.filter(row => row.exact && row.host).map(row => row.host);
  return [...new Set(names.filter((name, at) => names.indexOf(name) < at))]
    .map(name => entry(addressOf('host', { name }), name, 'host, with all its rails'));
}

/** @param {string} text @returns {Promise<Element[]>} */
async function find(text) {
  try {
    const { rows, truncated } = await ask('search', { text, limit: 12 });
    if (!rows.length) return [note('No node matches.')];
    // Enter opens the first entry, and a name that holds these digits is not the LID asked for.
    const isOtherLid = /^\d+$/.test(text) && text.length < 6 && !rows[0].exact;
    return [...isOtherLid ? [note(`No node has LID ${text}. These names contain it:`)] : [],
      ...hostEntries(rows), ...rows.map(nodeEntry),
      ...truncated ? [note('There are more; type on.')] : []];
  } catch (error) {
    return [note(`Cannot search: ${/** @type {Error} */ (error).message}.`)];
  }
}

async function update() {
  const text = input.value.trim();
  const found = text ? await find(text) : [];
  if (text !== input.value.trim()) return false;
  matches.replaceChildren(...found);
  matches.hidden = !found.length;
  return true;
}

/** @param {KeyboardEvent} event */
async function handleKey(event) {
  const focusable = [input, ...matches.querySelectorAll('a')];
  const at = focusable.findIndex(element => element === document.activeElement);
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) {
    event.preventDefault();
    focusable[(at + step + focusable.length) % focusable.length].focus();
  } else if (event.key === 'Escape') {
    matches.hidden = true;
    input.focus();
  } else if (event.key === 'Enter' && at === 0 && await update()) {
    const first = matches.firstElementChild;
    if (first instanceof HTMLAnchorElement) first.click();
  }
}

export function startSearch() {
  input.addEventListener('input', update);
  one('#finder').addEventListener('keydown', handleKey);
  document.addEventListener('focusin', event => {
    if (!one('#finder').contains(/** @type {Node} */ (event.target))) matches.hidden = true;
  });
  document.addEventListener('click', event => {
    matches.hidden = matches.hidden || event.target !== input;
    if (matches.contains(/** @type {Node} */ (event.target))) input.value = '';
  });
  document.addEventListener('keydown', event => {
    if (event.key !== '/' || event.target instanceof HTMLInputElement) return;
    event.preventDefault();
    input.focus();
  });
}
