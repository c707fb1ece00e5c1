// The model's own values between the nodes, as a picture in the nodes' colours.
import { boundsOfBox } from "./geometry.js";

/**
 * @param {Raster} raster
 * @param {import("./geometry.js").Projection} projection
 * @param {import("./colouring.js").Colouring} colouring
 * @param {(cell: number) => number} valueOf
 * @param {(cell: number) => number} opacityOf from 0 to 1
 * @returns {import("./paint.js").Picture}
 */
export function pictureOf(
  { bbox, width, height },
  projection,
  { palette, shadeOf },
  valueOf,
  opacityOf,
) {
  const pixels = new ImageData(width, height);
  for (let cell = 0; cell < width * height; cell++) {
    const { r, g, b } = palette[shadeOf(valueOf(cell))];
    pixels.data.set([r, g, b, 255 * opacityOf(cell)], 4 * cell);
  }
  const image = new OffscreenCanvas(width, height);
  image.getContext("2d")?.putImageData(pixels, 0, 0);
  const [west, south, east, north] = bbox;
  return { image, bounds: boundsOfBox(projection, { west, south, east, north }) };
}

/**
 * The part of the site that is in view, as west, south, east and north; undefined if there is none.
 * It is rounded outwards, so that a small pan needs no new raster.
 * @param {import("./network.js").Network} network
 * @param {import("./geometry.js").Bounds} [view]
 */
export function boxInView({ bounds, spacing, projection }, view = bounds) {
  const margin = Math.min(0.6 * spacing, Math.max(bounds.width, bounds.height) / 8 || spacing);
  const grain = 2 ** Math.floor(Math.log2(Math.max(view.width, view.height, margin) / 8));
  /** @param {number} start @param {number} length @param {number} seen @param {number} seenLength */
  const overlap = (start, length, seen, seenLength) => [
    Math.max(start - margin, grain * Math.floor(seen / grain) - margin),
    Math.min(start + length + margin, grain * Math.ceil((seen + seenLength) / grain) + margin),
  ];
  const [left, right] = overlap(bounds.left, bounds.width, view.left, view.width);
  const [top, bottom] = overlap(bounds.top, bounds.height, view.top, view.height);
  if (!projection || !(left < right && top < bottom)) return undefined;
  const [[west, north], [east, south]] = [
    projection.fromPlane(left, top),
    projection.fromPlane(right, bottom),
  ];
  const pole = projection.geographic ? 90 : Infinity;
  return [west, Math.max(south, -pole), east, Math.min(north, pole)];
}
