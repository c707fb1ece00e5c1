// The figures above the map. They are of the same time as the map is.
import { mean } from "../../../../vendor/d3.js";
import { html } from "../../../../vendor/ui.js";
import { ago, count, counted, NOTHING, percent, rate, rough } from "../../../lib/format.js";
import { sessionLink } from "../../../lib/route.js";
import { moment as momentText } from "../../../lib/zone.js";
import { Stat } from "../../../ui/basics.js";
import { TargetMeter } from "../../health.js";
import { judge } from "../audit.js";
import { measuredLabel } from "./layers.js";

/** @param {{session: Session}} props */
function Present({ session }) {
  const { expected_error: error, calibration, held } = session;
  const audit = judge(session.audit);
  const [speed, per] = rate(session.readings_per_hour);
  return html`<div class="card vitals">
    <${Stat} label="Expected error" value=${rough(error)} unit=${error != null && session.unit}><${TargetMeter} session=${session} /><//>
    <${Stat} label="Audited error" value=${rough(audit?.audited ?? null)} unit=${audit && session.unit}>
      ${
        audit
          ? html`<a class=${audit.broken ? "alarming" : ""} href=${sessionLink(session.id, "plan")}
              title="Both are of new readings, so unlike the expected error they include the sensors' noise">${rough(audit.promised)} promised</a>`
          : "needs more live readings"
      }
    <//>
    <${Stat} label="Calibration" value=${percent(calibration.coverage)}>
      ${calibration.count ? "in their 95% interval" : "needs live readings"}
    <//>
    <${Stat} label="Reading rate" value=${speed} unit=${per}>${session.last_time ? `last one ${ago(session.last_time, Date.parse(session.time))}` : "none yet"}<//>
    <${Stat} label="Readings" value=${count(session.readings)}>
      ${held ? html`<a href=${sessionLink(session.id, "readings", { show: "held" })}>${count(held)} held out of the map</a>` : "none held"}
    <//>
  </div>`;
}

/** @param {{session: Session, moment: import("./moment.js").Moment}} props */
function Then({ session, moment }) {
  const { field, ages, latest, freshFor } = moment;
  const error = Math.sqrt(mean(field.sd, (sd) => sd ** 2) ?? NaN);
  const nodes = (/** @type {(age: number) => boolean} */ test) =>
    latest ? count(ages.filter(test).length) : NOTHING;
  const all = `of ${counted(ages.length, "node")}`;
  return html`<div class="card vitals past">
    <${Stat} label="Not the present" value=${ago(field.time, Date.parse(session.time))}>${momentText(field.time)}<//>
    <${Stat} label="Uncertainty then" value=${rough(error)} unit=${session.unit}>root mean square<//>
    <${Stat} label=${measuredLabel(moment)} value=${nodes((age) => age <= freshFor)}>${all}<//>
    <${Stat} label="No reading by then" value=${nodes(Number.isNaN)}>${all}<//>
  </div>`;
}

/** @param {{session: Session, moment?: import("./moment.js").Moment}} props */
export const Vitals = ({ session, moment }) =>
  moment?.past
    ? html`<${Then} session=${session} moment=${moment} />`
    : html`<${Present} session=${session} />`;
