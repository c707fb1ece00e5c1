// The four ways to colour the map, and the signs on it.
import { max } from "../../../../vendor/d3.js";
import { duration, inUnit, timeUnit } from "../../../lib/format.js";
import { colour } from "../../../map/colouring.js";
import { conditionsOf } from "../conditions.js";
import { limitText } from "../limit.js";

export const LAYERS = {
  estimate: "Estimate",
  uncertainty: "Uncertainty",
  age: "Age",
  threshold: "Threshold",
};

/**
 * A past field's scale also covers the present one, so that colours hold still under the slider.
 * @param {string} layer
 * @param {import("./moment.js").Moment} moment
 * @param {string | null} unit
 * @param {Raster} [raster]
 */
export function colourLayer(layer, { field, live, ages, risk }, unit, raster) {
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
      title: inUnit("Standard deviation", unit),
      scale: "amount",
      values: field.sd,
      covering: [
        ...(live?.sd ?? []),
        Math.min(max(raster?.sd ?? []) ?? NaN, 2 * (max(field.sd) ?? 0)),
      ],
    });
  if (layer === "threshold" && risk) {
    const values = risk.chances.map((chance) => Math.round(100 * chance));
    return colour({
      title: `Chance ${limitText(risk, unit)} (%)`,
      scale: "chance",
      values,
      covering: [0, 100],
    });
  }
  if (layer === "threshold") return undefined;
  return colour({
    title: inUnit("Estimate", unit),
    scale: "level",
    values: field.mean,
    covering: live?.mean,
  });
}

/** @param {import("./moment.js").Moment} moment @param {Next | undefined} next @param {number | undefined} selected */
export function marksOf({ network, states = [], past }, next, selected) {
  const /** @type {import("../../../map/marks.js").Mark[]} */ marks = [];
  states.forEach((state, node) =>
    conditionsOf(state).forEach(({ mark }) => mark && marks.push({ node, kind: mark })),
  );
  if (selected !== undefined) marks.push({ node: selected, kind: "selected" });
  const pick = past ? undefined : next?.assignments[0];
  const node = pick && network.indexOf.get(pick.node);
  if (pick && node !== undefined && !states[node]?.cut_off)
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
