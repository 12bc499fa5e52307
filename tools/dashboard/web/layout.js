// SPDX-License-Identifier: BSD-2-Clause
// Puts switches into rows of boxes, a row for each tier. A box is one switch or a group of them.

/**
 * @typedef {import('./api.js').Row} Row
 * @typedef {{ members: Row[], tier: number, from: number, to: number }} Box
 *   `from` and `to` are the box's range in its tier's order of switches; the URL names it by them
 */

const MAX_BOXES = 16;
const MAX_OPENED = 24;
const BESIDE_OPENED = 4;

/**
 * Groups the switches that share a neighbour in the tier `next`, as the leaves of a pod do.
 * @param {Row[]} members of one tier @param {Map<string, Row[]>} neighbours @param {number} next
 * @returns {Row[][]}
 */
function pods(members, neighbours, next) {
  /** @type {Map<Row, Row[]>} */
  const podOf = new Map();
  /** @type {Row[][]} */
  const found = [];
  for (const first of members) {
    if (podOf.has(first)) continue;
    /** @type {Row[]} */
    const pod = [];
    const queue = [first];
    podOf.set(first, pod);
    for (const node of queue) {
      const wanted = node.tier === first.tier ? next : first.tier;
      for (const other of neighbours.get(node.guid) || []) {
        if (other.tier !== wanted || podOf.has(other)) continue;
        podOf.set(other, pod);
        queue.push(other);
      }
    }
    found.push(pod);
  }
  for (const member of members) (podOf.get(member) || []).push(member);
  return found;
}

/** @param {number} from @param {number} to @param {number} count at most */
function evenCuts(from, to, count) {
  const size = Math.ceil((to - from) / count);
  return Array.from({ length: size ? Math.ceil((to - from) / size) : 0 },
    (_, index) => from + index * size);
}

/**
 * Returns the index of the first switch in each box of a tier.
 * @param {Row[][]} groups @param {number} count @param {number[] | null} opened the open range
 */
function cutsOf(groups, count, opened) {
  if (opened) {
    const [from, to] = opened;
    return [...evenCuts(0, from, BESIDE_OPENED), ...evenCuts(from, to, MAX_OPENED),
      ...evenCuts(to, count, BESIDE_OPENED)];
  }
  if (count <= MAX_BOXES || groups.length < 3 || groups.length > MAX_OPENED)
    return evenCuts(0, count, MAX_BOXES);
  let start = 0;
  return groups.map(group => (start += group.length) - group.length);
}

/**
 * @param {Row[]} switches @param {Row[]} trunks @param {string} focus "tier-from-to", or empty
 * @returns {Box[][]} the lowest tier first
 */
export function arrange(switches, trunks, focus) {
  const byGuid = new Map(switches.map(row => [row.guid, row]));
  /** @type {Map<string, Row[]>} */
  const neighbours = new Map(switches.map(row => [row.guid, []]));
  for (const { guid, peer_guid: peer } of trunks) {
    for (const [one, other] of [[guid, peer], [peer, guid]]) {
      const list = neighbours.get(one), row = byGuid.get(other);
      if (list && row) list.push(row);
    }
  }
  const { compare } = new Intl.Collator('en', { numeric: true });
  const sorted = [...switches].sort((a, b) => compare(a.node_name, b.node_name));
  const top = Math.max(0, ...switches.map(row => row.tier));
  const [openTier, from, to] = focus.split('-').map(Number);

  return Array.from({ length: top }, (_, index) => {
    const tier = index + 1;
    const members = sorted.filter(row => row.tier === tier);
    const groups = pods(members, neighbours, tier > 1 ? tier - 1 : 2);
    const order = groups.flat();
    const isOpen = tier === openTier && from >= 0 && from < to && to <= order.length;
    const cuts = cutsOf(groups, order.length, isOpen ? [from, to] : null);
    return cuts.map((start, at) => {
      const end = at + 1 < cuts.length ? cuts[at + 1] : order.length;
      return { members: order.slice(start, end), tier, from: start, to: end };
    });
  });
}
