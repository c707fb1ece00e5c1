// How a session's state and accuracy are judged, the same in the overview and on its own page.
import { Bell, html, TriangleAlert } from "../../vendor/ui.js";
import { ago, capital, number, withUnit } from "../lib/format.js";
import { sessionLink } from "../lib/route.js";
import { Badge, Icon, Meter } from "../ui/basics.js";

const STATES = {
  warming_up: ["Warming up", "plain"],
  sampling: ["Sampling", "info"],
  done: ["Resting", "good"],
  paused: ["Paused", "warn"],
};

/**
 * Where each kind of problem or alert can be seen. It is `grave` if readings are not coming, or
 * the field itself is in danger.
 * @type {Record<string, {tab: string, query?: Query, grave?: boolean}>}
 */
const KINDS = {
  rule: { tab: "alerts", grave: true },
  no_readings: { tab: "gateways", grave: true },
  silent: { tab: "gateways", grave: true },
  silent_gateways: { tab: "gateways", grave: true },
  failing_gateways: { tab: "gateways", grave: true },
  error_above_target: { tab: "plan", grave: true },
  overdue_nodes: { tab: "nodes", query: { show: "trouble" } },
  dead_nodes: { tab: "nodes", query: { show: "trouble" } },
  stuck_nodes: { tab: "suspects" },
  suspect_nodes: { tab: "suspects" },
  rejected_input: { tab: "readings", query: { show: "rejected" } },
  readings_set_aside: { tab: "readings", query: { show: "held" } },
  missing_quantity: { tab: "nodes", query: { show: "trouble" } },
  undeclared_delta: { tab: "readings" },
  poor_calibration: { tab: "plan" },
};

/** @param {Problem} problem */
export const isGrave = ({ kind }) => !!KINDS[kind]?.grave;

/** @param {string} id the session's @param {Problem} problem */
export const evidenceLink = (id, { kind, quantity }) =>
  sessionLink(id, KINDS[kind]?.tab, { ...KINDS[kind]?.query, ...(quantity && { quantity }) });

/** Its problems and the rules that hold, the grave ones first. @param {SessionSummary} session @param {Alert[]} open */
export function concernsOf({ id, problems }, open) {
  // An alert's words are not renewed until it worsens, so their age is given.
  const rules = open
    .filter(({ session, kind }) => session === id && kind === "rule")
    .map((alert) => ({
      ...alert,
      detail: `${alert.rule}, ${ago(alert.changed)}: ${alert.detail}`,
    }));
  return [...rules, ...problems].sort((a, b) => +isGrave(b) - +isGrave(a));
}

/** A session that rests with a grave problem is not doing well. @param {{session: SessionSummary, concerns: Problem[]}} props */
export function StateBadge({ session, concerns }) {
  const [text, tone] = STATES[session.state];
  return html`<${Badge} tone=${tone !== "warn" && concerns.some(isGrave) ? "plain" : tone}>${text}<//>`;
}

/** The expected error as a bar, with the target at its middle. @param {{session: Pick<SessionSummary, "expected_error" | "target_sd" | "unit">}} props */
export function TargetMeter({ session: { expected_error: error, target_sd: target, unit } }) {
  if (target == null) return "No target";
  // Sampling resumes just above the target, so that is no cause for alarm.
  const tone = (error ?? 0) > 1.1 * target ? "warn" : "good";
  return html`<${Meter} share=${(error ?? 0) / target / 2} mark=${0.5} tone=${tone} />
    <span>target ${withUnit(number(target), unit)}</span>`;
}

/** @param {{session: SessionSummary, concerns: Problem[]}} props */
export function Problems({ session, concerns }) {
  return (
    concerns.length > 0 &&
    html`<ul class="problems">
    ${concerns.map(
      (concern) => html`<li class=${isGrave(concern) ? "bad" : "warn"}>
      <a href=${evidenceLink(session.id, concern)}>
        <${Icon} shape=${concern.kind === "rule" ? Bell : TriangleAlert} />${capital(concern.detail)}
      </a>
    </li>`,
    )}
  </ul>`
  );
}
