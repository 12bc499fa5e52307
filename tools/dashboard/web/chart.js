// SPDX-License-Identifier: BSD-2-Clause
// Time charts, drawn with dygraphs. Dragging changes the URL's time range, so all charts zoom.
import { html } from './dom.js';
import { clock, quantity, rate, zone } from './format.js';
import { card, download, half, note } from './parts.js';
import { addressWith, fixedRange, here, parameter } from './place.js';

/**
 * @typedef {import('./api.js').Row} Row
 * @typedef {{ status: Row, series: import('./api.js').Answer, events: Row[] }} Source
 * @typedef {{ title: string, lines: [string, string][], show: (value: number | null) => string,
 *             counts?: boolean }} Kind `lines` has each line's field and title
 */

const STYLES = ['first', 'second'];
const NEAR_PIXELS = 6;
// Not every system has a package of it.
const HAS_LIBRARY = typeof Dygraph !== 'undefined';

// The legend plugin writes HTML with inline styles, which our content security policy forbids.
if (HAS_LIBRARY) Dygraph.PLUGINS.splice(Dygraph.PLUGINS.indexOf(Dygraph.Plugins.Legend), 1);

/** @type {WeakMap<Element, () => Dygraph>} */
const drawFunctions = new WeakMap();
/** @type {Dygraph[]} */
let drawn = [];

/**
 * Old points are further apart than new ones, so a gap is a step far longer than those around it.
 * @param {Row[]} rows @param {number} index @param {number} interval
 */
function followsGap(rows, index, interval) {
  const step = (/** @type {number} */ at) =>
    at > 0 && at < rows.length ? rows[at].time - rows[at - 1].time : 0;
  return step(index) > 1.7 * Math.max(step(index - 1), step(index + 1), interval);
}

/** @param {Source} source @param {Kind} kind */
function toData({ series: { rows }, status }, { lines }) {
  return rows.flatMap((row, index) => {
    // A merged minute or hour may end after the range does.
    const time = Math.min(row.time, status.until);
    const point = [new Date(time * 1000), ...lines.map(([field]) => row[field])];
    if (!followsGap(rows, index, status.interval)) return [point];
    return [[new Date(500 * (time + rows[index - 1].time)), ...lines.map(() => NaN)], point];
  });
}

/** @param {string} name */
const colour = name => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/**
 * @param {Row[]} events
 * @returns {(canvas: CanvasRenderingContext2D, area: Row, graph: Dygraph) => void}
 */
function eventMarks(events) {
  return (canvas, area, graph) => {
    for (const event of events) {
      const x = Math.round(graph.toDomXCoord(event.time * 1000));
      canvas.fillStyle = colour(event.severity === 'info' ? 'faint' : 'bad');
      canvas.globalAlpha = 0.35;
      canvas.fillRect(x, area.y, 1, area.h);
      canvas.globalAlpha = 1;
      canvas.fill(new Path2D(`M${x - 4} ${area.y} h9 l-4.5 7 z`));
    }
  };
}

/** @param {Kind} kind @param {Row[]} points from dygraphs; empty for a legend without values */
function readings(kind, points) {
  return kind.lines.map(([field, title], index) => {
    const point = points.find(candidate => candidate.name === field);
    return html('span', { class: STYLES[index] },
      `${index ? '┅' : '━'} ${title}${point ? ` ${kind.show(point.yval)}` : ''}`);
  });
}

/**
 * Draws counts as bars, since a line would suggest errors between the samples. The bars of a
 * cable's two ends stand side by side.
 * @param {Row} plot the argument that dygraphs gives to a plotter
 */
function bars({ drawingContext: canvas, points, color, plotArea: area, seriesIndex }) {
  canvas.fillStyle = color;
  for (const { canvasx: x, canvasy: y, yval: count } of points)
    if (count > 0) canvas.fillRect(x - 6 + 3 * seriesIndex, y, 3, area.y + area.h - y);
}

/**
 * The address remembers the range from before the first zoom.
 * @param {Row} status
 */
function zoomer(status) {
  return (/** @type {number} */ from, /** @type {number} */ to) => {
    location.hash = addressWith({ ...fixedRange(status, from / 1000, to / 1000),
      unzoomed: parameter('unzoomed', `${parameter('since')}~${parameter('until')}`) });
  };
}

function undoZoom() {
  const [since, until = ''] = parameter('unzoomed').split('~');
  if (here().parameters.has('unzoomed'))
    location.hash = addressWith({ since, until, unzoomed: null });
}

/** @param {HTMLElement} box @param {Element} readout @param {Source} source @param {Kind} kind */
function draw(box, readout, source, kind) {
  const { status, events, series } = source;
  const since = Math.max(status.since, Math.min(status.oldest, status.until - 60));
  const highest = Math.max(0, ...series.rows.flatMap(row => kind.lines.map(([key]) => row[key])));
  /** @type {{ time: number, points: Row[] } | undefined} */
  let nearest;
  const graph = new Dygraph(box, toData(source, kind), {
    labels: ['time', ...kind.lines.map(([field]) => field)],
    colors: STYLES.map(colour),
    series: Object.fromEntries(kind.lines.slice(1).map(([field]) =>
      [field, { strokePattern: [5, 3] }])),
    dateWindow: [since * 1000, status.until * 1000],
    valueRange: [0, Math.max(highest * 1.15, 4)],
    strokeWidth: 1.7,
    ...kind.counts ? { plotter: bars } : {},
    gridLineColor: colour('line'),
    axisLineColor: colour('line'),
    axes: {
      x: { pixelsPerLabel: 90 },
      y: { axisLabelFormatter: (/** @type {number} */ y) => kind.show(y), axisLabelWidth: 70 },
    },
    underlayCallback: eventMarks(events),
    zoomCallback: zoomer(status),
    // Without the library's touch gestures, a finger on a chart scrolls the page.
    interactionModel: { mousedown: Dygraph.defaultInteractionModel.mousedown, dblclick: undoZoom,
      willDestroyContextMyself: true },
    highlightCallback: (/** @type {MouseEvent} */ _, /** @type {number} */ time,
      /** @type {Row[]} */ points) => { nearest = { time: time / 1000, points }; },
  });
  // The library reports only a move to another point, and a mark may be far from any.
  box.onmousemove = mouse => {
    const x = mouse.clientX - box.getBoundingClientRect().left;
    const distance = (/** @type {Row} */ event) =>
      Math.abs(graph.toDomXCoord(event.time * 1000) - x);
    const [mark] = events.filter(event => distance(event) <= NEAR_PIXELS)
      .sort((a, b) => distance(a) - distance(b));
    if (mark) readout.replaceChildren(`▼ ${clock(mark.time)} ${mark.message}`);
    else if (nearest)
      readout.replaceChildren(...readings(kind, nearest.points), clock(nearest.time));
  };
  box.onmouseleave = () => readout.replaceChildren(...readings(kind, []));
  return graph;
}

/** @param {Source} source @param {Kind} kind */
function chart(source, kind) {
  if (!source.series.rows.length)
    return card(kind.title, [], note('Nothing was read in this time.'));
  if (!HAS_LIBRARY)
    return card(kind.title, [download(source.series)],
      note('Charts need the dygraphs library. ibpm serve says where to put it when it starts.'));
  const box = html('div', { class: 'chart', role: 'img', 'aria-label': `Chart: ${kind.title}` });
  const readout = html('div', { class: 'readout' }, ...readings(kind, []));
  drawFunctions.set(box, () => draw(box, readout, source, kind));
  const bounded = source.series.rows.some(row => row.lower_bound) && !kind.counts;
  return card(kind.title, [bounded && note('Partly a lower bound'),
    note(zone(source.status.until)), download(source.series)], readout, box);
}

/**
 * Returns the charts of traffic, wait and errors.
 * @param {Source} source @param {string} title of the traffic chart
 * @param {[string, string]} [ends] what to call the ports of the series, and their cables' far ends
 */
export function charts(source, title, ends) {
  /** @type {(field: string) => [string, string][]} */
  const lines = field => {
    if (!ends) return [[field, 'at all ports']];
    /** @type {[string, string][]} */
    const both = [[field, `at ${ends[0]}`], [`peer_${field}`, `at ${ends[1]}`]];
    return source.series.rows.some(row => row[`peer_${field}`] !== null) ? both : [both[0]];
  };
  const [sent, received] = ends ? ends.map(end => `from ${end}`) : ['sent', 'received'];
  return [
    chart(source, { title, show: rate,
      lines: [['xmit_bytes_per_s', sent], ['rcv_bytes_per_s', received]] }),
    half(chart(source, { title: 'Waiting to send, in ticks a second', show: quantity,
      lines: lines('xmit_wait_per_s') })),
    half(chart(source, { title: 'New errors', show: quantity, counts: true,
      lines: lines('errors') })),
  ];
}

/** Replaces the old page's charts. They can be drawn only once their boxes have a size. */
export function drawCharts() {
  drawn.forEach(graph => graph.destroy());
  drawn = [...document.querySelectorAll('.chart')].flatMap(box => {
    const drawFunction = drawFunctions.get(box);
    return drawFunction ? [drawFunction()] : [];
  });
}
