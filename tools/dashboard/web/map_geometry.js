// SPDX-License-Identifier: BSD-2-Clause
// Gives the map's boxes their places. Text is never cut or shrunk: it wraps, and the map grows. On
// a narrow screen the map is turned, so that each tier is a column.

/**
 * @typedef {import('./layout.js').Box} Box
 * @typedef {{ x: number, y: number }} Point
 * @typedef {Box & Point & { width: number, height: number, lines: string[] }} Placed
 * @typedef {object} Plan
 * @property {Placed[]} boxes
 * @property {(Point & { text: string })[]} titles
 * @property {number} width
 * @property {number} height
 * @property {Point} up one step towards the higher tiers
 */

export const LINE_HEIGHT = 14, STUB = 22;
// These follow style.css and map.css.
const NARROW = 700, WIDEST_PAGE = 1600, NARROW_MARGINS = 38, MARGINS = 70, SCROLL_BAR = 16;
const FONT = '12px system-ui, sans-serif';
const PADDING = 6, GAP = 4, WIDEST_BOX = 150, WIDEST_WORD = 100;
const TITLES = 48, RISE = 130, LEAST_RUN = 24, ROOM_FOR_ARCS = 44, ROOM_FOR_STUBS = 2 * STUB;

const ruler = /** @type {CanvasRenderingContext2D} */ (
  document.createElement('canvas').getContext('2d'));
ruler.font = FONT;

/** @param {string} text */
const measure = text => ruler.measureText(text.trim()).width;

/** @param {string} text @returns {string[]} the pieces between which a line may break */
const piecesOf = text => (text.match(/[^-_ ./]+[-_ ./]*|[-_ ./]+/g) || [])
  .flatMap(piece => measure(piece) > WIDEST_WORD ? [...piece] : [piece]);

/** @param {Box} box */
const labelOf = ({ names }) => names.map((name, at) => at ? `to ${name}` : name);

/** @param {string} text @param {number} width */
function wrap(text, width) {
  const lines = [''];
  for (const piece of piecesOf(text)) {
    const last = lines[lines.length - 1];
    if (last && measure(last + piece) > width) lines.push(piece);
    else lines[lines.length - 1] += piece;
  }
  return lines;
}

/** @param {Box} box @returns {number} the width at which a name takes up to about four lines */
const leastWidth = box => Math.ceil(PADDING + Math.max(30, ...labelOf(box)
  .flatMap(text => [measure(text) / 4, ...piecesOf(text).map(measure)])));

/** @param {number[]} numbers */
const sum = numbers => numbers.reduce((a, b) => a + b, 0);

/** @param {Box} box @param {number} width */
function sized(box, width) {
  const lines = labelOf(box).flatMap(text => wrap(text, width - PADDING));
  const count = lines.length + Number(box.members.length > 1);
  return { ...box, lines, width, height: Math.max(count, 1.5) * LINE_HEIGHT + 2 * PADDING };
}

/** @param {Box[]} boxes */
const titleOf = ([{ tier }]) => tier ? `Tier ${tier}` : 'Hosts';

/** @param {Box[][]} tiers @param {number} room @param {boolean} stubs @returns {Plan} */
function placeInRows(tiers, room, stubs) {
  const needs = (/** @type {Box[]} */ boxes) => boxes.map(box => leastWidth(box) + GAP);
  const width = Math.max(room, ...tiers.map(boxes => TITLES + sum(needs(boxes))));
  /** @type {Plan} */
  const plan = { boxes: [], titles: [], width, height: ROOM_FOR_ARCS, up: { x: 0, y: -1 } };
  for (const boxes of [...tiers].reverse()) {
    const least = needs(boxes), spare = (width - TITLES - sum(least)) / boxes.length;
    const slots = least.map(each => each + spare);
    const row = boxes.map((box, at) => sized(box, Math.min(slots[at] - GAP, WIDEST_BOX)));
    const height = Math.max(...row.map(box => box.height)), y = plan.height + height / 2;
    plan.boxes.push(...row.map((box, at) =>
      ({ ...box, height, x: TITLES + sum(slots.slice(0, at)) + slots[at] / 2, y })));
    plan.titles.push({ text: titleOf(boxes), x: TITLES / 2 - GAP, y });
    plan.height += height + (boxes === tiers[0] ? GAP : RISE);
  }
  if (stubs) {
    plan.titles.push({ text: 'Hosts', x: TITLES / 2 - GAP, y: plan.height + STUB + PADDING });
    plan.height += ROOM_FOR_STUBS;
  }
  return plan;
}

/** @param {Box[][]} tiers @param {number} room @param {boolean} stubs @returns {Plan} */
function placeInColumns(tiers, room, stubs) {
  const left = stubs ? ROOM_FOR_STUBS + GAP : GAP, top = 2 * LINE_HEIGHT;
  // The lines get half of what the boxes can spare.
  const least = tiers.map(boxes => Math.max(...boxes.map(leastWidth)));
  const runs = Math.max(tiers.length - 1, 1);
  const spare = Math.max(0, room - left - GAP - runs * LEAST_RUN - sum(least));
  const columns = tiers.map((boxes, at) =>
    boxes.map(box => sized(box, least[at] + spare / 2 / tiers.length)));
  const height = Math.max(...columns.map(boxes =>
    boxes.length * (Math.max(...boxes.map(box => box.height)) + 2 * GAP)));
  /** @type {Plan} */
  const plan = { boxes: [], width: left, height: top + height, up: { x: 1, y: 0 },
    titles: stubs ? [{ text: 'Hosts', x: STUB, y: LINE_HEIGHT }] : [] };
  columns.forEach((boxes, index) => {
    const x = plan.width + boxes[0].width / 2;
    plan.boxes.push(...boxes.map((box, at) =>
      ({ ...box, x, y: top + (at + 0.5) * height / boxes.length })));
    plan.titles.push({ text: titleOf(boxes), x, y: LINE_HEIGHT });
    plan.width += boxes[0].width + (index < runs ? LEAST_RUN + spare / 2 / runs : 0);
  });
  plan.width += GAP;
  return plan;
}

/** @param {Box[][]} tiers the lowest first @param {boolean} stubs leave room for those to hosts */
export function place(tiers, stubs) {
  const page = Math.min(innerWidth - SCROLL_BAR, WIDEST_PAGE);
  return innerWidth > NARROW ? placeInRows(tiers, page - MARGINS, stubs) :
    placeInColumns(tiers, page - NARROW_MARGINS, stubs);
}

/**
 * Returns a point beyond the middle of a box's upper edge, or with `side` -1 of its lower one.
 * @param {Plan} plan @param {Placed} box @param {number} side
 * @param {number} out from the edge @param {number} shift along it
 * @returns {Point}
 */
export const beside = ({ up }, box, side, out = 0, shift = 0) => ({
  x: box.x + side * up.x * (box.width / 2 + out) + Math.abs(up.y) * shift,
  y: box.y + side * up.y * (box.height / 2 + out) + Math.abs(up.x) * shift,
});

/**
 * Returns SVG's path from one box to another, or without one to its hosts. Within a tier it bends.
 * @param {Plan} plan @param {Placed} one @param {Placed | undefined} other @param {number} shift
 */
export function course(plan, one, other, shift = 0) {
  const point = (/** @type {Placed} */ box, /** @type {number} */ side, out = 0) => {
    const { x, y } = beside(plan, box, side, out, shift);
    return `${x.toFixed(1)} ${y.toFixed(1)}`;
  };
  if (!other) return `M${point(one, -1)}L${point(one, -1, STUB)}`;
  const side = Math.sign(other.tier - one.tier);
  if (side) return `M${point(one, side)}L${point(other, -side)}`;
  const bend = Math.min(LEAST_RUN + Math.hypot(one.x - other.x, one.y - other.y) / 35,
    plan.up.x ? LEAST_RUN * 1.25 : ROOM_FOR_ARCS * 1.25);
  return `M${point(one, 1)}C${point(one, 1, bend)} ${point(other, 1, bend)} ${point(other, 1)}`;
}
