// Numbers, times and codes as people read them.
import { format } from "../../vendor/d3.js";
import { daemonNow } from "./api.js";

export const NOTHING = "–";

/** The half-width of a 95% interval, in standard deviations. */
export const Z95 = 1.96;

export const count = format(",d");

/** @param {number} n @param {string} noun */
export const counted = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @param {number | null | undefined} value @param {number} [digits] significant; whole digits are all kept @param {"~" | ""} [trim] "" keeps trailing zeros */
export function number(value, digits = 3, trim = "~") {
  if (value == null || !Number.isFinite(value)) return NOTHING;
  const size = Math.abs(value);
  if (!size) return "0";
  if (size < 1e-4 || size >= 1e12) return format(`.${digits - 1}~e`)(value);
  return format(size >= 10 ** digits ? ",.0f" : `,.${digits}${trim}r`)(value);
}

/** A value with the digits that its uncertainty, or a scale's step, makes meaningful. @param {number} value @param {number} step */
export function precise(value, step) {
  const digits = Math.floor(Math.log10(Math.abs(value))) - Math.floor(Math.log10(step)) + 1;
  return Number.isFinite(digits)
    ? number(value, Math.min(12, Math.max(1, digits)), "")
    : number(value);
}

/** An error or a spread, always with two digits: "0.20". @param {number | null} size */
export const rough = (size) => number(size, 2, "");

/** @param {string} text @param {string | null} unit */
export const withUnit = (text, unit) => (unit && text !== NOTHING ? `${text}\u00a0${unit}` : text);

/** "Value (°C)". @param {string} title @param {string | null} unit */
export const inUnit = (title, unit) => (unit ? `${title} (${unit})` : title);

/** "a, b and 3 more". @param {string[]} names @param {number} [total] if there are more than those */
export function listed(names, total = names.length, most = 5) {
  const shown = names.slice(0, total > most ? most - 1 : most);
  const rest = total > shown.length ? [`${count(total - shown.length)} more`] : [];
  return new Intl.ListFormat("en-GB").format([...shown, ...rest]);
}

/** "12.34 ± 0.4", the 95% interval. @param {number} mean @param {number} sd */
export const interval = (mean, sd) => `${precise(mean, (Z95 * sd) / 10)} ± ${rough(Z95 * sd)}`;

/** A node's estimate, and where 95% of new readings would fall. @param {Field} field @param {number} node */
export function estimateParts({ mean, sd, lower, upper }, node) {
  const reach = Z95 * sd[node];
  const [low, high] = [lower?.[node] ?? mean[node] - reach, upper?.[node] ?? mean[node] + reach];
  const [value, from, to] = [mean[node], low, high].map((some) => precise(some, reach / 10));
  return { value, range: `${from} to ${to}` };
}

/** "12.34 (11.9 to 12.8)". @param {Field} field @param {number} node */
export function estimate(field, node) {
  const { value, range } = estimateParts(field, node);
  return `${value} (${range})`;
}

/** @param {number | null | undefined} share */
export function percent(share) {
  return share == null ? NOTHING : format(share > 0 && share < 0.0995 ? ".1~%" : ".0%")(share);
}

/** A probability, which is never quite 0 or 100%. @param {number} share */
export const chance = (share) =>
  share < 0.005 ? "<1%" : share > 0.995 ? ">99%" : format(".0%")(share);

/** @type {[string, number][]} */
const TIME_UNITS = [
  ["y", 31_557_600],
  ["d", 86_400],
  ["h", 3600],
  ["min", 60],
  ["s", 1],
];

/** The unit, and its seconds, that suits this span. @param {number} seconds */
export const timeUnit = (seconds) =>
  TIME_UNITS.find(([, size]) => seconds >= 1.5 * size || seconds === size) ?? TIME_UNITS[4];

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds > 0 && seconds < 0.5) return "<1\u00a0s";
  const [unit, size] = timeUnit(seconds);
  return `${count(Math.max(0, seconds) / size)}\u00a0${unit}`;
}

/** @param {string | null | undefined} time @param {number} [now] in milliseconds */
export function ago(time, now = daemonNow()) {
  if (!time) return "never";
  const seconds = (now - Date.parse(time)) / 1000;
  if (Math.abs(seconds) < 2) return "just now";
  return seconds < 0 ? `in ${duration(-seconds)}` : `${duration(seconds)} ago`;
}

/** @param {number} perHour @returns {[string, string]} the number and its unit */
export function rate(perHour) {
  if (perHour >= 3600) return [number(perHour / 3600, 2), "/ s"];
  return perHour >= 60
    ? [number(perHour / 60, 2), "/ min"]
    : [perHour < 0.01 ? "0" : number(perHour, 2), "/ h"];
}

/** @param {string} text */
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** "out_of_range" as "Out of range". @param {string} code */
export const words = (code) => capital(code.replaceAll("_", " "));
