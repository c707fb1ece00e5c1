// The stored readings with their flags, and the input that was rejected.
import { Check, html, Undo2, X } from "../../../vendor/ui.js";
import { call, sessionPath } from "../../lib/api.js";
import {
  capital,
  count,
  interval,
  inUnit,
  NOTHING,
  number,
  withUnit,
  words,
} from "../../lib/format.js";
import { setQuery } from "../../lib/route.js";
import { moment } from "../../lib/zone.js";
import { Action, ask } from "../../ui/actions.js";
import { Badge, Button, Card, Choice, Input } from "../../ui/basics.js";
import { LiveTable } from "../../ui/table.js";
import { NodeLink } from "./conditions.js";

/** @type {Record<string, string>} */
const STATUSES = {
  held: "held,out_of_range,wrong_clock",
  retracted: "retracted",
  replaced: "replaced,undone",
};
const WITHDRAWN = ["retracted", "replaced", "undone"];

/** @param {{reading: Reading}} props */
export function ReadingBadges({ reading: { status, flags } }) {
  const tone = status === "in_map" ? "good" : WITHDRAWN.includes(status) ? "plain" : "warn";
  return html`<span class="badges">
    <${Badge} tone=${tone}>${words(status)}<//>
    ${flags.map((flag) => html`<${Badge} tone=${flag === "stuck" ? "warn" : "plain"}>${words(flag)}<//>`)}
  </span>`;
}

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
    { title: "Time", cell: ({ time }) => moment(time) },
    { title: "Node", cell: ({ node }) => html`<${NodeLink} session=${session} node=${node} />` },
    {
      title: inUnit("Value", session.unit),
      kind: "numeric",
      cell: ({ value }) => number(value, 10),
    },
    {
      title: inUnit("Predicted", session.unit),
      kind: "numeric",
      cell: ({ predicted, predictive_sd: sd }) =>
        predicted == null || sd == null ? NOTHING : interval(predicted, sd),
    },
    { title: "Status", cell: (reading) => html`<${ReadingBadges} reading=${reading} />` },
    { title: "Gateway", cell: ({ gateway }) => gateway ?? NOTHING },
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
  const node = query.get("node");
  const table =
    show === "rejected"
      ? {
          member: "rejects",
          columns: REJECT_COLUMNS,
          empty: "No input has been rejected",
          rowKey: "number",
        }
      : {
          member: "readings",
          columns: readingColumns(session),
          empty: "No such readings",
          rowKey: "key",
        };
  const filter = show === "rejected" ? {} : { order: "desc", node, status: STATUSES[show] };

  return html`<${Card} title=${show === "rejected" ? "Rejected input" : "Readings"}
    note=${show === "rejected" ? "This was never stored." : "Newest first. A held reading is stored, but not in the map."}
    tools=${html`${node && show !== "rejected" && html`<${Button} icon=${X} onClick=${() => setQuery({ node: null })}><span class="name">Only ${node}</span><//>`}
      <${Choice} label="Show" options=${filters} value=${show} onChange=${(/** @type {string} */ other) => setQuery({ show: other })} />`}>
    <${LiveTable} key="${show} ${node}" ...${table}
      path=${(/** @type {Query} */ paging) => sessionPath(session.id, table.member, { ...filter, ...paging })} />
  <//>`;
}
