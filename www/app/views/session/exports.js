// The files that a session gives.
import { Download, html } from "../../../vendor/ui.js";
import { download, sessionPath, useMayChange } from "../../lib/api.js";
import { Action } from "../../ui/actions.js";
import { Card } from "../../ui/basics.js";

/** @typedef {{part: string, about: string, mapped?: boolean, name?: string}} Export `mapped`: it comes from one quantity's model */

/** @type {Export[]} */
const EXPORTS = [
  { part: "estimate.csv", about: "The map now: each node's mean and uncertainty", mapped: true },
  { part: "estimate.geojson", about: "The same, for a GIS", mapped: true },
  { part: "readings.csv", about: "Every reading that is not retracted, replaced or undone" },
  { part: "nodes.csv", about: "The nodes, with coordinates and policies" },
  { part: "edges.csv", about: "The edges and their weights" },
  { part: "graph.graphml", about: "Nodes and edges in one file" },
];

/** @param {Session} session @param {Export} file @param {Query} [query] */
async function save({ id, quantity }, { part, mapped, name }, query) {
  const own = mapped ? quantity : undefined;
  const saved = name ?? [id, own, part].filter(Boolean).join("-");
  await download(sessionPath(id, part, { quantity: own, ...query }), saved);
  return `Saved ${saved}.`;
}

/** @param {{session: Session}} props */
export function Exports({ session }) {
  const archive = {
    part: "archive",
    about: "The whole session, to load into another daemon",
    name: `${session.id}.sonde`,
  };
  const /** @type {Export[]} */ files = [...EXPORTS, ...(useMayChange() ? [archive] : [])];
  const empty = session.readings === session.held;
  return html`<${Card} title="Export" note=${empty ? "There is no map to export until a reading is in it." : session.quantity && `Maps are of ${session.quantity}.`}>
    <ul class="exports">
      ${files.map(
        (file) => html`<li>
        <div><code>${file.part}</code><p class="note">${file.about}</p></div>
        <${Action} reads icon=${Download} label="Download ${file.part}" disabled=${empty && file.mapped} run=${() => save(session, file)} />
      </li>`,
      )}
    </ul>
  <//>`;
}
