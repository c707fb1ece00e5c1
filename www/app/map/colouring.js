// Values as colours. Each scale reads the same with any common colour blindness.
import {
  extent,
  interpolateCividis,
  interpolateMagma,
  interpolateRdBu,
  interpolateViridis,
  range,
  rgb,
  scaleLinear,
} from "../../vendor/d3.js";
import { number, precise } from "../lib/format.js";

export const SHADES = 64;
export const NO_SHADE = SHADES;

/** @param {(t: number) => string} interpolate @param {number} from @param {number} to */
const palette = (interpolate, from, to) =>
  range(SHADES).map((k) => rgb(interpolate(from + ((to - from) * k) / (SHADES - 1))));

export const PALETTES = {
  level: palette(interpolateViridis, 0.08, 1),
  amount: palette(interpolateMagma, 0.95, 0.25),
  age: palette(interpolateCividis, 1, 0.08),
  chance: palette(interpolateRdBu, 0.92, 0.08),
};

/**
 * @typedef {object} Colouring
 * @property {string} title
 * @property {import("d3-color").RGBColor[]} palette
 * @property {Uint8Array} shades each node's place in the palette, or NO_SHADE
 * @property {(value: number) => number} shadeOf for any other value; one beyond the scale gets its end
 * @property {number} span of the scale
 * @property {{at: number, text: string}[]} ticks `at` is from 0 to 1
 * @property {(node: number) => string} text
 */

/**
 * @param {object} spec
 * @param {string} spec.title
 * @param {keyof typeof PALETTES} spec.scale
 * @param {number[]} spec.values NaN for none
 * @param {number[]} [spec.covering] other values that the scale must reach
 * @returns {Colouring}
 */
export function colour({ title, scale, values, covering = [] }) {
  const [least = 0, most = 1] = extent(values.concat(covering));
  const margin = most - least > 1e-9 * Math.abs(most) ? 0 : Math.abs(most) / 10 || 1;
  const toShare = scaleLinear()
    .domain([least - (least && margin), most + margin])
    .nice(8)
    .clamp(true);
  const shadeOf = (/** @type {number} */ value) => Math.round((SHADES - 1) * toShare(value));
  const [low, high] = toShare.domain();
  const step = (high - low) / 50;
  return {
    title,
    palette: PALETTES[scale],
    shades: Uint8Array.from(values, (value) => (Number.isNaN(value) ? NO_SHADE : shadeOf(value))),
    shadeOf,
    span: high - low,
    ticks: toShare.ticks(4).map((tick) => ({ at: toShare(tick), text: number(tick, 10) })),
    text: (node) => (Number.isNaN(values[node]) ? "" : precise(values[node], step)),
  };
}
