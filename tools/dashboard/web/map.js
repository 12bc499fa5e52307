// SPDX-License-Identifier: BSD-2-Clause
// The fabric map. A line stands for all the cables between two boxes, and shows the worst of them.
import { ask } from './api.js';
import { html, svg } from './dom.js';
import { METRICS, level, plural } from './format.js';
import { arrange } from './layout.js';
import { ROOT_COLUMNS, card, chosenMetric, download, legend, metricChoices, nameOf, note,
  tableCard } from './parts.js';
import { addressOf, addressWith, parameter } from './place.js';

/**
 * @typedef {import('./api.js').Row} Row
 * @typedef {import('./layout.js').Box & { x: number, y: number, width: number }} Placed
 * @typedef {{ one: Placed, other?: Placed, cables: number, down: number, worst: Row }} Bundle
 */

const WIDTH = 1400, LEFT = 60, BOX_HEIGHT = 40, HOST_DROP = 70, CHARACTER = 6.8;

/** @param {Row} row of a switch; a name such as "MF0;leaf01:MQM8700/U1" becomes "leaf01" */
const shortName = row => nameOf(row.node_name.replace(/^MF0;([^:]+):.*/, '$1'), row.guid);

/** @param {import('./layout.js').Box[][]} tiers @returns {Placed[]} */
function place(tiers) {
  const rise = Math.max(90, 400 / Math.max(tiers.length - 1, 2));
  return tiers.flatMap((boxes, index) => boxes.map((box, at) => {
    const slot = (WIDTH - LEFT) / boxes.length;
    return { ...box, x: LEFT + (at + 0.5) * slot, width: Math.min(slot - 5, 150),
      y: BOX_HEIGHT + (tiers.length - 1 - index) * rise };
  }));
}

/** @param {Row} trunk */
const worstValue = trunk => trunk.worst === null ? -1 : trunk.worst;

/** @param {Placed[]} boxes @param {Row[]} trunks @returns {Bundle[]} worst last (drawn on top) */
function bundle(boxes, trunks) {
  const boxOf = new Map(boxes.flatMap((box, index) => box.members.map(row => [row.guid, index])));
  /** @type {Map<string, Bundle>} */
  const bundles = new Map();
  for (const trunk of trunks) {
    const ends = [trunk.guid, trunk.peer_guid].filter(Boolean).map(guid => Number(boxOf.get(guid)))
      .sort((a, b) => a - b);
    if (ends[0] === ends[1] || ends.some(Number.isNaN)) continue;
    const found = bundles.get(String(ends)) ||
      { one: boxes[ends[0]], other: boxes[ends[1]], cables: 0, down: 0, worst: trunk };
    found.cables += trunk.cables;
    found.down += trunk.down;
    if (worstValue(trunk) > worstValue(found.worst)) found.worst = trunk;
    bundles.set(String(ends), found);
  }
  return [...bundles.values()].sort((a, b) => worstValue(a.worst) - worstValue(b.worst));
}

/** @param {Bundle} bundle @param {string} metric */
function drawBundle({ one, other, cables, down, worst }, metric) {
  const end = other || { x: one.x, y: one.y + HOST_DROP };
  // A line within one tier runs above the boxes. Cables that are down get a second, shifted line.
  const lift = end.y === one.y ? BOX_HEIGHT / 2 + 6 : 0;
  const line = (/** @type {string} */ style, /** @type {number} */ shift) => svg('line',
    { class: style, x1: one.x + shift, y1: one.y - lift, x2: end.x + shift, y2: end.y - lift });
  const title = `${plural(cables, 'cable')}${down ? `, ${down} down` : ''}; ` +
    `worst: ${METRICS[metric].show(worst.worst)}`;
  return svg('a', { href: addressOf('link', { guid: worst.guid, port: worst.worst_port }),
    tabindex: -1 },
  svg('title', {}, title), down < cables && line(level(metric, worst.worst), 0),
  down > 0 && line('down', 7),
  !other && svg('text', { class: 'faint', x: end.x, y: end.y + 15 }, String(cables)));
}

/** @param {Placed} box @param {string} metric */
function drawBox({ members, tier, from, to, x, y, width }, metric) {
  const first = members[0], last = members[members.length - 1];
  const single = members.length === 1;
  const room = Math.floor((width - 4) / CHARACTER);
  // Cut a long name at the front, since names usually differ at the end.
  const fit = (/** @type {string} */ text) =>
    text.length > room ? `…${text.slice(1 - room)}` : text;
  const title = single ? nameOf(first.node_name, first.guid) :
    `${plural(members.length, 'switch')}: ${shortName(first)} to ${shortName(last)}`;
  const isRoot = members.some(row => row.congestion_roots);
  return svg('a', {
    href: single ? addressOf('node', { guid: first.guid, metric }) :
      addressWith({ focus: `${tier}-${from}-${to}` }),
    class: `${single ? 'switch' : 'group'}${isRoot ? ' root' : ''}`,
  }, svg('title', {}, title),
  svg('rect', { x: x - width / 2, y: y - BOX_HEIGHT / 2, width, height: BOX_HEIGHT, rx: 5 }),
  svg('text', { x, y: y + (single ? 4 : -3) }, fit(shortName(first))),
  !single && svg('text', { class: 'faint', x, y: y + 12 }, `+${members.length - 1}`));
}

/** @param {Placed[]} boxes @param {Row[]} trunks @param {string} metric */
function drawMap(boxes, trunks, metric) {
  const bottom = boxes[0].y + HOST_DROP + 15;
  const label = (/** @type {number} */ y, /** @type {string} */ text) =>
    svg('text', { class: 'faint tier', x: 0, y }, text);
  return svg('svg', { class: 'map', viewBox: `0 0 ${WIDTH} ${bottom + 10}` },
    ...boxes.filter(box => !box.from).map(box => label(box.y + 4, `Tier ${box.tier}`)),
    label(bottom, 'Hosts'),
    ...bundle(boxes, trunks).map(each => drawBundle(each, metric)),
    ...boxes.map(box => drawBox(box, metric)));
}

/** @returns {Promise<import('./parts.js').Page>} */
export async function map() {
  const metric = chosenMetric();
  const [switches, trunks, roots] = await Promise.all([ask('switches', { limit: 100000 }),
    ask('trunks', { metric, limit: 100000 }), ask('congestion', { limit: 20 })]);
  const boxes = place(arrange(switches.rows, trunks.rows, parameter('focus')));
  const back = html('a', { href: addressWith({ focus: null }) }, 'Whole fabric');
  return { title: 'Map', parts: [
    card(`Fabric map: ${plural(switches.rows.length, 'switch')}`,
      [Boolean(parameter('focus')) && back, metricChoices(), download(trunks)],
      boxes.length ? drawMap(boxes, trunks.rows, metric) : note('This fabric has no switch.'),
      legend(metric, html('span', { class: 'badge root' }, 'congestion starts here'),
        note('A line shows its worst cable, and leads to it. Click a group to open it.'))),
    tableCard('Roots of congestion', roots, ROOT_COLUMNS, 'No congestion.'),
  ] };
}
