// What may be the matter with a node or a reading, and what an operator can do about it.
import { Ban, Check, Crosshair, html } from "../../../vendor/ui.js";
import { call, sessionPath } from "../../lib/api.js";
import { number, words } from "../../lib/format.js";
import { sessionLink } from "../../lib/route.js";
import { Action, ask } from "../../ui/actions.js";
import { Badge } from "../../ui/basics.js";

/** @param {NodeState} node */
const missesOf = ({ failures = 0, expired_leases = 0 }) => failures + expired_leases;

/** @type {{text: string, tone: string, mark?: import("../../map/marks.js").Mark["kind"], holds: (node: NodeState) => unknown, detail?: (node: NodeState) => string}[]} */
const CONDITIONS = [
  { text: "Dead", tone: "bad", mark: "dead", holds: ({ state }) => state === "dead" },
  {
    text: "Out of reach",
    tone: "bad",
    mark: "unreachable",
    holds: ({ cut_off, state }) => cut_off && state !== "disabled",
    detail: ({ cut_off }) => `: ${cut_off}`,
  },
  {
    text: "Failing",
    tone: "warn",
    mark: "failing",
    holds: (node) =>
      !["dead", "disabled"].includes(node.state) && (node.state === "backed_off" || missesOf(node)),
    detail: (node) => (missesOf(node) ? `: missed ${missesOf(node)} in a row` : ""),
  },
  { text: "Overdue", tone: "warn", mark: "failing", holds: ({ overdue }) => overdue },
  {
    text: "Suspect reading",
    tone: "warn",
    mark: "flagged",
    holds: ({ held, suspect }) => held && !suspect,
  },
  {
    text: "Suspect sensor",
    tone: "warn",
    mark: "flagged",
    holds: ({ suspect, stuck }) => suspect && !stuck,
    detail: ({ suspect }) =>
      `: ${suspect === "operator" ? "marked broken" : suspect?.replace("_", " ")}`,
  },
  { text: "Stuck", tone: "warn", mark: "flagged", holds: ({ stuck }) => stuck },
  { text: "Lacks this quantity", tone: "plain", holds: ({ lacking }) => lacking },
  {
    text: "Silent",
    tone: "info",
    mark: "banded",
    holds: ({ band }) => band,
    detail: ({ band }) => `: within ${number(band?.low, 6)} to ${number(band?.high, 6)}`,
  },
  { text: "Marked sound", tone: "info", holds: ({ verdict }) => verdict === "sound" },
  { text: "Disabled", tone: "plain", mark: "disabled", holds: ({ state }) => state === "disabled" },
  {
    text: "Leased",
    tone: "info",
    mark: "leased",
    holds: ({ state }) => state === "leased",
    detail: ({ leased_to }) => ` to ${leased_to}`,
  },
  { text: "Forced", tone: "info", mark: "forced", holds: ({ forced }) => forced },
];

/** @param {NodeState} node */
export const conditionsOf = (node) => CONDITIONS.filter(({ holds }) => holds(node));

/** @param {NodeState} node */
export const inTrouble = (node) => conditionsOf(node).some(({ tone }) => tone !== "info");

/** @param {{node: NodeState, brief?: boolean}} props */
export function NodeBadges({ node, brief }) {
  const badges = conditionsOf(node).map(
    ({ text, tone, detail }) => html`<${Badge} tone=${tone}>${text}${!brief && detail?.(node)}<//>`,
  );
  return html`<span class="badges">${badges.length ? badges : html`<${Badge} tone="good">Ready<//>`}</span>`;
}

export const WITHDRAWN = ["retracted", "replaced", "undone"];

/** @param {{reading: Reading}} props */
export function ReadingBadges({ reading: { status, flags } }) {
  const tone = status === "in_map" ? "good" : WITHDRAWN.includes(status) ? "plain" : "warn";
  return html`<span class="badges">
    <${Badge} tone=${tone}>${words(status)}<//>
    ${flags.map((flag) => html`<${Badge} tone=${flag === "stuck" ? "warn" : "plain"}>${words(flag)}<//>`)}
  </span>`;
}

/** @param {{session: Session, node: string}} props */
export const NodeLink = ({ session, node }) =>
  html`<a class="name" href=${sessionLink(session.id, "", { node })}>${node}</a>`;

/** @param {Session} session @param {string} id @returns {(change: object, outcome: string) => Promise<string>} */
const patcher = (session, id) => (change, outcome) =>
  call("PATCH", sessionPath(session.id, "nodes"), { id, ...change }).then(
    () => `“${id}” ${outcome}.`,
  );

/** @type {Record<string, string>} */
const VERDICTS = {
  sound: "is marked sound: it is never suspect, and the readings that it bears out enter the map",
  broken: "is marked broken: it is estimated from its neighbours, and its readings are held",
};

/**
 * Overrules the outlier filter, or hands the node back to it. Either is undone as easily, so
 * neither asks first.
 * @param {{session: Session, node: NodeState}} props
 */
export function VerdictActions({ session, node: { id, suspect, held, verdict } }) {
  const { quantity } = session;
  const patch = patcher(session, id);
  if (verdict)
    return html`<${Action} run=${() => patch({ verdict: "auto", quantity }, "is judged by its readings again")}>No longer ${verdict}<//>`;
  return (suspect || held ? ["sound", "broken"] : ["broken"]).map(
    (other) =>
      html`<${Action} run=${() => patch({ verdict: other, quantity }, VERDICTS[other])}>Mark ${other}<//>`,
  );
}

/** @param {Session} session @param {NodeState} node */
function whenForced({ settings }, { cut_off }) {
  if (settings.paused) return "is forced, but nothing is measured while sampling is paused";
  return cut_off ? `is forced, but cannot be measured while ${cut_off}` : "will be measured next";
}

/** @param {{session: Session, node: NodeState, kind?: string}} props */
export function NodeActions({ session, node, kind }) {
  const { id, state, forced } = node;
  const patch = patcher(session, id);
  const force = () =>
    patch({ forced: !forced }, forced ? "is no longer forced" : whenForced(session, node));
  const disable = () =>
    ask({
      title: "Disable this node?",
      body: html`<p><strong>${id}</strong> will not be asked for until it is enabled again. Its readings stay, and its value is still estimated.</p>`,
      submit: "Disable",
      destructive: true,
      run: () => patch({ disabled: true }, "is disabled"),
    });

  if (state === "disabled")
    return html`<${Action} kind=${kind} icon=${Check} run=${() => patch({ disabled: false }, "is enabled")}>Enable<//>`;
  return html`<${Action} kind=${kind} icon=${Crosshair} run=${force}>${forced ? "Unforce" : "Force"}<//>
    <${Action} kind=${kind} icon=${Ban} run=${disable}>Disable<//>`;
}
