// The map tab: the field, the panel beside it, and the charts below.
import { median } from "../../../../vendor/d3.js";
import { html, useEffect, useMemo } from "../../../../vendor/ui.js";
import { chance, duration, estimate, withUnit } from "../../../lib/format.js";
import { setQuery } from "../../../lib/route.js";
import { refusal } from "../../../lib/wording.js";
import { moment as momentText } from "../../../lib/zone.js";
import { ColourLegend, MarkLegend } from "../../../map/legend.js";
import { NetworkMap } from "../../../map/map.js";
import { Choice, Loading } from "../../../ui/basics.js";
import { NodeSearch } from "../../../ui/search.js";
import { NodeBadges } from "../conditions.js";
import { LimitControls, limitOf, limitText } from "../limit.js";
import { Timeline } from "../timeline.js";
import { useBackdrop } from "./backdrop.js";
import { pictureFor, useRaster } from "./between.js";
import { colourLayer, LAYERS, marksOf, measuredLabel } from "./layers.js";
import { useMoment } from "./moment.js";
import { NextPanel, useNext } from "./next-panel.js";
import { NodePanel } from "./node-panel.js";
import { Trends } from "./trends.js";
import { Vitals } from "./vitals.js";

/** @typedef {import("./moment.js").Moment} Moment */

/** @param {{session: Session, moment?: Moment, layer: string, limit?: import("../limit.js").Limit}} props */
function Toolbar({ session, moment, layer, limit }) {
  const lacking = layer === "threshold" && !limit && moment?.field.mean;
  useEffect(() => {
    if (lacking) setQuery({ threshold: Number(median(lacking)?.toPrecision(3)) });
  }, [lacking]);
  const choose = (/** @type {string} */ colour) =>
    setQuery({ colour: colour === "estimate" ? null : colour });
  return html`<div class="toolbar">
    <${Choice} label="Colour by" options=${LAYERS} value=${layer} onChange=${choose} />
    ${layer === "threshold" && html`<${LimitControls} limit=${limit} unit=${session.unit} />`}
    <${NodeSearch} ids=${moment?.network.ids ?? []} onFind=${(/** @type {string} */ node) => setQuery({ node })} />
  </div>`;
}

/** What must be known before the colours are believed. @param {Session} session @param {Moment} moment */
function hintOf(session, { field, past, stored, leaving }) {
  if (!field.readings) return "No readings yet, so there is nothing to map";
  if (leaving) return "Still the present, while the other time is worked out";
  if (!past) return field.warming_up && "Warming up: too few readings to trust the map";
  const ahead = Date.parse(field.time) > Date.parse(session.time);
  return `${stored ? "As stored at" : ahead ? "Forecast for" : "Past map of"} ${momentText(field.time)}`;
}

/** @param {{session: Session, moment: Moment, next?: Next, selected?: number, layer: string}} props */
function FieldMap({ session, moment, next, selected, layer }) {
  const { network, field, states, latest, ages, freshFor, risk } = moment;
  const { unit } = session;
  const { raster, error, onView } = useRaster(session, moment, layer);
  const colouring = useMemo(
    () => colourLayer(layer, moment, unit, raster),
    [layer, layer === "age" ? moment : field, unit, risk, raster],
  );
  const picture = useMemo(
    () => raster && colouring && pictureFor(raster, moment, layer, colouring),
    [colouring],
  );
  const [backdrop, backdropControls] = useBackdrop(session, network);
  const scene = useMemo(
    () => ({
      network,
      colouring,
      raster: picture,
      backdrop,
      measured: (/** @type {number} */ i) => ages[i] <= freshFor,
      marks: marksOf(moment, next, selected),
    }),
    [
      moment,
      colouring,
      backdrop,
      JSON.stringify(next?.assignments[0], ["node", "reason"]),
      selected,
    ],
  );
  const hint = hintOf(session, moment);
  const describe = (/** @type {number} */ i) => html`
    ${field.readings > 0 && html`<span>${withUnit(estimate(field, i), unit)}</span>`}
    ${risk && html`<span>${chance(risk.chances[i])} chance ${limitText(risk, unit)}</span>`}
    ${latest && html`<span class="note">${Number.isNaN(ages[i]) ? "No reading" : `Read ${duration(ages[i])} earlier`}</span>`}
    ${states && html`<${NodeBadges} node=${states[i]} />`}`;

  return html`<${NetworkMap} scene=${scene} reveal=${selected} describe=${describe} onView=${onView}
      onSelect=${(/** @type {number} */ i) => setQuery({ node: network.ids[i] })}>
      ${hint && html`<span class="map-hint ${moment.past ? "past" : ""}">${hint}</span>`}
      ${backdropControls}
    <//>
    <div class="legend">
      ${colouring && html`<${ColourLegend} colouring=${colouring} />`}
      <${MarkLegend} marks=${scene.marks} measured=${measuredLabel(moment)}>
        ${picture && layer === "estimate" && html`<span><i class="fading"></i>Faint where unsure</span>`}
        ${error && html`<span title=${refusal(error)}>Nothing between the nodes</span>`}
      <//>
    </div>`;
}

/** @param {{query: URLSearchParams}} props */
function AsKnown({ query }) {
  const onChange = (/** @type {{target: HTMLInputElement}} */ { target }) =>
    setQuery({ known: target.checked ? "then" : null });
  return html`<label class="inline" title="The map that was stored at the time, without the readings since">
    <input type="checkbox" checked=${query.get("known") === "then"} disabled=${!query.get("time")} onChange=${onChange} />
    <span>As known then</span>
  </label>`;
}

/** @param {import("../frame.js").TabProps} props */
export function FieldTab({ session, query }) {
  const layer = Object.keys(LAYERS).find((name) => name === query.get("colour")) ?? "estimate";
  const limit = limitOf(session, query);
  const { moment, error } = useMoment(session, query, limit);
  const next = useNext(session, !!moment && !moment.past);
  const selected = moment?.network.indexOf.get(query.get("node") ?? "");
  const shown = { session, moment, next, selected, layer, limit };

  return html`<${Vitals} ...${shown} />
    <div class="with-panel with-trends">
      <section class="card map-card" aria-label="Map">
        <${Toolbar} ...${shown} />
        ${moment && !error ? html`<${FieldMap} ...${shown} />` : html`<div class="map"><${Loading} error=${error} /></div>`}
        <${Timeline} session=${session} time=${query.get("time")} label="The map's time"><${AsKnown} query=${query} /><//>
      </section>
      <aside>
        ${
          moment && selected !== undefined
            ? html`<${NodePanel} key=${selected} session=${session} moment=${moment} node=${selected} />`
            : html`<${NextPanel} ...${shown} />`
        }
      </aside>
      <${Trends} session=${session} mark=${moment?.past ? Date.parse(moment.field.time) / 1000 : undefined} />
    </div>`;
}
