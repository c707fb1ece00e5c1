// One node: its estimate, its readings inside the band predicted for them, and its actions.
import { html, useMemo, X } from "../../../vendor/ui.js";
import { sessionPath } from "../../lib/api.js";
import {
  count,
  duration,
  interval,
  moment as momentText,
  number,
  withUnit,
  Z95,
} from "../../lib/format.js";
import { usePoll } from "../../lib/poll.js";
import { sessionLink, setQuery } from "../../lib/route.js";
import { Button, Card, Empty, Loading, Stat } from "../../ui/basics.js";
import { Chart } from "../../ui/chart.js";
import { NodeActions, NodeBadges } from "./node-state.js";

const CHARTED = 100;

/** @param {Reading[]} readings oldest first */
function seriesOf(readings) {
  const bound = (/** @type {number} */ side) =>
    readings.map(({ predicted, predictive_sd: sd }) =>
      predicted == null || sd == null ? null : predicted + side * Z95 * sd,
    );
  const values = (/** @type {boolean} */ inMap) =>
    readings.map(({ status, value }) => ((status === "in_map") === inMap ? value : null));
  const has = (/** @type {(number | null)[]} */ some) => some.some((value) => value != null);
  const [predicted, held] = [bound(0), values(false)];
  const band = [
    { colour: "accent", style: "edge", values: bound(1) },
    { colour: "accent", style: "edge", values: bound(-1) },
    { label: "Predicted", colour: "accent", style: "line", values: predicted },
  ];
  return [
    ...(has(predicted) ? band : []),
    { label: "Read", colour: "text", style: "points", values: values(true) },
    ...(has(held) ? [{ label: "Held", colour: "warn", style: "points", values: held }] : []),
  ];
}

/** @param {{session: Session, node: string, until?: string}} props */
function History({ session, node, until }) {
  const query = {
    node,
    to: until,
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
    const /** @type {Reading[]} */ readings = data?.readings.toReversed() ?? [];
    return {
      times: readings.map(({ time }) => Date.parse(time) / 1000),
      series: seriesOf(readings),
    };
  }, [data]);
  if (!data) return html`<${Loading} error=${error} />`;
  if (!chart.times.length)
    return html`<${Empty} title="No readings">Its value is inferred from the other nodes.<//>`;
  const banded = chart.series[0].style === "edge";
  return html`<${Chart} label="Readings of ${node}" ...${chart} show=${(/** @type {number} */ value) => number(value, 4 + Number(Math.abs(value) >= 1000))} />
    <p class="note">${banded ? "The band is the 95% interval predicted just before each reading came." : "These came before the model could predict them, so they have no band."}</p>`;
}

/** @param {{session: Session, moment: import("./moment.js").Moment, node: number}} props */
export function NodePanel({ session, moment: { network, field, states, ages, past }, node }) {
  const [id, state] = [network.ids[node], states?.[node]];
  return html`<${Card} title=${id} kind="node-panel padded grows" note=${state && html`<${NodeBadges} node=${state} />`}
    tools=${html`<${Button} kind="quiet" icon=${X} label="Close" onClick=${() => setQuery({ node: null })} />`}>
    ${
      field.readings > 0 &&
      html`<${Stat} label=${past ? `Estimate at ${momentText(field.time)}` : "Estimate, with its 95% interval"}
      value=${interval(field.mean[node], field.sd[node])} unit=${session.unit} />`
    }
    ${
      state &&
      html`<dl class="facts">
      <div><dt>Last value</dt><dd>${withUnit(number(state.last_value, 6), session.unit)}</dd></div>
      <div><dt>Read</dt><dd>${state.last_time ? `${duration(ages[node])} ago` : "never"}</dd></div>
      <div><dt>Readings</dt><dd><a href=${sessionLink(session.id, "readings", { node: id })}>${count(state.readings)}</a></dd></div>
    </dl>`
    }
    <${History} session=${session} node=${id} until=${past ? field.time : undefined} />
    ${state && html`<div class="buttons"><${NodeActions} session=${session} node=${state} /></div>`}
  <//>`;
}
