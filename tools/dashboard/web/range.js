// SPDX-License-Identifier: BSD-2-Clause
// The header's controls for the time range: a list, a picker and the pin.
import { one } from './dom.js';
import { clock, localTime, zone } from './format.js';
import { addressWith, fixedRange, isoTime, timeRange } from './place.js';

const RANGES = ['5m', '15m', '1h', '6h', '1d', '7d', '30d', '1y'];

const picker = /** @type {HTMLDialogElement} */ (document.querySelector('#picker'));
/** @type {import('./api.js').Row | undefined} */
let status;

/** @param {import('./api.js').Row | undefined} shown the status of the page on show */
export function showRange(shown) {
  const { since, until } = timeRange();
  const options = RANGES.map(range => new Option(`Last ${range}`, range));
  const end = shown && (until ? clock(shown.until) : 'now');
  status = shown;
  if (until || !RANGES.includes(since))
    options.push(new Option(shown ? `${clock(shown.since)} to ${end}` : 'Another time', ''));
  // An open list would close if its options were replaced.
  if (options.map(option => option.text).join('') !== one('#range').textContent)
    one('#range').replaceChildren(...options);
  one('#range').value = options.length > RANGES.length ? '' : since;
  one('#pin').disabled = !shown || Boolean(until);
  one('#live').disabled = Boolean(shown && until && shown.until <= shown.now);
}

function openPicker() {
  const now = status ? status.now : Date.now() / 1000;
  one('#from').value = localTime(status ? status.since : now - 3600).replace(' ', 'T');
  one('#to').value = localTime(status ? Math.min(status.until, now) : now).replace(' ', 'T');
  one('#zone').textContent = `Times are in your zone, now ${zone(now)}.`;
  one('#refusal').textContent = '';
  picker.showModal();
}

/** @param {Event} event */
function pick(event) {
  const [since, until] = ['#from', '#to'].map(id => new Date(one(id).value).getTime() / 1000);
  // The server's clock is the one that counts, but the page may have been open for long.
  const now = Math.max(Date.now() / 1000, status ? status.time : 0);
  event.preventDefault();
  if (since >= until || until > now) {
    one('#refusal').textContent =
      since >= until ? 'The start must be before the end.' : 'The end is in the future.';
    return;
  }
  picker.close();
  location.hash = addressWith({ since: isoTime(since), until: isoTime(until), unzoomed: null });
}

export function startRange() {
  one('#range').addEventListener('change', () => {
    const since = one('#range').value;
    if (since) location.hash = addressWith({ since, until: null, unzoomed: null });
  });
  one('#pick').addEventListener('click', openPicker);
  one('#picker form').addEventListener('submit', pick);
  one('#cancel').addEventListener('click', () => picker.close());
  one('#pin').addEventListener('click', () => {
    if (status) location.hash = addressWith(fixedRange(status, status.since, status.until));
  });
}
