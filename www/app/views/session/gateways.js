import { html, Trash2 } from "../../../vendor/ui.js";
import { call, sessionPath } from "../../lib/api.js";
import { ago, count, counted, NOTHING } from "../../lib/format.js";
import { nodePace, usePoll } from "../../lib/poll.js";
import { moment } from "../../lib/zone.js";
import { Action, ask } from "../../ui/actions.js";
import { Badge, Card, Loading } from "../../ui/basics.js";
import { Table, usePage } from "../../ui/table.js";
import { NodeLink } from "./conditions.js";
import { isDown } from "./node-states.js";

/** @param {Session} session @param {string} name */
function askToForget({ id }, name) {
  ask({
    title: "Forget this gateway?",
    body: html`<p>Do so if <strong>${name}</strong> is gone for good. Its readings stay, its leases end, and its list of nodes is lost.</p>`,
    submit: "Forget",
    destructive: true,
    run: () =>
      call("DELETE", sessionPath(id, `gateways/${encodeURIComponent(name)}`)).then(
        () => `“${name}” is forgotten.`,
      ),
  });
}

/** @param {Session} session @returns {import("../../ui/table.js").Column<Gateway>[]} */
function columnsOf(session) {
  const holding = (/** @type {string[]} */ nodes) =>
    nodes.length === 1
      ? html`<${NodeLink} session=${session} node=${nodes[0]} />`
      : nodes.length
        ? counted(nodes.length, "node")
        : NOTHING;
  return [
    { title: "Gateway", cell: ({ name }) => html`<strong class="name">${name}</strong>` },
    {
      title: "State",
      cell: ({ silent, failing }) =>
        silent || failing
          ? html`<${Badge} tone="bad">${silent ? "Silent" : "Failing"}<//>`
          : NOTHING,
    },
    {
      title: "Last contact",
      cell: ({ last_contact: time }) =>
        html`<span title=${time && moment(time)}>${ago(time)}</span>`,
    },
    { title: "Holds", cell: ({ leases }) => holding(leases) },
    {
      title: "Reaches",
      cell: ({ reach }) => (reach ? counted(reach.length, "node") : "Every node"),
    },
    { title: "Readings", kind: "numeric", cell: ({ readings }) => count(readings) },
    { title: "Late", kind: "numeric", cell: ({ late_readings }) => count(late_readings) },
    { title: "Lost", kind: "numeric", cell: ({ lost = 0 }) => count(lost) },
    { title: "Failures", kind: "numeric", cell: ({ failures }) => count(failures) },
    {
      title: "Expired leases",
      kind: "numeric",
      cell: ({ expired_leases }) => count(expired_leases),
    },
    {
      title: "Actions",
      kind: "actions",
      cell: (gateway) =>
        isDown(gateway) &&
        html`<${Action} kind="quiet" icon=${Trash2} run=${() => askToForget(session, gateway.name)}>Forget<//>`,
    },
  ];
}

/** @param {import("./frame.js").TabProps} props */
export function Gateways({ session }) {
  const { data, error } = usePoll(sessionPath(session.id, "gateways"), nodePace(session));
  const [rows, pager] = usePage(
    /** @type {Gateway[]} */ (data?.gateways ?? []).toSorted((a, b) => +isDown(b) - +isDown(a)),
  );
  return html`<${Card} title="Gateways" note="One appears here when it first asks for a node or posts a reading.">
    ${
      data
        ? html`<${Table} columns=${columnsOf(session)} rows=${rows} rowKey="name" empty="No gateway has called yet" />${pager}`
        : html`<${Loading} error=${error} />`
    }
  <//>`;
}
