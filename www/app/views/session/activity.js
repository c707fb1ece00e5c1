import { html } from "../../../vendor/ui.js";
import { sessionPath } from "../../lib/api.js";
import { NOTHING } from "../../lib/format.js";
import { moment } from "../../lib/zone.js";
import { Card } from "../../ui/basics.js";
import { LiveTable } from "../../ui/table.js";
import { sentenceOf } from "./sentences.js";

/** @param {import("./frame.js").TabProps} props */
export function Activity({ session }) {
  /** @type {import("../../ui/table.js").Column<AuditEvent>[]} */
  const columns = [
    {
      title: "What happened",
      kind: "prose",
      cell: (event) => sentenceOf(event, session.quantities ? null : session.unit),
    },
    { title: "Time", cell: ({ time }) => moment(time) },
    { title: "By", cell: ({ actor }) => actor ?? NOTHING },
  ];
  return html`<${Card} title="Activity" note="What operators changed, and which nodes failed or came back.">
    <${LiveTable} member="events" columns=${columns} path=${(/** @type {Query} */ paging) => sessionPath(session.id, "events", paging)} />
  <//>`;
}
