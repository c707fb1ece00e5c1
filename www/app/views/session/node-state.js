// What may be the matter with a node, and what an operator can do about it.
import { Ban, Check, Crosshair, html } from "../../../vendor/ui.js";
import { call, sessionPath } from "../../lib/api.js";
import { sessionLink } from "../../lib/route.js";
import { Action, ask } from "../../ui/actions.js";
import { Badge } from "../../ui/basics.js";

/** @type {{text: string, tone: string, mark: import("../../map/marks.js").Mark["kind"], holds: (node: NodeState) => unknown}[]} */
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
  },
  { text: "Stuck", tone: "warn", mark: "flagged", holds: ({ stuck }) => stuck },
  { text: "Disabled", tone: "plain", mark: "disabled", holds: ({ state }) => state === "disabled" },
  { text: "Leased", tone: "info", mark: "leased", holds: ({ state }) => state === "leased" },
  { text: "Forced", tone: "info", mark: "forced", holds: ({ forced }) => forced },
];

/** @param {NodeState} node */
export const conditionsOf = (node) => CONDITIONS.filter(({ holds }) => holds(node));

/** @param {NodeState} node */
export const inTrouble = (node) => conditionsOf(node).some(({ tone }) => tone !== "info");

/** @param {{node: NodeState}} props */
export function NodeBadges({ node }) {
  const badges = conditionsOf(node).map(
    ({ text, tone, mark }) =>
      html`<${Badge} tone=${tone}>${text}${mark === "leased" && ` to ${node.leased_to}`}<//>`,
  );
  return html`<span class="badges">${badges.length ? badges : html`<${Badge} tone="good">Ready<//>`}</span>`;
}

/** @param {{session: Session, node: string}} props */
export const NodeLink = ({ session, node }) =>
  html`<a class="name" href=${sessionLink(session.id, "", { node })}>${node}</a>`;

/** @param {{session: Session, node: NodeState, kind?: string}} props */
export function NodeActions({ session, node: { id, state, forced }, kind }) {
  /** @param {object} change @param {string} outcome */
  const patch = (change, outcome) =>
    call("PATCH", sessionPath(session.id, "nodes"), { id, ...change }).then(
      () => `“${id}” ${outcome}.`,
    );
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
