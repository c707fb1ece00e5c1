// Whether the model keeps its word: the error that it promised, against what readings then showed.
import { html } from "../../../vendor/ui.js";
import { counted, rough, withUnit } from "../../lib/format.js";
import { Card, Empty, Meter, Notice } from "../../ui/basics.js";

const FEWEST_TO_JUDGE = 10;

/** An audit of n readings is itself off by about 1/√(2n), so twice that is no sign of anything. @param {Session["audit"]} audit */
export function judge({ promised_error: promised, audited_error: audited, readings }) {
  if (!promised || audited == null || readings < FEWEST_TO_JUDGE) return undefined;
  const [ratio, doubt] = [audited / promised, 1 + 2 / Math.sqrt(2 * readings)];
  return { promised, audited, ratio, broken: ratio > doubt, cautious: ratio < 1 / doubt };
}

/** @param {{session: Session}} props */
export function Audit({ session: { audit, unit } }) {
  const found = judge(audit);
  if (!found)
    return html`<${Card} title="Promised and audited error">
      <${Empty} title="Too few live readings to audit">Imported ones were never predicted, and do not count.<//>
    <//>`;
  const { promised, audited, ratio, broken, cautious } = found;
  const bar = (
    /** @type {string} */ label,
    /** @type {number} */ error,
    /** @type {string} */ tone,
  ) =>
    html`<span>${label}</span><${Meter} tone=${tone} share=${error / Math.max(promised, audited)} /><b>${withUnit(rough(error), unit)}</b>`;
  return html`<${Card} title="Promised and audited error" kind="padded"
    note="How far new readings were to fall from the map, and did, over about ${counted(audit.readings, "reading")}. Both include the sensors' noise.">
    <div class="bars">${bar("Promised", promised, "plain")}${bar("Audited", audited, broken ? "warn" : "good")}</div>
    <${Notice} tone=${broken ? "warn" : "good"}>
      ${
        broken
          ? `Readings miss by ${rough(ratio)} times what was promised. The expected error and the plan are raised to match.`
          : cautious
            ? "Readings fall closer than was promised."
            : "The promise is kept."
      }
    <//>
  <//>`;
}
