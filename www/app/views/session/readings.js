// The stored readings with their flags, and the input that was rejected.
import { Check, html, Undo2, X } from "../../../vendor/ui.js";
import { call, quantityPath, sessionPath } from "../../lib/api.js";
import {
  ago,
  capital,
  count,
  interval,
  inUnit,
  NOTHING,
  number,
  rough,
  withUnit,
} from "../../lib/format.js";
import { setQuery } from "../../lib/route.js";
import { moment } from "../../lib/zone.js";
import { Action, ask } from "../../ui/actions.js";
import { Card, Choice, Input } from "../../ui/basics.js";
import { LiveTable, sortingOf } from "../../ui/table.js";
import { NodeLink, ReadingBadges, WITHDRAWN } from "./conditions.js";
import { filtersOf, ReadingSearch } from "./reading-search.js";

/** @type {Record<string, string>} */
const STATUSES = {
  held: "held,out_of_range,wrong_clock",
  retracted: "retracted",
  replaced: "replaced,undone",
};
const SORTS = ["arrival", "time", "node", "value", "surprise"];

/** @param {{session: Session, reading: Reading}} props */
function ReadingActions({ session, reading: { key, node, value, time, status } }) {
  const accept = () =>
    call("POST", sessionPath(session.id, "accept"), { key }).then(
      () => "The reading is in the map.",
    );
  const restore = () =>
    call("POST", sessionPath(session.id, "restore"), { key }).then(
      () => "The reading is back, as it was before.",
    );
  const retract = () =>
    ask({
      title: "Retract this reading?",
      body: html`<p>
          <strong>${withUnit(`${value}`, session.unit)}</strong> from <strong>${node}</strong>, ${moment(time)}. The map will be as if it had never been sent.
        </p>
        <${Input} label="Reason" name="reason" maxlength="400" placeholder="Optional, for the audit trail" />`,
      submit: "Retract",
      destructive: true,
      run: ({ reason }) =>
        call("POST", sessionPath(session.id, "retract"), { key, reason: reason || undefined }).then(
          () => "The reading is retracted.",
        ),
    });
  if (status === "retracted")
    return html`<${Action} kind="quiet" icon=${Undo2} run=${restore}>Restore<//>`;
  if (WITHDRAWN.includes(status)) return null;
  return html`${status !== "in_map" && html`<${Action} kind="quiet" icon=${Check} run=${accept}>Accept<//>`}
    <${Action} kind="quiet" icon=${X} run=${retract}>Retract<//>`;
}

/** @param {Session} session @returns {import("../../ui/table.js").Column<Reading>[]} */
function readingColumns(session) {
  return [
    { title: "Time", sort: "time", cell: ({ time }) => moment(time) },
    {
      title: "Node",
      sort: "node",
      cell: ({ node }) => html`<${NodeLink} session=${session} node=${node} />`,
    },
    {
      title: inUnit("Value", session.unit),
      sort: "value",
      kind: "numeric",
      cell: ({ value }) => number(value, 10),
    },
    {
      title: inUnit("Predicted", session.unit),
      kind: "numeric",
      cell: ({ predicted, predictive_sd: sd }) =>
        predicted == null || sd == null ? NOTHING : interval(predicted, sd),
    },
    {
      title: "Surprise",
      kind: "numeric",
      sort: "surprise",
      cell: ({ value, predicted, predictive_sd: sd }) =>
        predicted == null || !sd ? NOTHING : withUnit(rough(Math.abs(value - predicted) / sd), "σ"),
    },
    { title: "Status", cell: (reading) => html`<${ReadingBadges} reading=${reading} />` },
    { title: "Gateway", cell: ({ gateway }) => gateway ?? NOTHING },
    { title: "Arrived", kind: "numeric", sort: "arrival", cell: ({ received }) => ago(received) },
    {
      title: "Actions",
      kind: "actions",
      cell: (reading) => html`<${ReadingActions} session=${session} reading=${reading} />`,
    },
  ];
}

/** @type {import("../../ui/table.js").Column<Reject>[]} */
const REJECT_COLUMNS = [
  { title: "Received", cell: ({ received }) => moment(received) },
  { title: "Reason", kind: "prose", cell: ({ reason }) => capital(reason) },
  { title: "Node", cell: ({ node }) => html`<span class="name">${node ?? NOTHING}</span>` },
  { title: "Gateway", cell: ({ gateway }) => gateway ?? NOTHING },
  { title: "Format", cell: ({ source }) => source },
  { title: "Line or index", kind: "numeric", cell: ({ position }) => count(position) },
];

/** @param {import("./frame.js").TabProps} props */
export function Readings({ session, query }) {
  const tally = (/** @type {number} */ n) => (n ? ` (${count(n)})` : "");
  const filters = {
    "": "All",
    held: `Held${tally(session.held)}`,
    retracted: "Retracted",
    replaced: "Replaced or undone",
    rejected: `Rejected${tally(session.rejected)}`,
  };
  const show = Object.keys(filters).find((name) => name === query.get("show")) ?? "";
  const tools = html`<${Choice} label="Show" options=${filters} value=${show} onChange=${(/** @type {string} */ other) => setQuery({ show: other })} />`;
  if (show === "rejected")
    return html`<${Card} title="Rejected input" note="This was never stored." tools=${tools}>
      <${LiveTable} key="rejects" member="rejects" rowKey="number" columns=${REJECT_COLUMNS} empty="No input has been rejected"
        path=${(/** @type {Query} */ paging) => sessionPath(session.id, "rejects", paging)} />
    <//>`;

  const sorting = sortingOf(query, SORTS, "desc");
  const asked = { ...filtersOf(query), ...sorting, status: STATUSES[show] };
  // A search may go through every reading, so it is not repeated until something is changed.
  const searching =
    SORTS.indexOf(sorting.sort) > 1 || Object.values(filtersOf(query)).some(Boolean);
  return html`<${Card} title="Readings" tools=${tools}
    note="A held reading is stored, but not in the map. Surprise is the distance from the prediction, which imported readings lack.">
    <${ReadingSearch} session=${session} query=${query} />
    <${LiveTable} key=${show} member="readings" rowKey="key" columns=${readingColumns(session)} sorting=${sorting}
      every=${searching ? 0 : 2} empty="No such readings"
      path=${(/** @type {Query} */ paging) => quantityPath(session, "readings", { ...asked, ...paging })} />
  <//>`;
}
