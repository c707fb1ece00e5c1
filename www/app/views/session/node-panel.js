// One node: its estimate, its readings inside the band predicted for them, and its actions.
import { html, useEffect, useMemo, X } from "../../../vendor/ui.js";
import { sessionPath } from "../../lib/api.js";
import {
  count,
  duration,
  estimate,
  moment as momentText,
  number,
  withUnit,
  Z95,
} from "../../lib/format.js";
import { usePoll } from "../../lib/poll.js";
import { sessionLink, setQuery } from "../../lib/route.js";
import { Button, Card, Empty, Loading, Stat } from "../../ui/basics.js";
import { Chart } from "../../ui/chart.js";
import { NodeActions, NodeBadges, VerdictAction } from "./node-state.js";

const CHARTED = 100;

/** @typedef {Pick<Reading, "time" | "predicted" | "predictive_sd"> & Partial<Reading>} Point */

/** @param {Point[]} points oldest first @param {Session["fit"]} fit */
function seriesOf(points, { lowest, highest }) {
  const bound = (/** @type {number} */ side) =>
    points.map(({ predicted, predictive_sd: sd }) =>
      predicted == null || sd == null
        ? null
        : Math.min(Math.max(predicted + side * Z95 * sd, lowest ?? -Infinity), highest ?? Infinity),
    );
  const values = (/** @type {boolean} */ inMap) =>
    points.map(({ status, value = null }) => ((status === "in_map") === inMap ? value : null));
  const held = values(false);
  return [
    { colour: "accent", style: "edge", values: bound(1) },
    { colour: "accent", style: "edge", values: bound(-1) },
    { label: "Predicted", colour: "accent", style: "line", values: bound(0) },
    { label: "Read", colour: "text", style: "points", values: values(true) },
    ...(held.some((value) => value != null)
      ? [{ label: "Held", colour: "warn", style: "points", values: held }]
      : []),
  ];
}

/** @param {{session: Session, moment: import("./moment.js").Moment, node: number}} props */
function History({ session, moment: { network, field, past }, node }) {
  const id = network.ids[node];
  const query = {
    node: id,
    to: past ? field.time : null,
    sort: "time",
    order: "desc",
    limit: CHARTED,
    status: "in_map,held,out_of_range",
  };
  const { data, error } = usePoll(sessionPath(session.id, "readings", query), {
    every: 2,
    keep: true,
  });
  const chart = useMemo(() => {
    const /** @type {Point[]} */ points = data?.readings.toReversed() ?? [];
    const { time, mean, predictive_sd: sd } = field;
    if (sd && Date.parse(time) > Date.parse(points.at(-1)?.time ?? ""))
      points.push({ time, predicted: mean[node], predictive_sd: sd[node] });
    return {
      times: points.map((point) => Date.parse(point.time) / 1000),
      series: seriesOf(points, session.fit),
    };
  }, [data, field]);
  if (!data) return html`<${Loading} error=${error} />`;
  if (!chart.times.length)
    return html`<${Empty} title="No readings">Its value is inferred from the other nodes.<//>`;
  const show = (/** @type {number} */ value) => number(value, Math.abs(value) < 1000 ? 4 : 6);
  return html`<${Chart} label="Readings of ${id}" ...${chart} show=${show} />
    <p class="note">The band is the 95% interval predicted just before each reading came. Imported ones have none.</p>`;
}

/** @param {{session: Session, moment: import("./moment.js").Moment, node: number}} props */
export function NodePanel({ session, moment, node }) {
  const { network, field, states, ages, past } = moment;
  // On a narrow screen it opens below the map.
  useEffect(
    () => void document.querySelector(".node-panel h2")?.scrollIntoView({ block: "nearest" }),
    [],
  );
  const [id, state] = [network.ids[node], states?.[node]];
  return html`<${Card} title=${id} kind="node-panel padded grows" note=${state && html`<${NodeBadges} node=${state} />`}
    tools=${html`<${Button} kind="quiet" icon=${X} label="Close" onClick=${() => setQuery({ node: null })} />`}>
    ${
      field.readings > 0 &&
      html`<${Stat} label=${past ? `Estimate at ${momentText(field.time)}` : "Estimate, with its 95% interval"}
      value=${estimate(field, node)} unit=${session.unit} />`
    }
    ${
      state &&
      html`<dl class="facts">
      <div><dt>Last value</dt><dd>${withUnit(number(state.last_value, 6), session.unit)}</dd></div>
      <div><dt>Read</dt><dd>${state.last_time ? `${duration(ages[node])} ago` : "never"}</dd></div>
      <div><dt>Readings</dt><dd><a href=${sessionLink(session.id, "readings", { node: id })}>${count(state.readings)}</a></dd></div>
    </dl>`
    }
    <${History} session=${session} moment=${moment} node=${node} />
    ${state && html`<div class="buttons"><${NodeActions} session=${session} node=${state} /><${VerdictAction} session=${session} node=${state} /></div>`}
  <//>`;
}
