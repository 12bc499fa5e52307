// SPDX-License-Identifier: BSD-2-Clause
// The path between two hosts, drawn on the map and listed hop by hop.
import { Silence, ask } from './api.js';
import { html, svg } from './dom.js';
import { compareNames, plural, rate } from './format.js';
import { arrange } from './layout.js';
import { boxName, bundle, drawBox, drawMap, namedLink } from './map_drawing.js';
import { course, place } from './map_geometry.js';
import { badge, cableLink, cableName, card, choices, form, nameOf, note } from './parts.js';
import { addressOf, addressWith, parameter } from './place.js';
import { tableCard } from './table.js';

/**
 * @typedef {import('./api.js').Row} Row
 * @typedef {import('./api.js').Answer} Answer
 * @typedef {import('./map_geometry.js').Plan} Plan
 */

/** @type {Record<string, number>} how far each way is drawn from the middle */
const SHIFTS = { forward: -5, back: 5 };
// Adaptive routing makes thousands of hops possible.
const MOST_ROWS = 100;

/** @type {import('./table.js').Column[]} */
const HOP_COLUMNS = [
  ['Way', 'direction', row => row.direction],
  ['To LID', 'destination_lid', row => String(row.destination_lid), 'number'],
  ['Hop', 'hop', row => String(row.hop), 'number'],
  ['Cable', cableName, row => cableLink(row, '→'), 'wide'],
  ['Certainty', 'certainty', row => row.certainty],
  ['Sent', 'xmit_bytes_per_s',
    row => (row.lower_bound ? '≥ ' : '') + rate(row.xmit_bytes_per_s), 'number'],
  ['Utilisation', 'xmit_utilisation', row => badge('utilisation', row.xmit_utilisation), 'number'],
  ['Waits (est.)', 'wait_share', row => badge('wait', row.wait_share), 'number'],
  ['Errors', 'errors', row => badge('errors', row.errors), 'number'],
  ['At the far end', 'peer_errors', row => badge('errors', row.peer_errors), 'number'],
];

/** @param {Row} hop @returns {string} the same for both ways between two ports */
const railOf = hop => hop.direction === 'forward' ? `${hop.source_lid}-${hop.destination_lid}` :
  `${hop.destination_lid}-${hop.source_lid}`;

/** @param {Row[]} hops @returns {Record<string, string>} titles, by the parameter `rail` */
function railsOf(hops) {
  /** @type {Record<string, string[]>} */
  const ends = {};
  for (const hop of hops.filter(row => row.hop === 1)) {
    const name = nameOf(hop.node_name, hop.guid).trim().replace(/^\S+\s+/, '');
    ends[railOf(hop)] = [...ends[railOf(hop)] || [], hop.port > 1 ? `${name}:${hop.port}` : name];
  }
  return Object.fromEntries(Object.entries(ends).map(([rail, names]) =>
    [rail, [...new Set(names)].join(' ↔ ')])
    .sort(([, a], [, b]) => compareNames(a, b)));
}

/** @param {Row[]} hops @param {Row[]} switches @returns {import('./layout.js').Box[]} */
function hostBoxes(hops, switches) {
  const known = new Set(switches.map(row => row.guid));
  return ['forward', 'back'].flatMap(way => {
    const ends = new Map(hops.map(hop => hop.direction === way ?
      [hop.guid, hop.node_name] : [hop.peer_guid, hop.peer_name]));
    const members = [...ends].filter(([guid]) => !known.has(guid))
      .map(([guid, name]) => ({ guid, name: nameOf(name, guid).trim() }));
    if (!members.length) return [];
    const { name } = members[0];
    return [{ members, tier: 0, focus: '', names: [members[1] ? name.split(' ')[0] : name] }];
  });
}

/** @param {Plan} plan @param {Row[]} hops @param {string} way */
function drawWay(plan, hops, way) {
  return bundle(plan, hops.filter(hop => hop.direction === way), true).map(line => {
    const { id, one, other = one, rows } = line, [first] = rows;
    const isSure = rows.some(hop => hop.certainty !== 'possible');
    const cables = new Set(rows.map(hop => `${hop.guid}:${hop.port}`)).size;
    const what = cables === 1 ? cableName(first, 'to') :
      `${plural(cables, 'cable')} from ${boxName(one)} to ${boxName(other)}`;
    return namedLink(`${isSure ? 'Hop' : 'Possible hop'} ${first.hop} ${way}: ${what}`,
      { id: `${way}-${id}`, href: addressOf('link', { guid: first.guid, port: first.port }) },
      svg('path', { class: `way ${way}${isSure ? '' : ' possible'}`,
        d: course(plan, one, other, SHIFTS[way]), 'marker-end': `url(#arrow-${way})` }));
  });
}

/** @param {string} way */
const arrowhead = way => svg('marker', { id: `arrow-${way}`, class: way, orient: 'auto',
  markerUnits: 'userSpaceOnUse', markerWidth: 11, markerHeight: 10, refX: 10, refY: 5 },
svg('polygon', { points: '0,0 11,5 0,10' }));

/** @param {import('./layout.js').Box} box */
function addressOfBox({ tier, members, names, focus }) {
  if (members.length === 1) return addressOf('node', { guid: members[0].guid });
  return tier ? addressOf('map', { focus }) : addressOf('host', { name: names[0] });
}

/** @param {Row[]} hops @param {Row[]} switches @param {Row[]} trunks */
function draw(hops, switches, trunks) {
  const onPath = new Set(hops.flatMap(hop => [hop.guid, hop.peer_guid]));
  const tiers = arrange(switches, trunks, '', onPath), hosts = hostBoxes(hops, switches);
  // The hosts go in the order of their leaves, so that their cables do not cross.
  const order = tiers.flat().flatMap(box => box.members.map(row => row.guid));
  const leafOf = (/** @type {string} */ way) =>
    order.indexOf((hops.find(hop => hop.direction === way) || {}).peer_guid);
  if (leafOf('back') < leafOf('forward')) hosts.reverse();
  const plan = place(hosts.length ? [hosts, ...tiers] : tiers, false);
  const boxes = plan.boxes.map(box => {
    const isOn = box.members.some(row => onPath.has(row.guid));
    return drawBox(box, addressOfBox(box), isOn ? 'on-path' : '', isOn ? '; on the path' : '');
  });
  const others = bundle(plan, trunks.filter(trunk => trunk.peer_guid))
    .map(({ one, other }) => course(plan, one, other)).join('');
  const ways = Object.keys(SHIFTS);
  return drawMap(plan, 'The path on the map', boxes, ways.flatMap(way => drawWay(plan, hops, way)),
    [...ways.map(arrowhead), svg('path', { class: 'off-path', d: others })]);
}

/** @param {Row[]} hops */
function key(hops) {
  const from = parameter('from'), to = parameter('to');
  return [html('div', { class: 'legend' },
    html('span', { class: 'way-key forward' }, `forward: ${from} to ${to}`),
    html('span', { class: 'way-key back' }, `back: ${to} to ${from}`)),
  note('The routes are those of the end of this time. The arrow keys go from hop to hop.'),
  hops.some(hop => hop.certainty === 'possible') && html('p', { id: 'possible' },
    'No sure route is known: the routes were not stored, are adaptive, or are broken. ' +
    'Each shortest path is shown as possible, with a dotted line.')];
}

/** @param {string} text */
const problem = text => html('p', { class: 'bad' }, `${text}.`);

/** @param {string} text */
const withoutDigits = text => text.replace(/\d/g, '');

/** @param {Row} status @returns {Promise<Element[]>} */
async function report(status) {
  const [answer, switches, trunks] = await Promise.all([
    ask('path', { from: parameter('from'), to: parameter('to'), limit: 100000 }),
    ask('switches', { limit: 100000 }), ask('trunks', { limit: 100000 })]);
  const rails = railsOf(answer.rows), count = Object.keys(rails).length;
  const ofRail = answer.rows.filter(hop => railOf(hop) === parameter('rail'));
  const hops = ofRail.length ? ofRail : answer.rows;
  // What the whole fabric lacks is at the top of the page already, though up to an earlier second.
  const known = withoutDigits(status.warning || '');
  const problems = answer.warning.split('\n')
    .filter(line => line && !known.includes(withoutDigits(line))).map(problem);
  if (!hops.length) return [card('There is no path', [], ...problems)];
  return [
    card('On the map', [count > 1 && choices('rail', { '': `All ${count} rails`, ...rails })],
      ...problems, draw(hops, switches.rows, trunks.rows), ...key(hops)),
    tableCard('Hops, with the figures of all this time', { ...answer, rows: hops, most: MOST_ROWS },
      HOP_COLUMNS, ''),
  ];
}

/** @param {Row} status @returns {Promise<import('./parts.js').Page>} */
export async function path(status) {
  const from = parameter('from'), to = parameter('to');
  const swap = html('a', { href: addressWith({ from: to, to: from, rail: null }) }, 'Swap');
  const question = card('Path between two hosts',
    [Boolean(from || to) && swap, html('a', { href: addressOf('map') }, 'Whole map')],
    form([['from', 'From', 'n01'], ['to', 'To', 'n16']], 'Show the path', { rail: null }));
  let parts = /** @type {Element[]} */ ([]);
  try {
    if (from && to) parts = await report(status);
    else question.append(note('Name two hosts or switches, by name, GUID or LID.'));
  } catch (error) {
    // The form stays, so that a wrong name can be corrected.
    if (error instanceof Silence) throw error;
    question.append(html('div', { role: 'alert' }, problem(/** @type {Error} */ (error).message)));
  }
  return { title: 'Path', parts: [question, ...parts] };
}
