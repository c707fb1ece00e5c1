// The map tab: the field, the panel beside it, and the charts below.
import { median } from "../../../vendor/d3.js";
import { html, useMemo } from "../../../vendor/ui.js";

import { duration, estimate, withUnit } from "../../lib/format.js";

import { setQuery } from "../../lib/route.js";
import { ColourLegend, MarkLegend } from "../../map/legend.js";
import { NetworkMap } from "../../map/map.js";
import { Choice, Loading } from "../../ui/basics.js";
import { NodeSearch } from "../../ui/search.js";
import { colourLayer, LAYERS, marksOf, measuredLabel } from "./layers.js";
import { useMoment } from "./moment.js";
import { NextPanel, useNext } from "./next-panel.js";
import { NodePanel } from "./node-panel.js";
import { NodeBadges } from "./node-state.js";
import { Timeline } from "./timeline.js";
import { Trends } from "./trends.js";

/** @typedef {import("./moment.js").Moment} Moment */

/** @param {{session: Session, moment?: Moment, layer: string, threshold: number | null}} props */
function Toolbar({ session, moment, layer, threshold }) {
  const typical = () => Number(median(moment?.field.mean ?? [0])?.toPrecision(3));
  const choose = (/** @type {string} */ colour) =>
    setQuery({
      colour: colour === "estimate" ? null : colour,
      ...(colour === "threshold" && { threshold: threshold ?? typical() }),
    });
  const onChange = (/** @type {{target: HTMLInputElement}} */ { target }) =>
    target.value && setQuery({ threshold: target.value });
  return html`<div class="toolbar">
    <${Choice} label="Colour by" options=${LAYERS} value=${layer} onChange=${choose} />
    ${
      layer === "threshold" &&
      html`<label class="inline">
      Above<input type="number" step="any" name="threshold" defaultValue=${threshold ?? ""} onChange=${onChange} />${session.unit}
    </label>`
    }
    <${NodeSearch} ids=${moment?.network.ids ?? []} onFind=${(/** @type {string} */ node) => setQuery({ node })} />
  </div>`;
}

/** @param {{session: Session, moment: Moment, next?: Next, selected?: number, layer: string, threshold: number | null}} props */
function FieldMap({ session: { unit }, moment, next, selected, layer, threshold }) {
  const { network, field, states, ages, freshFor } = moment;
  const colouring = useMemo(
    () => colourLayer(layer, moment, unit, threshold),
    [layer, layer === "age" ? moment : field, unit, threshold],
  );
  const scene = useMemo(
    () => ({
      network,
      colouring,
      measured: (/** @type {number} */ i) => ages[i] <= freshFor,
      marks: marksOf(moment, next, selected),
    }),
    [moment, colouring, JSON.stringify(next?.assignments[0], ["node", "reason"]), selected],
  );
  const describe = (/** @type {number} */ i) => html`
    ${field.readings > 0 && html`<span>${withUnit(estimate(field, i), unit)}</span>`}
    ${layer === "threshold" && colouring && html`<span>${colouring.text(i)}% chance above</span>`}
    <span class="note">${Number.isNaN(ages[i]) ? "No reading" : `Read ${duration(ages[i])} earlier`}</span>
    ${states && html`<${NodeBadges} node=${states[i]} />`}`;
  const hint = !field.readings
    ? "No readings yet, so there is nothing to map"
    : field.warming_up && "Warming up: too few readings to trust the map";

  return html`<${NetworkMap} scene=${scene} reveal=${selected} describe=${describe}
      onSelect=${(/** @type {number} */ i) => setQuery({ node: network.ids[i] })}>
      ${hint && html`<span class="map-hint">${hint}</span>`}
    <//>
    <div class="legend">
      ${colouring && html`<${ColourLegend} colouring=${colouring} />`}
      <${MarkLegend} marks=${scene.marks} measured=${measuredLabel(moment)} />
    </div>`;
}

/** @param {import("./frame.js").TabProps} props */
export function FieldTab({ session, query }) {
  const layer = Object.keys(LAYERS).find((name) => name === query.get("colour")) ?? "estimate";
  const given = parseFloat(query.get("threshold") ?? "");
  const threshold = Number.isFinite(given) ? given : session.settings.threshold;
  const { moment, error } = useMoment(session, query, layer === "threshold" ? threshold : null);
  const next = useNext(session, !!moment);
  const selected = moment?.network.indexOf.get(query.get("node") ?? "");
  const shown = { session, moment, next, selected, layer, threshold };

  return html`<div class="with-panel with-trends">
      <section class="card map-card" aria-label="Map">
        <${Toolbar} ...${shown} />
        ${moment && !error ? html`<${FieldMap} ...${shown} />` : html`<div class="map"><${Loading} error=${error} /></div>`}
        <${Timeline} session=${session} query=${query} time=${session.readings || moment?.past ? moment?.field.time : undefined} />
      </section>
      <aside>
        ${
          moment && selected !== undefined
            ? html`<${NodePanel} key=${selected} session=${session} moment=${moment} node=${selected} />`
            : html`<${NextPanel} ...${shown} />`
        }
      </aside>
      <${Trends} session=${session} />
    </div>`;
}
