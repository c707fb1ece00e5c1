// The tables that were imported, each of which can be taken back whole.
import { html, Undo2 } from "../../../vendor/ui.js";
import { call, sessionPath } from "../../lib/api.js";
import { count, counted } from "../../lib/format.js";
import { moment } from "../../lib/zone.js";
import { Action, ask } from "../../ui/actions.js";
import { Badge, Card } from "../../ui/basics.js";
import { LiveTable } from "../../ui/table.js";

/** @param {Import} one */
const nameOf = ({ id, name }) => name ?? `Import ${id}`;

/** @param {Session} session @param {Import} one */
function askToUndo(session, one) {
  ask({
    title: "Undo this import?",
    body: html`<p>
      The ${counted(one.readings, "reading")} of <strong>${nameOf(one)}</strong> will leave the map.
      ${one.replaced > 0 && ` The ${count(one.replaced)} that it replaced will be back.`} The file can be imported again.
    </p>`,
    submit: "Undo import",
    destructive: true,
    async run() {
      const { undone } = await call("DELETE", sessionPath(session.id, `imports/${one.id}`));
      return `Took out ${counted(undone, "reading")}.`;
    },
  });
}

/** @param {{session: Session}} props */
export function Imports({ session }) {
  /** @type {import("../../ui/table.js").Column<Import>[]} */
  const columns = [
    {
      title: "File",
      kind: "prose",
      cell: (one) =>
        html`${nameOf(one)} ${one.undone ? html`<${Badge}>Undone<//>` : !one.complete && html`<${Badge} tone="warn">Incomplete<//>`}`,
    },
    {
      title: "Imported",
      cell: ({ received, actor }) => `${moment(received)}${actor ? `, by ${actor}` : ""}`,
    },
    { title: "From", cell: ({ first_time }) => moment(first_time) },
    { title: "To", cell: ({ last_time }) => moment(last_time) },
    { title: "Readings", kind: "numeric", cell: ({ readings }) => count(readings) },
    { title: "Replaced", kind: "numeric", cell: ({ replaced }) => count(replaced) },
    {
      title: "Actions",
      kind: "actions",
      cell: (one) =>
        !one.undone &&
        html`<${Action} kind="quiet" icon=${Undo2} run=${() => askToUndo(session, one)}>Undo<//>`,
    },
  ];
  return html`<${Card} title="Imports">
    <${LiveTable} member="imports" rowKey="id" columns=${columns} empty="No file has been imported"
      path=${(/** @type {Query} */ paging) => sessionPath(session.id, "imports", paging)} />
  <//>`;
}
