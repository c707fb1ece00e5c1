// The nodes as a table: all that the map shows, for the keyboard and for screen readers.
import { html, useMemo } from "../../../vendor/ui.js";
import { count, duration, estimate, NOTHING, number } from "../../lib/format.js";
import { setQuery } from "../../lib/route.js";
import { Card, Choice, Loading } from "../../ui/basics.js";
import { containing, SearchBox } from "../../ui/search.js";
import { Table, usePage } from "../../ui/table.js";
import { useMoment } from "./moment.js";
import { inTrouble, NodeActions, NodeBadges, NodeLink } from "./node-state.js";

const FILTERS = { "": "All", trouble: "Needs attention", leased: "Leased" };

/** @type {Record<string, (node: NodeState) => boolean>} */
const KEEPS = { trouble: inTrouble, leased: ({ state }) => state === "leased" };

/** @param {Session} session @param {import("./moment.js").Moment} moment @returns {import("../../ui/table.js").Column<NodeState>[]} */
function columnsOf(session, { network, field, ages }) {
  const index = (/** @type {NodeState} */ { id }) => network.indexOf.get(id) ?? 0;
  const inUnit = session.unit ? ` (${session.unit})` : "";
  return [
    { title: "Node", cell: ({ id }) => html`<${NodeLink} session=${session} node=${id} />` },
    { title: "State", cell: (node) => html`<${NodeBadges} node=${node} />` },
    {
      title: `Estimate${inUnit}`,
      kind: "numeric",
      cell: (node) => (field.readings ? estimate(field, index(node)) : NOTHING),
    },
    {
      title: `Last value${inUnit}`,
      kind: "numeric",
      cell: ({ last_value }) => number(last_value, 6),
    },
    {
      title: "Read",
      kind: "numeric",
      cell: (node) => (node.last_time ? `${duration(ages[index(node)])} ago` : "never"),
    },
    { title: "Readings", kind: "numeric", cell: ({ readings }) => count(readings) },
    {
      title: "Actions",
      kind: "actions",
      cell: (node) => html`<${NodeActions} kind="quiet" session=${session} node=${node} />`,
    },
  ];
}

/** @param {import("./frame.js").TabProps} props */
export function Nodes({ session, query }) {
  const { moment, error } = useMoment(session, new URLSearchParams(), null);
  const [show, find] = [query.get("show") ?? "", query.get("find") ?? ""];
  const found = useMemo(() => {
    const wanted = containing(find);
    return (
      moment?.states?.filter(
        (node) => wanted(node.id) && (!Object.hasOwn(KEEPS, show) || KEEPS[show](node)),
      ) ?? []
    );
  }, [moment?.states, show, find]);
  const [rows, pager] = usePage(found);

  return html`<${Card} title="Nodes" note="Estimates are given with their 95% interval."
    tools=${html`<${Choice} label="Show" options=${FILTERS} value=${show} onChange=${(/** @type {string} */ other) => setQuery({ show: other })} />
      <${SearchBox} label="Find a node" value=${find} onText=${(/** @type {string} */ text) => setQuery({ find: text })} />`}>
    ${
      moment?.states
        ? html`<${Table} columns=${columnsOf(session, moment)} rows=${rows} rowKey="id" empty="No such nodes" />${pager}`
        : html`<${Loading} error=${error} />`
    }
  <//>`;
}
