// SPDX-License-Identifier: BSD-2-Clause
// The search box: "/" goes to it, the arrows choose, Enter opens and Escape closes.
import { ask } from './api.js';
import { html, one } from './dom.js';
import { nameOf, note } from './parts.js';
import { addressOf } from './place.js';

const input = one('#search'), matches = one('#matches');

/** @param {string} text */
async function find(text) {
  try {
    const { rows, truncated } = await ask('search', { text, limit: 12 });
    const links = rows.map(row => html('a', { href: addressOf('node', { guid: row.guid }) },
      nameOf(row.node_name, row.guid),
      html('span', { class: 'faint' },
        ` ${row.node_type} · ${row.guid} · LID ${row.lid || '–'}`)));
    if (!links.length) return [note('No node matches.')];
    return truncated ? [...links, note('There are more; type on.')] : links;
  } catch (error) {
    return [note(/** @type {Error} */ (error).message)];
  }
}

async function update() {
  const text = input.value.trim();
  const found = text ? await find(text) : [];
  if (text !== input.value.trim()) return;
  matches.replaceChildren(...found);
  matches.hidden = !found.length;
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
  } else if (event.key === 'Enter' && at === 0) {
    await update();
    const first = matches.querySelector('a');
    if (first) first.click();
  }
}

export function startSearch() {
  input.addEventListener('input', update);
  one('#finder').addEventListener('keydown', handleKey);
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
