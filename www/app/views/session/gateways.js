import { html } from "../../../vendor/ui.js";
import { sessionPath } from "../../lib/api.js";
import { ago, count, counted, moment, NOTHING } from "../../lib/format.js";
import { nodePace, usePoll } from "../../lib/poll.js";
import { Badge, Card, Loading } from "../../ui/basics.js";
import { Table, usePage } from "../../ui/table.js";
import { NodeLink } from "./node-state.js";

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
    { title: "Failures", kind: "numeric", cell: ({ failures }) => count(failures) },
    {
      title: "Expired leases",
      kind: "numeric",
      cell: ({ expired_leases }) => count(expired_leases),
    },
  ];
}

/** @param {import("./frame.js").TabProps} props */
export function Gateways({ session }) {
  const { data, error } = usePoll(sessionPath(session.id, "gateways"), nodePace(session));
  const [rows, pager] = usePage(data?.gateways ?? []);
  return html`<${Card} title="Gateways" note="One appears here when it first asks for a node or posts a reading.">
    ${
      data
        ? html`<${Table} columns=${columnsOf(session)} rows=${rows} rowKey="name" empty="No gateway has called yet" />${pager}`
        : html`<${Loading} error=${error} />`
    }
  <//>`;
}
