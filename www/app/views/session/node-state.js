// What may be the matter with a node, and what an operator can do about it.
import { Ban, Check, Crosshair, html } from "../../../vendor/ui.js";
import { call, sessionPath } from "../../lib/api.js";
import { sessionLink } from "../../lib/route.js";
import { Action, ask } from "../../ui/actions.js";
import { Badge } from "../../ui/basics.js";

/** @type {{text: string, tone: string, mark: import("../../map/marks.js").Mark["kind"], holds: (node: NodeState) => unknown, detail?: (node: NodeState) => string}[]} */
const CONDITIONS = [
  { text: "Dead", tone: "bad", mark: "dead", holds: ({ state }) => state === "dead" },
  { text: "Failing", tone: "warn", mark: "failing", holds: ({ state }) => state === "backed_off" },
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

/** @param {{node: NodeState}} props */
export function NodeBadges({ node }) {
  const badges = conditionsOf(node).map(
    ({ text, tone, detail }) => html`<${Badge} tone=${tone}>${text}${detail?.(node)}<//>`,
  );
  return html`<span class="badges">${badges.length ? badges : html`<${Badge} tone="good">Ready<//>`}</span>`;
}

/** @param {{session: Session, node: string}} props */
export const NodeLink = ({ session, node }) =>
  html`<a class="name" href=${sessionLink(session.id, "", { node })}>${node}</a>`;

/** @param {Session} session @param {string} id @returns {(change: object, outcome: string) => Promise<string>} */
const patcher = (session, id) => (change, outcome) =>
  call("PATCH", sessionPath(session.id, "nodes"), { id, ...change }).then(
    () => `“${id}” ${outcome}.`,
  );

/** Overrules the outlier filter, or hands the node back to it. @param {{session: Session, node: NodeState}} props */
export function VerdictAction({ session, node: { id, suspect, verdict } }) {
  const patch = patcher(session, id);
  if (verdict)
    return html`<${Action} run=${() => patch({ verdict: "auto" }, "is judged by its readings again")}>No longer ${verdict}<//>`;
  const [other, effect] = suspect
    ? ["sound", "will never be suspect, and the readings that it bears out enter the map"]
    : ["broken", "will be estimated from its neighbours, and its readings held from now on"];
  const mark = () =>
    ask({
      title: `Mark this sensor ${other}?`,
      body: html`<p><strong>${id}</strong> ${effect}.</p>`,
      submit: `Mark ${other}`,
      destructive: true,
      run: () => patch({ verdict: other }, `is marked ${other}`),
    });
  return html`<${Action} run=${mark}>Mark ${other}<//>`;
}

/** @param {{session: Session, node: NodeState, kind?: string}} props */
export function NodeActions({ session, node: { id, state, forced }, kind }) {
  const patch = patcher(session, id);
  const force = () =>
    patch({ forced: !forced }, forced ? "is no longer forced" : "will be measured next");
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
