// How a session's state and accuracy are judged, the same in the overview and on its own page.
import { html, TriangleAlert } from "../../vendor/ui.js";
import { capital, number, withUnit } from "../lib/format.js";
import { sessionLink } from "../lib/route.js";
import { Badge, Icon, Meter } from "../ui/basics.js";

const STATES = {
  warming_up: ["Warming up", "plain"],
  sampling: ["Sampling", "info"],
  done: ["Resting", "good"],
  paused: ["Paused", "warn"],
};

/** The tab, and its filter, that shows each kind of problem. @type {Record<string, [string, Query?]>} */
const EVIDENCE = {
  no_readings: ["gateways"],
  silent: ["gateways"],
  silent_gateways: ["gateways"],
  failing_gateways: ["gateways"],
  overdue_nodes: ["nodes", { show: "trouble" }],
  dead_nodes: ["nodes", { show: "trouble" }],
  stuck_nodes: ["nodes", { show: "trouble" }],
  suspect_nodes: ["nodes", { show: "trouble" }],
  rejected_input: ["readings", { show: "rejected" }],
  readings_set_aside: ["readings", { show: "held" }],
};

/** @param {{session: SessionSummary}} props */
export function StateBadge({ session }) {
  const [text, tone] = STATES[session.state];
  return html`<${Badge} tone=${tone}>${text}<//>`;
}

/** The expected error as a bar, with the target at its middle. @param {{session: SessionSummary}} props */
export function TargetMeter({ session: { expected_error: error, target_sd: target, unit } }) {
  if (target == null) return "No target";
  // Sampling resumes just above the target, so that is no cause for alarm.
  const tone = (error ?? 0) > 1.1 * target ? "warn" : "good";
  return html`<${Meter} share=${(error ?? 0) / target / 2} mark=${0.5} tone=${tone} />
    <span>target ${withUnit(number(target), unit)}</span>`;
}

/** @param {{session: SessionSummary}} props */
export function Problems({ session }) {
  return (
    session.problems.length > 0 &&
    html`<ul class="problems">
    ${session.problems.map(
      ({ kind, detail }) => html`<li>
      <a href=${sessionLink(session.id, ...(EVIDENCE[kind] ?? []))}><${Icon} shape=${TriangleAlert} />${capital(detail)}</a>
    </li>`,
    )}
  </ul>`
  );
}
