// The alerts tab: those that are open, the rules that open them, and those that have resolved.
import { html } from "../../../vendor/ui.js";
import { sessionPath } from "../../lib/api.js";
import { capital, count, duration, NOTHING } from "../../lib/format.js";
import { sessionLink } from "../../lib/route.js";
import { moment } from "../../lib/zone.js";
import { Badge, Card } from "../../ui/basics.js";
import { LiveTable } from "../../ui/table.js";
import { evidenceLink, isGrave } from "../health.js";
import { NodeLink } from "./conditions.js";
import { Rules, ruleView } from "./rules.js";

const NAMED = 4;

/** @param {{session: Session, alert: Alert}} props */
function Concerned({ session, alert: { nodes = [], gateways = [], count: total } }) {
  const names = [
    ...nodes.map((node) => html`<${NodeLink} session=${session} node=${node} />`),
    ...gateways,
  ];
  if (!names.length) return NOTHING;
  return html`<span class="names">
    ${names.slice(0, NAMED).map((name) => html`<span>${name}</span>`)}
    ${total > NAMED && html`<span class="note">and ${count(total - NAMED)} more</span>`}
  </span>`;
}

/** A rule's alert leads to the map of its chances, at the time that it is about. @param {Session} session @param {Alert} alert */
function linkOf(session, alert) {
  const rule = session.settings.rules?.[alert.rule ?? ""];
  if (!rule) return evidenceLink(session.id, alert);
  const ahead = Date.parse(alert.time ?? "") > Date.parse(session.time);
  return sessionLink(session.id, "", {
    ...ruleView(rule),
    time: ahead || alert.resolved ? alert.time : null,
  });
}

/** @param {Session} session @param {boolean} open @returns {import("../../ui/table.js").Column<Alert>[]} */
function columnsOf(session, open) {
  const lasted = (/** @type {Alert} */ { opened, resolved }) =>
    duration((Date.parse(resolved ?? "") - Date.parse(opened)) / 1000);
  return [
    {
      title: "Alert",
      kind: "prose",
      cell: (
        alert,
      ) => html`${open && html`<${Badge} tone=${isGrave(alert) ? "bad" : "warn"}>Open<//> `}
        <a href=${linkOf(session, alert)}>${capital(alert.detail)}</a>`,
    },
    {
      title: "Concerns",
      kind: "prose",
      cell: (alert) => html`<${Concerned} session=${session} alert=${alert} />`,
    },
    { title: "Opened", cell: ({ opened }) => moment(opened) },
    open
      ? {
          title: "Last worsened",
          cell: ({ opened, changed }) => (changed === opened ? NOTHING : moment(changed)),
        }
      : { title: "Lasted", kind: "numeric", cell: lasted },
  ];
}

/** @param {import("./frame.js").TabProps} props */
export function Alerts({ session }) {
  const list = (/** @type {string} */ state, /** @type {string} */ empty) =>
    html`<${LiveTable} member="alerts" rowKey="number" empty=${empty} columns=${columnsOf(session, state === "open")}
      path=${(/** @type {Query} */ paging) => sessionPath(session.id, "alerts", { state, order: "desc", ...paging })} />`;
  return html`<${Card} title="Open alerts" note="Each is as of when it opened or last worsened, and resolves once its cause has stayed away for a while.">
      ${list("open", "No alert is open")}
    <//>
    <${Rules} session=${session} />
    <${Card} title="Resolved alerts">${list("resolved", "None has resolved")}<//>`;
}
