// SPDX-License-Identifier: BSD-2-Clause
// The fabric map. A line stands for all the cables between two boxes, and shows the worst of them.
import { ask } from './api.js';
import { askRoots, rootsCard } from './cards.js';
import { html, svg } from './dom.js';
import { METRICS, level, plural } from './format.js';
import { arrange } from './layout.js';
import { boxName, bundle, drawBox, drawMap, namedLink } from './map_drawing.js';
import { STUB, beside, course, place } from './map_geometry.js';
import { card, chosenMetric, download, legend, metricChoices, note } from './parts.js';
import { addressOf, addressWith, parameter } from './place.js';

/**
 * @typedef {import('./api.js').Row} Row
 * @typedef {import('./map_geometry.js').Plan} Plan
 * @typedef {import('./map_drawing.js').Bundle & { cables: number, down: number, worst: Row }} Line
 */

const BESIDE_WORKING = 7;

/** @param {Row} trunk */
const worstValue = trunk => trunk.worst === null ? -1 : trunk.worst;

/** @param {Plan} plan @param {Row[]} trunks @returns {Line[]} the worst first */
function linesOf(plan, trunks) {
  return bundle(plan, trunks).map(each => ({ ...each,
    cables: each.rows.reduce((sum, trunk) => sum + trunk.cables, 0),
    down: each.rows.reduce((sum, trunk) => sum + trunk.down, 0),
    worst: each.rows.reduce((a, b) => worstValue(b) > worstValue(a) ? b : a),
  })).sort((a, b) => worstValue(b.worst) - worstValue(a.worst));
}

/** @param {Line} line */
const endsOf = ({ one, other }) => `${boxName(one)} and ${other ? boxName(other) : 'its hosts'}`;

/** @param {Plan} plan @param {Line} line @param {string} metric */
function drawWorking(plan, line, metric) {
  const { id, one, other, cables, worst } = line, { title, show } = METRICS[metric];
  const figure = worst.worst === null ? 'no reading' :
    `worst ${title.toLowerCase()} ${show(worst.worst)}`;
  return namedLink(`${plural(cables, 'cable')} between ${endsOf(line)}: ${figure}`,
    { id: `line-${id}`, href: addressOf('link', { guid: worst.guid, port: worst.worst_port }) },
    svg('path', { class: level(metric, worst.worst), d: course(plan, one, other) }));
}

/** @param {Plan} plan @param {Line} line */
function drawDown(plan, line) {
  const { id, one, other, cables, down, rows } = line;
  const [{ guid, down_port: port }] = rows.filter(trunk => trunk.down);
  const shift = down < cables ? BESIDE_WORKING : 0;
  return namedLink(`${down} of ${plural(cables, 'cable')} between ${endsOf(line)}: down`,
    { id: `down-${id}`, href: addressOf('link', { guid, port }) },
    svg('path', { class: 'down', d: course(plan, one, other, shift) }));
}

/** @param {Plan} plan @param {Row[]} trunks @param {string} metric */
function draw(plan, trunks, metric) {
  const lines = linesOf(plan, trunks);
  const boxes = plan.boxes.map(box => {
    const isRoot = box.members.some(row => row.congestion_roots);
    return drawBox(box, box.members.length > 1 ? addressWith({ focus: box.focus }) :
      addressOf('node', { guid: box.members[0].guid, metric }),
    isRoot ? 'root' : '', isRoot ? '; congestion starts here' : '');
  });
  const hostCounts = lines.filter(line => !line.other).map(({ one, cables }) =>
    svg('text', { class: 'faint', ...beside(plan, one, -1, STUB + 12) }, String(cables)));
  return drawMap(plan, 'Fabric map', boxes, [
    ...lines.filter(line => line.down).map(line => drawDown(plan, line)),
    ...lines.filter(line => line.down < line.cables).map(line => drawWorking(plan, line, metric)),
  ], hostCounts);
}

/** @returns {Promise<import('./parts.js').Page>} */
export async function map() {
  const metric = chosenMetric();
  const [roots, trunks, switches] = await Promise.all([askRoots(20),
    ask('trunks', { metric, limit: 100000 }), ask('switches', { limit: 100000 })]);
  const tiers = arrange(switches.rows, trunks.rows, parameter('focus'));
  const back = html('a', { href: addressWith({ focus: null }) }, 'Whole fabric');
  const toPath = html('a', { href: addressOf('path') }, 'Path between two hosts');
  return { title: 'Map', parts: [
    card(`Fabric map: ${plural(switches.rows.length, 'switch')}`,
      [Boolean(parameter('focus')) && back, toPath, metricChoices(), download(trunks)],
      trunks.unread && note('Nothing was read in this time.'),
      tiers.length ? draw(place(tiers, true), trunks.rows, metric) :
        note('As far as it is known, the fabric of this time has no switch.'),
      legend(metric, html('span', { class: 'badge root' }, 'congestion starts here')),
      note('A line shows its worst cable, and leads to it; the arrow keys go through the lines, ' +
        'the worst first. Click a group to open it.')),
    rootsCard(roots),
  ] };
}
