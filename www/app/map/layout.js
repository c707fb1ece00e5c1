// Positions for a graph without coordinates: pivot MDS (Brandes and Pich, 2006) for each
// component's shape, forces to untangle a small one, and the components packed together.
import {
  forceLink,
  forceManyBody,
  forceSimulation,
  forceX,
  forceY,
  max,
  mean,
  range,
  sum,
} from "../../vendor/d3.js";
import { boundsOf } from "./geometry.js";

const EDGE_LENGTH = 30;
const PIVOTS = 30;
const MOST_FORCED = 1500; // nodes, over all components

/** @typedef {{x: number, y: number}} Point */

/** The nodes that `start` reaches, nearest first; it fills in their `hops`, which must be -1. @param {number[][]} neighbours @param {number} start @param {Int32Array} hops */
function explore(neighbours, start, hops) {
  const reached = [start];
  hops[start] = 0;
  for (const i of reached)
    for (const j of neighbours[i])
      if (hops[j] < 0) {
        hops[j] = hops[i] + 1;
        reached.push(j);
      }
  return reached;
}

/** @param {ArrayLike<number>} a @param {ArrayLike<number>} b */
function dot(a, b) {
  let total = 0;
  for (let i = 0; i < a.length; i++) total += a[i] * b[i];
  return total;
}

/** Squared distances to pivots spread far apart, double-centred: a column for each. @param {number[][]} neighbours */
function pivotColumns(neighbours) {
  const toPivots = new Float64Array(neighbours.length).fill(Infinity);
  let pivot = 0;
  const columns = range(Math.min(PIVOTS, neighbours.length)).map(() => {
    const hops = new Int32Array(neighbours.length).fill(-1);
    explore(neighbours, pivot, hops);
    hops.forEach((far, i) => (toPivots[i] = Math.min(toPivots[i], far)));
    pivot = toPivots.indexOf(max(toPivots) ?? 0);
    const squares = new Float64Array(hops).map((far) => far * far);
    const centre = mean(squares) ?? 0;
    return squares.map((square) => square - centre);
  });
  const rowMeans = columns[0].map((_, i) => mean(columns, (column) => column[i]) ?? 0);
  return columns.map((column) => column.map((value, i) => value - rowMeans[i]));
}

/** The two leading eigenvectors, by power iteration. @param {number[][]} matrix */
function leadingAxes(matrix) {
  const /** @type {number[][]} */ axes = [];
  for (const phase of [1, 2]) {
    let axis = matrix.map((_, k) => Math.sin(phase * (k + 1)));
    for (let round = 0; round < 100; round++) {
      axis = matrix.map((row) => dot(row, axis));
      for (const found of axes) {
        const overlap = dot(found, axis);
        axis = axis.map((value, k) => value - overlap * found[k]);
      }
      const length = Math.hypot(...axis) || 1;
      axis = axis.map((value) => value / length);
    }
    axes.push(axis);
  }
  return axes;
}

/** @param {number[][]} neighbours of a connected graph @param {boolean} withForces @returns {Point[]} */
function layOutComponent(neighbours, withForces) {
  if (neighbours.length < 3) return neighbours.map((_, i) => ({ x: EDGE_LENGTH * i, y: 0 }));
  const columns = pivotColumns(neighbours);
  const [xs, ys] = leadingAxes(columns.map((a) => columns.map((b) => dot(a, b)))).map((axis) =>
    columns[0].map((_, i) => columns.reduce((total, column, k) => total + axis[k] * column[i], 0)),
  );
  const links = neighbours.flatMap((others, source) =>
    others.filter((target) => target > source).map((target) => ({ source, target })),
  );
  const length = mean(links, ({ source: i, target: j }) =>
    Math.hypot(xs[i] - xs[j], ys[i] - ys[j]),
  );
  const scale = EDGE_LENGTH / (length || 1);
  // Nodes at the same distances from every pivot would lie on one spot.
  const points = neighbours.map((_, i) => ({
    x: scale * xs[i] + 0.3 * EDGE_LENGTH * Math.sin(12.9 * i),
    y: scale * ys[i] + 0.3 * EDGE_LENGTH * Math.sin(78.2 * i),
  }));
  if (withForces)
    forceSimulation(points)
      .force("edges", forceLink(links).distance(EDGE_LENGTH))
      .force("apart", forceManyBody().strength(-90))
      .force("x", forceX().strength(0.04))
      .force("y", forceY().strength(0.05)) // screens are wider than they are tall
      .alphaDecay(0.04)
      .stop()
      .tick(150);
  return points;
}

/** Sets the components out in rows, the tallest first. @param {{members: number[], own: Float64Array}[]} components @param {number} count */
function pack(components, count) {
  const gap = 1.5 * EDGE_LENGTH;
  const boxes = components.map((component) => ({ ...component, ...boundsOf(component.own) }));
  const area = sum(boxes, ({ width, height }) => (width + gap) * (height + gap));
  const rowWidth = Math.max(1.2 * Math.sqrt(area), max(boxes, ({ width }) => width) ?? 0);
  const positions = new Float64Array(2 * count);
  let [x, y, nextRow] = [0, 0, 0];
  for (const { members, own, left, top, width, height } of boxes.sort(
    (a, b) => b.height - a.height,
  )) {
    if (x + width > rowWidth) [x, y] = [0, nextRow];
    members.forEach((node, k) =>
      positions.set([x + own[2 * k] - left, y + own[2 * k + 1] - top], 2 * node),
    );
    [x, nextRow] = [x + width + gap, Math.max(nextRow, y + height + gap)];
  }
  return positions;
}

/** @param {number} count @param {Uint32Array} edges pairs of nodes */
export function layOut(count, edges) {
  const neighbours = range(count).map(() => /** @type {number[]} */ ([]));
  edges.forEach((node, k) => neighbours[node].push(edges[k ^ 1]));
  const [hops, local] = [new Int32Array(count).fill(-1), new Uint32Array(count)];
  const components = range(count).flatMap((start) => {
    if (hops[start] >= 0) return [];
    const members = explore(neighbours, start, hops);
    members.forEach((node, k) => (local[node] = k));
    const points = layOutComponent(
      members.map((i) => neighbours[i].map((j) => local[j])),
      count <= MOST_FORCED,
    );
    return [{ members, own: new Float64Array(points.flatMap(({ x, y }) => [x, y])) }];
  });
  return pack(components, count);
}
