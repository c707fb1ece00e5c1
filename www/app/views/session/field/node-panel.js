// One node: its estimate, its record, and its actions.
import { html, useEffect, X } from "../../../../vendor/ui.js";
import {
  ago,
  chance,
  count,
  duration,
  estimateParts,
  number,
  withUnit,
} from "../../../lib/format.js";
import { sessionLink, setQuery } from "../../../lib/route.js";
import { moment as momentText } from "../../../lib/zone.js";
import { Button, Card, Stat } from "../../../ui/basics.js";
import { NodeActions, NodeBadges, VerdictActions } from "../conditions.js";
import { limitText } from "../limit.js";
import { RecordChart } from "../record-chart.js";

/** The focus goes to the map, and not to the top of the page. */
function close() {
  if (document.activeElement?.closest(".node-panel"))
    /** @type {HTMLElement | null} */ (document.querySelector(".surface"))?.focus();
  setQuery({ node: null });
}

/** @param {KeyboardEvent} event */
function closeOnEscape({ key }) {
  if (key === "Escape" && !document.querySelector("dialog[open]")) close();
}

/** @param {{session: Session, moment: import("./moment.js").Moment, node: number}} props */
function Facts({ session, moment: { network, states, latest, ages, past, risk }, node }) {
  const [last, band] = [latest?.[node], states?.[node].band];
  const link = sessionLink(session.id, "readings", { node: network.ids[node] });
  return html`<dl class="facts">
    ${
      last &&
      html`<div><dt>Last value</dt><dd>${withUnit(number(last.last_value, 6), session.unit)}</dd></div>
      <div><dt>Read</dt><dd>${last.last_time ? `${duration(ages[node])} ${past ? "earlier" : "ago"}` : past ? "not yet" : "never"}</dd></div>`
    }
    ${states && html`<div><dt>Readings</dt><dd><a href=${link}>${count(states[node].readings)}</a></dd></div>`}
    ${
      band &&
      html`<div class="whole"><dt>Must report</dt><dd>on leaving ${number(band.low, 6)} to ${withUnit(number(band.high, 6), session.unit)}, or ${ago(band.until, Date.parse(session.time))}</dd></div>`
    }
    ${risk && html`<div class="whole"><dt>Chance ${limitText(risk, session.unit)}</dt><dd>${chance(risk.chances[node])}</dd></div>`}
  </dl>`;
}

/** @param {{session: Session, moment: import("./moment.js").Moment, node: number}} props */
export function NodePanel({ session, moment, node }) {
  const { network, field, states, past } = moment;
  useEffect(() => {
    // On a narrow screen it opens below the map.
    document.querySelector(".node-panel h2")?.scrollIntoView({ block: "nearest" });
    addEventListener("keydown", closeOnEscape);
    return () => removeEventListener("keydown", closeOnEscape);
  }, []);
  const [id, state] = [network.ids[node], states?.[node]];
  const { value, range } = estimateParts(field, node);
  return html`<${Card} title=${id} kind="node-panel padded grows" note=${state && html`<${NodeBadges} node=${state} />`}
    tools=${html`<${Button} kind="quiet" icon=${X} label="Close" onClick=${close} />`}>
    ${
      field.readings > 0 &&
      html`<${Stat} label=${past ? `Estimate at ${momentText(field.time)}` : "Estimate"}
      value=${value} unit=${session.unit}>95% interval: ${range}<//>`
    }
    <${Facts} session=${session} moment=${moment} node=${node} />
    <${RecordChart} session=${session} node=${id} silence=${state?.band} mark=${past ? Date.parse(field.time) / 1000 : undefined} />
    ${state && html`<div class="buttons"><${NodeActions} session=${session} node=${state} /><${VerdictActions} session=${session} node=${state} /></div>`}
  <//>`;
}
