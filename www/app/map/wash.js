// The colour between the nodes: a kernel average of theirs, which ends a little way from them.
import { NO_SHADE } from "./colouring.js";

const MOST_CELLS = 640; // along the longer side
const RIM = 0.1; // the weight at which the colour ends

/**
 * @param {import("./network.js").Network} network
 * @param {import("./colouring.js").Colouring} colouring
 * @returns {{image: OffscreenCanvas, left: number, top: number, cell: number}}
 */
export function makeWash({ positions, bounds, spacing }, { shades, palette }) {
  const longest = Math.max(bounds.width, bounds.height);
  const reach = Math.max(1.8 * spacing, (3 * longest) / MOST_CELLS);
  const cell = Math.max(reach / (shades.length > 1000 ? 7 : 44), longest / MOST_CELLS);
  const radius = reach / cell;
  const margin = Math.ceil(radius) + 1;
  const [left, top] = [bounds.left - margin * cell, bounds.top - margin * cell];
  const [width, height] = [bounds.width, bounds.height].map(
    (side) => Math.ceil(side / cell) + 2 * margin,
  );

  const [weights, sums] = [new Float32Array(width * height), new Float32Array(width * height)];
  for (let i = 0; i < shades.length; i++) {
    if (shades[i] === NO_SHADE) continue;
    const x = (positions[2 * i] - left) / cell - 0.5;
    const y = (positions[2 * i + 1] - top) / cell - 0.5;
    for (let row = Math.ceil(y - radius); row < y + radius; row++)
      for (let column = Math.ceil(x - radius); column < x + radius; column++) {
        const near = Math.max(0, 1 - ((column - x) ** 2 + (row - y) ** 2) / radius ** 2);
        const weight = near * near * near * near;
        weights[row * width + column] += weight;
        sums[row * width + column] += weight * shades[i];
      }
  }

  const softness = 14 / radius; // makes the rim about a cell wide
  const pixels = new ImageData(width, height);
  const { data } = pixels;
  weights.forEach((weight, k) => {
    if (weight <= RIM) return;
    const { r, g, b } = palette[Math.round(sums[k] / weight)];
    data[4 * k] = r;
    data[4 * k + 1] = g;
    data[4 * k + 2] = b;
    data[4 * k + 3] = 255 * Math.min(1, (weight - RIM) / (softness * RIM));
  });
  const image = new OffscreenCanvas(width, height);
  image.getContext("2d")?.putImageData(pixels, 0, 0);
  return { image, left, top, cell };
}
