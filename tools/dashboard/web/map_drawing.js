// SPDX-License-Identifier: BSD-2-Clause
// Draws boxes and the lines between them, for the map and for a path on it.
import { html, svg } from './dom.js';
import { plural } from './format.js';
import { LINE_HEIGHT } from './map_geometry.js';
import { nameOf } from './parts.js';

/**
 * @typedef {import('./api.js').Row} Row
 * @typedef {import('./map_geometry.js').Plan} Plan
 * @typedef {import('./map_geometry.js').Placed} Placed
 * @typedef {{ id: string, one: Placed, other?: Placed, rows: Row[] }} Bundle
 */

/** @type {Record<string, number>} */
const STEPS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1, Home: -1e9, End: 1e9 };

/** @param {Placed} box */
export const boxName = box => box.names.join(' to ');

/**
 * Gathers rows by the boxes of their `guid` and `peer_guid`. With no peer, `other` is missing.
 * @param {Plan} plan @param {Row[]} rows @param {boolean} directed keeps each way apart
 * @returns {Bundle[]}
 */
export function bundle({ boxes }, rows, directed = false) {
  const boxOf = new Map(boxes.flatMap((box, index) => box.members.map(row => [row.guid, index])));
  /** @type {Map<number, Bundle>} */
  const bundles = new Map();
  for (const row of rows) {
    let near = boxOf.get(row.guid), far = row.peer_guid ? boxOf.get(row.peer_guid) : -1;
    if (near === undefined || far === undefined || near === far) continue;
    if (!directed && far >= 0 && (boxes[far].tier - boxes[near].tier || far - near) < 0)
      [near, far] = [far, near];
    const key = near * (boxes.length + 1) + far;
    const found = bundles.get(key) ||
      { id: `${near}-${far}`, one: boxes[near], other: boxes[far], rows: [] };
    found.rows.push(row);
    bundles.set(key, found);
  }
  return [...bundles.values()];
}

/**
 * @param {string} name for the pointer and for screen readers
 * @param {Record<string, string | number>} attributes @param {import('./dom.js').Child[]} shapes
 */
export const namedLink = (name, attributes, ...shapes) =>
  svg('a', attributes, svg('title', {}, name), ...shapes);

/** @param {Placed} box @param {string} href @param {string} style @param {string} remark */
export function drawBox(box, href, style, remark = '') {
  const { members, tier, lines, x, y, width, height } = box;
  const isGroup = tier > 0 && members.length > 1;
  const top = y - (lines.length + Number(isGroup) - 1) * LINE_HEIGHT / 2;
  const name = isGroup ? `${plural(members.length, 'switch')}: ${boxName(box)}` :
    tier ? nameOf(members[0].node_name, members[0].guid) : boxName(box);
  return namedLink(name + remark,
    { href, class: `${isGroup ? 'group' : tier ? 'switch' : 'host'} ${style}` },
    svg('rect', { x: x - width / 2, y: y - height / 2, width, height, rx: 5 }),
    svg('text', {},
      ...lines.map((line, at) => svg('tspan', { x, y: top + at * LINE_HEIGHT }, line))),
    isGroup && svg('text', { class: 'faint', x, y: top + lines.length * LINE_HEIGHT },
      `×${members.length}`));
}

/**
 * There may be a thousand lines, so Tab stops at one of them, and the arrow keys go to the others.
 * @param {SVGElement[]} lines @param {Element} caption shows the name of the line in focus
 */
function drawLines(lines, caption) {
  const group = svg('g', { class: 'lines', role: 'group',
    'aria-label': 'Lines. The arrow keys go from one to the next.' }, ...[...lines].reverse());
  let current = 0;
  lines.forEach((line, at) => {
    line.setAttribute('tabindex', at ? '-1' : '0');
    line.addEventListener('focus', () => {
      lines[current].setAttribute('tabindex', '-1');
      line.setAttribute('tabindex', '0');
      current = at;
      caption.textContent = line.textContent;
    });
    line.addEventListener('blur', () => { caption.textContent = ''; });
  });
  group.addEventListener('keydown', event => {
    if (!STEPS[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    lines[Math.max(0, Math.min(current + STEPS[event.key], lines.length - 1))].focus();
  });
  return group;
}

/**
 * @param {Plan} plan @param {string} name @param {SVGElement[]} boxes
 * @param {SVGElement[]} lines links; the first is on top, and is the first for the keyboard
 * @param {SVGElement[]} behind shapes that are only for the eye
 */
export function drawMap({ titles, width, height }, name, boxes, lines, behind = []) {
  const caption = html('p', { class: 'map-caption', 'aria-hidden': 'true' });
  const picture = svg('svg', { class: 'map', role: 'group', 'aria-label': name,
    width: Math.floor(width), height: Math.ceil(height) },
  svg('g', { 'aria-hidden': 'true' }, ...behind,
    ...titles.map(({ text, x, y }) => svg('text', { class: 'faint', x, y }, text))),
  drawLines(lines, caption), ...boxes);
  return html('div', {}, html('div', { class: 'scroll' }, picture), caption);
}
