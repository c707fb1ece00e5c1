// The nodes as a table: all that the map shows, for the keyboard and for screen readers.
import { range } from "../../../vendor/d3.js";
import { html, useMemo } from "../../../vendor/ui.js";
import {
  chance,
  count,
  counted,
  duration,
  estimate,
  inUnit,
  NOTHING,
  number,
} from "../../lib/format.js";
import { setQuery } from "../../lib/route.js";
import { Card, Choice, Loading } from "../../ui/basics.js";
import { containing, SearchBox } from "../../ui/search.js";
import { sortingOf, sortRows, Table, usePage } from "../../ui/table.js";
import { inTrouble, NodeActions, NodeBadges, NodeLink } from "./conditions.js";
import { useMoment } from "./field/moment.js";
import { LIKELY, LimitControls, limitOf, limitText } from "./limit.js";

/** @typedef {import("./field/moment.js").Moment} Moment */
/** @typedef {NodeState & {index: number}} Row */

/** @param {Session} session @param {Moment} moment @returns {import("../../ui/table.js").Column<Row>[]} */
function columnsOf(session, { field, ages, risk }) {
  const { unit } = session;
  /** @type {import("../../ui/table.js").Column<Row>[]} */
  const chances = risk
    ? [
        {
          title: `Chance ${limitText(risk, unit)}`,
          kind: "numeric",
          sort: "chance",
          cell: ({ index }) => chance(risk.chances[index]),
        },
      ]
    : [];
  return [
    {
      title: "Node",
      sort: "node",
      cell: ({ id }) => html`<${NodeLink} session=${session} node=${id} />`,
    },
    { title: "State", kind: "prose", cell: (node) => html`<${NodeBadges} node=${node} />` },
    {
      title: inUnit("Estimate", unit),
      kind: "numeric",
      sort: "estimate",
      cell: ({ index }) => (field.readings ? estimate(field, index) : NOTHING),
    },
    ...chances,
    {
      title: inUnit("Last value", unit),
      kind: "numeric",
      cell: ({ last_value }) => number(last_value, 6),
    },
    {
      title: "Read",
      kind: "numeric",
      sort: "age",
      cell: ({ last_time, index }) => (last_time ? `${duration(ages[index])} ago` : "never"),
    },
    {
      title: "Readings",
      kind: "numeric",
      sort: "readings",
      cell: ({ readings }) => count(readings),
    },
    {
      title: "Actions",
      kind: "actions",
      cell: (node) => html`<${NodeActions} kind="quiet" session=${session} node=${node} />`,
    },
  ];
}

/** The places of the nodes to list, in order. @param {Moment} moment @param {URLSearchParams} query @param {import("../../ui/table.js").Sorting} sorting */
function select({ states = [], field, ages, risk }, query, sorting) {
  const wanted = containing(query.get("find") ?? "");
  const keep = new Map([
    ["trouble", (/** @type {number} */ i) => inTrouble(states[i])],
    ["leased", (i) => states[i].state === "leased"],
    ["risk", (i) => (risk?.chances[i] ?? 0) >= LIKELY],
  ]).get(query.get("show") ?? "");
  const found = range(states.length).filter((i) => wanted(states[i].id) && (!keep || keep(i)));
  return sortRows(found, sorting, {
    node: (i) => states[i].id,
    estimate: (i) => field.mean[i],
    chance: (i) => risk?.chances[i] ?? 0,
    age: (i) => (Number.isNaN(ages[i]) ? Number.MAX_VALUE : ages[i]),
    readings: (i) => states[i].readings,
  });
}

/** @param {import("./frame.js").TabProps} props */
export function Nodes({ session, query }) {
  const limit = limitOf(session, query);
  const { moment, error } = useMoment(session, new URLSearchParams(), limit);
  const sorting = sortingOf(query, ["", "node", "estimate", "chance", "age", "readings"], "asc");
  const found = useMemo(() => (moment ? select(moment, query, sorting) : []), [moment, query]);
  const [page, pager] = usePage(found);
  const rows = page.map((index) => ({ ...moment?.states?.[index], index }));
  const filters = {
    "": "All",
    trouble: "Needs attention",
    leased: "Leased",
    ...(limit && { risk: "At risk" }),
  };

  return html`<${Card} title="Nodes" note="${counted(found.length, "node")}. Estimates are given with their 95% interval."
    tools=${html`<${LimitControls} limit=${limit} unit=${session.unit} />
      <${Choice} label="Show" options=${filters} value=${query.get("show") ?? ""} onChange=${(/** @type {string} */ show) => setQuery({ show })} />
      <${SearchBox} label="Find a node" value=${query.get("find") ?? ""} onText=${(/** @type {string} */ find) => setQuery({ find })} />`}>
    ${
      moment?.states
        ? html`<${Table} columns=${columnsOf(session, moment)} rows=${rows} rowKey="id" sorting=${sorting} empty="No such nodes" />${pager}`
        : html`<${Loading} error=${error} />`
    }
  <//>`;
}
