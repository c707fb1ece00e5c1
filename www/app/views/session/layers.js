// The four ways to colour the map, and the signs on it.
import { max } from "../../../vendor/d3.js";
import { duration, number, timeUnit, withUnit } from "../../lib/format.js";
import { colour } from "../../map/colouring.js";
import { conditionsOf } from "./node-state.js";

export const LAYERS = {
  estimate: "Estimate",
  uncertainty: "Uncertainty",
  age: "Age",
  threshold: "Threshold",
};

/** Φ(z) to within 2e-4, by Page's approximation. @param {number} z */
const normalBelow = (z) => (1 + Math.tanh(Math.sqrt(2 / Math.PI) * (z + 0.044715 * z ** 3))) / 2;

/**
 * A snapshot has no probabilities of its own. Each side of its 95% interval gives half a normal.
 * @param {Field} field
 * @param {number} threshold
 */
function chancesAbove({ above, mean, sd, lower = [], upper = [] }, threshold) {
  return (
    above ??
    mean.map((value, i) => {
      const reach = threshold < value ? value - lower[i] : upper[i] - value;
      return normalBelow(
        (value - threshold) / (reach > 0 ? reach / 1.96 : sd[i] || Number.MIN_VALUE),
      );
    })
  );
}

/**
 * A past field's scale also covers the present one, so that colours hold still under the slider.
 * @param {string} layer
 * @param {import("./moment.js").Moment} moment
 * @param {string | null} unit
 * @param {number | null} threshold
 */
export function colourLayer(layer, { field, live, ages }, unit, threshold) {
  const inUnit = unit ? ` (${unit})` : "";
  if (layer === "age") {
    const [name, seconds] = timeUnit(max(ages) ?? 0);
    return colour({
      title: `Since last read (${name})`,
      scale: "age",
      values: ages.map((age) => age / seconds),
      covering: [0],
    });
  }
  if (!field.readings) return undefined;
  if (layer === "uncertainty")
    return colour({
      title: `Standard deviation${inUnit}`,
      scale: "amount",
      values: field.sd,
      covering: live?.sd,
    });
  if (layer === "threshold" && threshold != null) {
    const values = chancesAbove(field, threshold).map((chance) => Math.round(100 * chance));
    return colour({
      title: `Chance above ${withUnit(number(threshold, 10), unit)} (%)`,
      scale: "chance",
      values,
      covering: [0, 100],
    });
  }
  return colour({
    title: `Estimate${inUnit}`,
    scale: "level",
    values: field.mean,
    covering: live?.mean,
  });
}

/** @param {import("./moment.js").Moment} moment @param {Next | undefined} next @param {number | undefined} selected */
export function marksOf({ network, states = [], past }, next, selected) {
  const /** @type {import("../../map/marks.js").Mark[]} */ marks = [];
  states.forEach((state, node) =>
    conditionsOf(state).forEach(({ mark }) => marks.push({ node, kind: mark })),
  );
  if (selected !== undefined) marks.push({ node: selected, kind: "selected" });
  const pick = past ? undefined : next?.assignments[0];
  const node = pick && network.indexOf.get(pick.node);
  if (pick && node !== undefined)
    marks.push({ node, kind: "next", text: `Next: ${REASONS[pick.reason]}` });
  return marks;
}

export const REASONS = {
  gain: "most informative",
  confirm: "to confirm a surprise",
  probe: "to see if it is back",
  silence: "silent for too long",
  forced: "forced by an operator",
  audit: "to check the stated error",
};

/** @param {import("./moment.js").Moment} moment */
export const measuredLabel = ({ freshFor }) =>
  freshFor < Infinity ? `Measured within ${duration(freshFor)}` : "Measured";
