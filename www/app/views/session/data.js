// Readings in, files out, and deleting the session.
import { Download, html, Trash2, useState } from "../../../vendor/ui.js";
import { call, download, sessionPath, useMayChange } from "../../lib/api.js";
import { counted } from "../../lib/format.js";
import { sessionLink } from "../../lib/route.js";
import { Action, ask } from "../../ui/actions.js";
import { Card, Input, Notice } from "../../ui/basics.js";
import { DropZone } from "../../ui/drop-zone.js";
import { Form } from "../../ui/form.js";
import { importReadings, TableOptions } from "../files/import.js";
import { Imports } from "./imports.js";

const EXPORTS = [
  ["estimate.csv", "The map now: each node's mean and uncertainty"],
  ["estimate.geojson", "The same, for a GIS"],
  ["readings.csv", "Every reading that is not retracted, replaced or undone"],
  ["nodes.csv", "The nodes, with coordinates and policies"],
  ["edges.csv", "The edges and their weights"],
  ["graph.graphml", "Nodes and edges in one file"],
];
const ARCHIVE = ["archive", "The whole session, to load into another daemon"];

/** @param {{session: Session}} props */
function Import({ session: { id, settings } }) {
  const [files, setFiles] = useState(/** @type {File[]} */ ([]));
  const [outcomes, setOutcomes] = useState(/** @type {{text: string, clean: boolean}[]} */ ([]));
  async function run(/** @type {Query} */ entries) {
    setOutcomes([]);
    for (const file of files) {
      const outcome = await importReadings(id, file, entries);
      setOutcomes((before) => [...before, outcome]);
    }
    setFiles([]);
  }
  return html`<${Card} title="Import readings" note="Importing the same file twice stores it once." kind="padded">
    <${DropZone} title=${files.map(({ name }) => name).join(", ") || "Drop a CSV here, or choose one"} onFiles=${setFiles}>
      A time column and a column for each node, or time, node and value
    <//>
    <${Form} run=${run} submit="Import" disabled=${!files.length}>
      <div class="fields"><${TableOptions} zoneHint=${settings.time_zone} /></div>
    <//>
    ${outcomes.map(
      ({ text, clean }) => html`<${Notice} tone=${clean ? "good" : "warn"}>
      ${text} ${!clean && html`<a href=${sessionLink(id, "readings", { show: "rejected" })}>See what was rejected</a>`}
    <//>`,
    )}
  <//>`;
}

/** @param {Session} session */
function askToDelete({ id, readings }) {
  ask({
    title: "Delete this session?",
    body: html`<p>This removes <strong>${id}</strong> and its ${counted(readings, "reading")}. It cannot be undone.</p>
      <${Input} label="Type its name to confirm" name="name" required />`,
    submit: "Delete",
    destructive: true,
    async run({ name }) {
      if (name.trim() !== id) throw new Error(`the name is “${id}”`);
      await call("DELETE", sessionPath(id));
      await new Promise((left) => {
        addEventListener("hashchange", left, { once: true });
        location.hash = "#/";
      });
      return `Deleted ${id}.`;
    },
  });
}

/** @param {import("./frame.js").TabProps} props */
export function Data({ session }) {
  const mayChange = useMayChange();
  async function save(/** @type {string} */ part) {
    const name = part === "archive" ? `${session.id}.sonde` : `${session.id}-${part}`;
    await download(sessionPath(session.id, part), name);
    return `Saved ${name}.`;
  }
  return html`<div class="pair">
      ${mayChange && html`<${Import} session=${session} />`}
      <${Card} title="Export">
        <ul class="exports">
          ${[...EXPORTS, ...(mayChange ? [ARCHIVE] : [])].map(
            ([part, about]) => html`<li>
            <div><code>${part}</code><p class="note">${about}</p></div>
            <${Action} reads icon=${Download} label="Download ${part}" run=${() => save(part)} />
          </li>`,
          )}
        </ul>
      <//>
    </div>
    <${Imports} session=${session} />
    ${
      mayChange &&
      html`<${Card} title="Delete the session" note="Its readings, snapshots and graphs go with it."
      tools=${html`<${Action} kind="risky" icon=${Trash2} run=${() => askToDelete(session)}>Delete session<//>`} />`
    }`;
}
