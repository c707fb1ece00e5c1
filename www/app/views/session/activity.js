import { html } from "../../../vendor/ui.js";
import { sessionPath } from "../../lib/api.js";
import { moment, NOTHING, words } from "../../lib/format.js";
import { Card } from "../../ui/basics.js";
import { LiveTable } from "../../ui/table.js";

/** @type {import("../../ui/table.js").Column<AuditEvent>[]} */
const COLUMNS = [
  { title: "Time", cell: ({ time }) => moment(time) },
  { title: "Event", cell: ({ kind }) => words(kind) },
  { title: "Detail", kind: "prose", cell: ({ detail }) => detail },
  { title: "By", cell: ({ actor }) => actor ?? NOTHING },
];

/** @param {import("./frame.js").TabProps} props */
export function Activity({ session }) {
  return html`<${Card} title="Activity" note="What operators changed, and which nodes died or came back.">
    <${LiveTable} member="events" columns=${COLUMNS} path=${(/** @type {Query} */ paging) => sessionPath(session.id, "events", paging)} />
  <//>`;
}
