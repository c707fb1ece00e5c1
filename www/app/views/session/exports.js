// The files that a session gives.
import { Download, html } from "../../../vendor/ui.js";
import { download, sessionPath, useMayChange } from "../../lib/api.js";
import { fromInput, toInput, zoneName } from "../../lib/zone.js";
import { Action, ask } from "../../ui/actions.js";
import { Card, Input } from "../../ui/basics.js";

/** @typedef {{part: string, about: string, mapped?: boolean, ending?: string, ask?: (session: Session, file: Export) => void}} Export `mapped`: it comes from one quantity's model */

const LAYOUTS = {
  "": "A row for each time and node, with intervals",
  filled: "A column for each node: readings, and estimates in the gaps",
  mean: "A column for each node: estimates",
};

/** @type {Export[]} */
const EXPORTS = [
  { part: "estimate.csv", about: "The map now: each node's mean and uncertainty", mapped: true },
  { part: "estimate.geojson", about: "The same, for a GIS", mapped: true },
  {
    part: "raster",
    ending: ".tif",
    about: "The map between the nodes too, as a GeoTIFF",
    mapped: true,
  },
  {
    part: "record.csv",
    about: "Every node at every step of a range, with the gaps filled",
    mapped: true,
    ask: askForRecord,
  },
  { part: "readings.csv", about: "Every reading that is not retracted, replaced or undone" },
  { part: "nodes.csv", about: "The nodes, with coordinates and policies" },
  { part: "edges.csv", about: "The edges and their weights" },
  { part: "graph.graphml", about: "Nodes and edges in one file" },
];

/** @param {Session} session @param {Export} file @param {Query} [query] */
async function save({ id, quantity }, { part, mapped, ending = "" }, query) {
  const own = mapped ? quantity : undefined;
  const saved = [id, own, part !== "archive" && part].filter(Boolean).join("-") + ending;
  await download(sessionPath(id, part, { quantity: own, ...query }), saved);
  return `Saved ${saved}.`;
}

/** @param {Session} session @param {Export} file */
function askForRecord(session, file) {
  const time = (
    /** @type {string} */ label,
    /** @type {string} */ name,
    /** @type {string | null} */ given,
  ) =>
    html`<${Input} label="${label} (${zoneName()})" name=${name} type="datetime-local" step="1" defaultValue=${toInput(given)} />`;
  ask({
    title: "Download the record",
    submit: "Download",
    body: html`${time("From", "from", session.first_time)}${time("Until", "to", null)}
      <${Input} label="Step" name="step" placeholder="That of the readings" hint="10m, 1h or 1d. Without an end, it goes up to the latest reading." />
      <${Input} label="Layout" name="wide" options=${LAYOUTS} />`,
    run: ({ from, to, step, wide }) =>
      save(session, file, { from: fromInput(from), to: fromInput(to), step: step.trim(), wide }),
  });
}

/** @param {{session: Session}} props */
export function Exports({ session }) {
  const archive = {
    part: "archive",
    about: "The whole session, to load into another daemon",
    ending: ".sonde",
  };
  const /** @type {Export[]} */ files = [...EXPORTS, ...(useMayChange() ? [archive] : [])];
  const empty = session.readings === session.held;
  return html`<${Card} title="Export" note=${empty ? "There is no map to export until a reading is in it." : session.quantity && `Maps are of ${session.quantity}.`}>
    <ul class="exports">
      ${files.map(
        (file) => html`<li>
        <div><code>${file.part}</code><p class="note">${file.about}</p></div>
        <${Action} reads icon=${Download} label="Download ${file.part}" disabled=${empty && file.mapped} run=${() => (file.ask ?? save)(session, file)} />
      </li>`,
      )}
    </ul>
  <//>`;
}
