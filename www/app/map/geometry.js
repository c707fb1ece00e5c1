// Where the nodes go on the plane. Positions are x and y in turn, with y downwards.
import { extent, median, range } from "../../vendor/d3.js";

const METRES_PER_DEGREE = 111_195;

/** @typedef {{left: number, top: number, width: number, height: number}} Bounds */

/**
 * @typedef {object} Projection between the nodes' own coordinates and the plane
 * @property {boolean} geographic they are longitude and latitude, and the plane is in metres
 * @property {(node: Omit<GraphNode, "id">) => number[]} coordinatesOf unbroken across the date line
 * @property {(x: number, y: number) => number[]} toPlane
 * @property {(x: number, y: number) => number[]} fromPlane
 */

/** @type {Projection} */
const FLAT = {
  geographic: false,
  coordinatesOf: ({ x = NaN, y = NaN }) => [x, y],
  toPlane: (x, y) => [x, -y],
  fromPlane: (x, y) => [x, -y],
};

/** Equirectangular, and cut where the network is not. @param {GraphNode[]} nodes @returns {Projection} */
function globe(nodes) {
  const span = (/** @type {(node: GraphNode) => number} */ of) =>
    /** @type {number[]} */ (extent(nodes, of));
  const [eastward, centred] = [0, 180].map(
    (shift) =>
      (/** @type {{lon?: number}} */ { lon = NaN }) =>
        ((lon + shift + 720) % 360) - shift,
  );
  const [a, b] = [span(eastward), span(centred)];
  const longitude = a[1] - a[0] < b[1] - b[0] - 1 ? eastward : centred;
  const [south, north] = span(({ lat = NaN }) => lat);
  const wide = METRES_PER_DEGREE * Math.cos(((south + north) * Math.PI) / 360);
  return {
    geographic: true,
    coordinatesOf: (node) => [longitude(node), node.lat ?? NaN],
    toPlane: (lon, lat) => [wide * lon, -METRES_PER_DEGREE * lat],
    fromPlane: (x, y) => [x / wide, -y / METRES_PER_DEGREE],
  };
}

/** @param {Projection} projection @param {Omit<GraphNode, "id">} point */
export function positionOf({ coordinatesOf, toPlane }, point) {
  const [x, y] = coordinatesOf(point);
  return toPlane(x, y);
}

/** @param {Projection} projection @param {Box} box @returns {Bounds} */
export function boundsOfBox(projection, { west, south, east, north }) {
  const [left, top] = positionOf(projection, { lon: west, lat: north, x: west, y: north });
  const [width, rise] = projection.toPlane(east - west, north - south);
  return { left, top, width, height: -rise };
}

/** @param {Float64Array} positions @returns {Bounds} */
export function boundsOf(positions) {
  const along = (/** @type {number} */ axis) =>
    extent(positions, (value, k) => (k % 2 === axis ? value : NaN));
  const [[left = 0, right = 0], [top = 0, bottom = 0]] = [along(0), along(1)];
  return { left, top, width: right - left, height: bottom - top };
}

/**
 * Positions from the coordinates, or null if most nodes have none. The few without stand in rows
 * below the rest.
 * @param {GraphNode[]} nodes
 */
export function place(nodes) {
  const [onGlobe, onPlane] = [
    nodes.filter(({ lat }) => lat != null),
    nodes.filter(({ x }) => x != null),
  ];
  if (2 * Math.max(onGlobe.length, onPlane.length) < nodes.length) return null;
  const projection = onGlobe.length > onPlane.length ? globe(onGlobe) : FLAT;
  const positions = new Float64Array(2 * nodes.length);
  nodes.forEach((node, i) => positions.set(positionOf(projection, node), 2 * i));

  const { left, top, width, height } = boundsOf(positions);
  const columns = Math.ceil(Math.sqrt(nodes.length));
  const step = (Math.max(width, height) || 1) / columns;
  range(nodes.length)
    .filter((i) => Number.isNaN(positions[2 * i + 1]))
    .forEach((i, k) =>
      positions.set(
        [left + step * (k % columns), top + height + step * (2 + Math.floor(k / columns))],
        2 * i,
      ),
    );
  return { positions, projection };
}

/**
 * The usual distance between neighbours. It is judged by the fourth nearest node, as sensors often
 * come in close pairs.
 * @param {Float64Array} positions
 */
export function spacingOf(positions) {
  const count = positions.length / 2;
  const distances = range(0, count, Math.ceil(count / 101)).map((i) => {
    const nearest = [Infinity, Infinity, Infinity, Infinity];
    for (let j = 0; j < count; j++) {
      const squared =
        (positions[2 * i] - positions[2 * j]) ** 2 +
        (positions[2 * i + 1] - positions[2 * j + 1]) ** 2;
      if (squared > 0 && squared < nearest[3]) {
        nearest[3] = squared;
        nearest.sort((a, b) => a - b);
      }
    }
    return Math.sqrt(nearest.findLast(Number.isFinite) ?? NaN);
  });
  return 0.8 * (median(distances) ?? 1);
}
