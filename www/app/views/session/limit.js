// The threshold that the operator is watching, and each node's chance of being past it.
import { html } from "../../../vendor/ui.js";
import { number, withUnit, Z95 } from "../../lib/format.js";
import { setQuery } from "../../lib/route.js";
import { Choice } from "../../ui/basics.js";
import { NumberBox } from "../../ui/numbers.js";

/** @typedef {{value: number, side: "above" | "below"}} Limit */

/** The chance from which a node counts as at risk. */
export const LIKELY = 0.5;

export const SIDES = { below: "Below", above: "Above" };

/** @param {Rule} rule @returns {Limit} */
export const limitOfRule = ({ below, above }) =>
  below == null ? { value: above ?? 0, side: "above" } : { value: below, side: "below" };

/** That of the address, or else the session's own, or its first rule's. @param {Session} session @param {URLSearchParams} query @returns {Limit | undefined} */
export function limitOf({ settings, quantity }, query) {
  const ruled = Object.values(settings.rules ?? {})
    .filter((rule) => (rule.quantity ?? quantity) === quantity)
    .map(limitOfRule);
  const given = parseFloat(query.get("threshold") ?? "");
  const value = Number.isFinite(given) ? given : (settings.threshold ?? ruled[0]?.value);
  const side = query.get("side") ?? ruled[0]?.side;
  return value == null ? undefined : { value, side: side === "below" ? side : "above" };
}

/** "below 0 °C". @param {Limit} limit @param {string | null} unit */
export const limitText = ({ value, side }, unit) => `${side} ${withUnit(number(value, 10), unit)}`;

/** Φ(z) to within 2e-4, by Page's approximation. @param {number} z */
const normalBelow = (z) => (1 + Math.tanh(Math.sqrt(2 / Math.PI) * (z + 0.044715 * z ** 3))) / 2;

/**
 * A snapshot has no probabilities of its own. Each side of its 95% interval gives half a normal.
 * @param {Field} field
 * @param {number} threshold
 */
function chancesAbove({ mean, sd, lower = [], upper = [] }, threshold) {
  return mean.map((value, i) => {
    const reach = threshold < value ? value - lower[i] : upper[i] - value;
    return normalBelow((value - threshold) / (reach > 0 ? reach / Z95 : sd[i] || Number.MIN_VALUE));
  });
}

/**
 * The limit given back is the one that the chances are of, which for a moment after a change is
 * still the one before.
 * @param {Field} field
 * @param {Limit} limit
 * @returns {Limit & {chances: number[]}}
 */
export function riskOf(field, { value, side }) {
  const [own, threshold] = [field[side], field.threshold];
  if (own && threshold != null) return { value: threshold, side, chances: own };
  const above = chancesAbove(field, value);
  return { value, side, chances: side === "above" ? above : above.map((share) => 1 - share) };
}

/** @param {{limit?: Limit, unit: string | null}} props */
export function LimitControls({ limit, unit }) {
  return html`<span class="inline">
    <${Choice} label="Side of the threshold" options=${SIDES} value=${limit?.side ?? "above"}
      onChange=${(/** @type {string} */ side) => setQuery({ side })} />
    <${NumberBox} label="Threshold value" value=${limit?.value} placeholder="Threshold"
      onNumber=${(/** @type {number | null} */ threshold) => setQuery({ threshold })} />${unit}
  </span>`;
}
