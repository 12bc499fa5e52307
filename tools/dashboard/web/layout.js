// SPDX-License-Identifier: BSD-2-Clause
// Puts switches into rows of boxes, a row for each tier. A box is one switch or a group of them.
// Groups follow the names: LG01-01 to LG01-08 become LG01, which is called a rack here.
import { compareNames } from './format.js';

/**
 * @typedef {import('./api.js').Row} Row
 * @typedef {object} Box
 * @property {Row[]} members
 * @property {number} tier 0 for a host
 * @property {string[]} names one, or the first and the last of a run
 * @property {string} focus the value of the parameter `focus` that opens it
 * @typedef {{ row: Row, name: string, words: string[], pod: number }} Entry
 * @typedef {{ from: number, to: number, names: string[] }} Range of a tier's entries
 */

const MAX_BOXES = 16;
const MAX_OPENED = 24;
// Beyond this, a box has a run of whole racks.
const MAX_RACKS = 32;
// A "rack" with this share of the switches, such as leaf01 to leaf90, is cut into runs.
const MOST_IN_RACK = 2 / 3;
const LEAST_RUNS = 4;

/** @param {string} name "MF0;leaf01:MQM8700/U1" becomes "leaf01"; a director's chips keep theirs */
const shortName = name => name.replace(/^MF0;([^:]+):[^/]*(?:\/U1$)?/, '$1').trim();

/**
 * Numbers the sets of switches that share neighbours in the tier `next`, as the leaves of a pod do.
 * @param {Row[]} members of one tier @param {Map<string, Row[]>} neighbours @param {number} next
 */
function findPods(members, neighbours, next) {
  /** @type {Map<Row, number>} */
  const podOf = new Map();
  members.forEach((first, pod) => {
    if (podOf.has(first)) return;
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
  });
  return podOf;
}

/** @param {Row[]} switches @param {Row[]} trunks */
function findNeighbours(switches, trunks) {
  const byGuid = new Map(switches.map(row => [row.guid, row]));
  /** @type {Map<string, Row[]>} */
  const neighbours = new Map(switches.map(row => [row.guid, []]));
  const add = (/** @type {string} */ one, /** @type {string} */ other) => {
    const list = neighbours.get(one), row = byGuid.get(other);
    if (list && row) list.push(row);
  };
  for (const { guid, peer_guid: peer } of trunks) {
    add(guid, peer);
    add(peer, guid);
  }
  return neighbours;
}

/**
 * Returns a tier's switches by name. A name that several have gets the end of the GUID.
 * @param {Row[]} members @param {Map<Row, number>} podOf @returns {Entry[]}
 */
function listEntries(members, podOf) {
  const sorted = members
    .map(row => ({ row, name: shortName(row.node_name || ''), pod: podOf.get(row) || 0 }))
    .sort((a, b) => compareNames(a.name, b.name) || a.pod - b.pod);
  return sorted.map(({ row, name, pod }, at) => {
    const repeats = [sorted[at - 1], sorted[at + 1]].some(other => other && other.name === name);
    return { row, pod, words: name.match(/[\W_]*(?:\d+|[a-z]+)|[\W_]+$/gi) || ['unnamed'],
      name: name && !repeats ? name :
        `${name.replace(/ +Mellanox Technologies$/, '')} ${row.guid.slice(-8)}`.trim() };
  });
}

/** @param {Range[]} ranges adjacent ones @returns {Range} */
function join(ranges) {
  const first = ranges[0], last = ranges[ranges.length - 1];
  return first === last ? first :
    { from: first.from, to: last.to, names: [first.names[0], last.names[last.names.length - 1]] };
}

/**
 * Gathers the neighbours that have the same key.
 * @template Key @param {Range[]} ranges @param {(range: Range, at: number) => Key} keyOf
 */
function gather(ranges, keyOf) {
  /** @type {{ key: Key, ranges: Range[] }[]} */
  const runs = [];
  ranges.forEach((range, at) => {
    const key = keyOf(range, at);
    if (!runs.length || runs[runs.length - 1].key !== key) runs.push({ key, ranges: [] });
    runs[runs.length - 1].ranges.push(range);
  });
  return runs;
}

/**
 * Joins ranges into about `count` runs, each of whole pods if there are several.
 * @param {Entry[]} entries @param {Range[]} ranges @param {number} count
 */
function runsOf(entries, ranges, count) {
  if (ranges.length <= count) return ranges;
  const pods = gather(ranges, range => entries[range.from].pod).map(pod => join(pod.ranges));
  if (pods.length > 1 && pods.length <= 1.25 * count) return pods;
  const units = pods.length > 1 ? pods : ranges, size = Math.ceil(units.length / count);
  return gather(units, (_, at) => Math.floor(at / size)).map(run => join(run.ranges));
}

/**
 * Drops words from the ends of the names until few enough differ.
 * @param {Entry[]} entries @param {number} from @param {number} to
 * @param {number} most that are shown one by one
 * @returns {Range[]}
 */
function split(entries, from, to, most) {
  let ranges = entries.slice(from, to)
    .map(({ name }, at) => ({ from: from + at, to: from + at + 1, names: [name] }));
  if (ranges.length <= most) return ranges;
  const longest = Math.max(...ranges.map(range => entries[range.from].words.length));
  for (let dropped = 1; dropped < longest; dropped++) {
    const racks = gather(ranges, range => {
      const { words } = entries[range.from];
      return words.slice(0, Math.max(1, words.length - dropped)).join('');
    });
    const isLast = racks.length <= MAX_RACKS, limit = MOST_IN_RACK * ranges.length;
    ranges = racks.flatMap(rack => {
      if (isLast && rack.ranges.length > limit)
        return runsOf(entries, rack.ranges, Math.max(MAX_BOXES + 1 - racks.length, LEAST_RUNS));
      return rack.ranges.length > 1 ? [{ ...join(rack.ranges), names: [rack.key] }] : rack.ranges;
    });
    if (isLast) return ranges;
  }
  return runsOf(entries, ranges, MAX_BOXES);
}

/**
 * @param {Entry[]} entries @param {Range} range @param {Set<Entry>} taken those to leave out
 * @returns {Box[]} none if nothing is left
 */
function boxOf(entries, { from, to, names }, taken) {
  const left = entries.slice(from, to).filter(entry => !taken.has(entry));
  if (!left.length) return [];
  const [first] = left, isCutRun = names.length > 1 && left.length < to - from;
  if (left.length === 1) names = [first.name];
  else if (isCutRun) names = [first.name, left[left.length - 1].name];
  const { tier } = first.row;
  return [{ members: left.map(entry => entry.row), tier, names, focus: `${tier}-${from}-${to}` }];
}

/**
 * Takes the opened ranges out of their groups. If that makes too many boxes, the rest become one.
 * @param {Entry[]} entries @param {Range[]} opened @returns {Box[]}
 */
function boxesOf(entries, opened) {
  const taken = new Set(opened.flatMap(({ from, to }) => entries.slice(from, to)));
  const groups = split(entries, 0, entries.length, MAX_BOXES);
  const boxes = [...opened, ...groups].sort((a, b) => a.to - b.to)
    .flatMap(range => boxOf(entries, range, opened.includes(range) ? new Set() : taken));
  if (!opened.length || boxes.length <= Math.max(MAX_BOXES, opened.length + 1)) return boxes;
  const [others] = boxOf(entries, { from: 0, to: entries.length, names: ['Others'] }, taken);
  return [...opened.flatMap(range => boxOf(entries, range, new Set())), { ...others, focus: '' }];
}

/**
 * @param {Row[]} switches @param {Row[]} trunks
 * @param {string} focus "tier-from-to", a range in that tier's order of names; or empty
 * @param {Set<string>} wanted the GUIDs of switches that get a box of their own, if they are few
 * @returns {Box[][]} the lowest tier first
 */
export function arrange(switches, trunks, focus, wanted = new Set()) {
  const neighbours = findNeighbours(switches, trunks);
  const [openTier, from, to] = focus.split('-').map(part => parseInt(part, 10));

  return [...new Set(switches.map(row => row.tier))].sort((a, b) => a - b).map(tier => {
    const members = switches.filter(row => row.tier === tier);
    const entries = listEntries(members, findPods(members, neighbours, tier > 1 ? tier - 1 : 2));
    if (tier === openTier && from < to && to <= entries.length)
      return boxesOf(entries, split(entries, from, to, MAX_OPENED));
    const own = entries.flatMap(({ row, name }, at) =>
      wanted.has(row.guid) ? [{ from: at, to: at + 1, names: [name] }] : []);
    return boxesOf(entries, own.length <= MAX_RACKS ? own : []);
  });
}
