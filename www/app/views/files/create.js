// Making a session from dropped files.
import { FileText, html, useState, X } from "../../../vendor/ui.js";
import { call, sessionPath, useMayChange } from "../../lib/api.js";
import { sessionLink } from "../../lib/route.js";
import { announce } from "../../ui/actions.js";
import { Button, Card, Choice, Empty, Icon, Input, useTitle } from "../../ui/basics.js";
import { DropZone } from "../../ui/drop-zone.js";
import { Form } from "../../ui/form.js";
import { parsePositive } from "../../ui/numbers.js";
import { guessRole } from "./file-role.js";
import { importReadings, TableOptions } from "./import.js";

const ROLES = { graph: "Network", readings: "Readings", archive: "Archive" };
const CLOCKS = { "": "A live network", data: "A recording" };
const FILE_SEPARATOR = "\x1e"; // between graph files in one body

/** @typedef {{file: File, role: string}} Dropped */

/** Returns the tables to import next, and the daemon's notes. @param {Dropped[]} dropped @param {import("../../ui/form.js").Entries} entries */
async function putSession(dropped, { id, title, unit, target, clock, zone, dates, distance }) {
  const [graphs, tables, archives] = Object.keys(ROLES).map((role) =>
    dropped.filter((one) => one.role === role).map(({ file }) => file),
  );
  if (archives.length) {
    if (dropped.length > 1) throw new Error("an archive is a whole session, so it must come alone");
    await call(
      "PUT",
      sessionPath(id, "archive"),
      archives[0].slice(0, undefined, "application/vnd.sqlite3"),
    );
    return { tables, notes: [] };
  }
  const chosen = {
    title,
    unit,
    clock,
    time_zone: zone,
    stop: target && { target_sd: parsePositive(target, "the target") },
  };
  const settings = Object.fromEntries(Object.entries(chosen).filter(([, value]) => value));
  const parts = graphs.length
    ? graphs.flatMap((file) => [FILE_SEPARATOR, file]).slice(1)
    : [tables[0]];
  const body = new Blob(parts, { type: "text/plain" });
  const reading = graphs.length ? { distance } : { format: "readings", zone, dates };
  // JSON may be the API's own body, which brings its settings and takes none in the query.
  const json = parts.length === 1 && (await body.slice(0, 256).text()).trim().startsWith("{");
  const query = { ...reading, settings: json ? null : JSON.stringify(settings) };
  const session = await call("PUT", sessionPath(id, "", query), body);
  if (json) await call("PATCH", sessionPath(id), settings);
  return { tables, notes: /** @type {string[]} */ (session.notes ?? []) };
}

/** @param {{dropped: Dropped[], onChange: (dropped: Dropped[]) => void}} props */
function FileList({ dropped, onChange }) {
  return html`<ul class="files">
    ${dropped.map(
      ({ file, role }, k) => html`<li>
      <${Icon} shape=${FileText} /><span class="name">${file.name}</span>
      <${Choice} label="What ${file.name} holds" options=${ROLES} value=${role}
        onChange=${(/** @type {string} */ other) => onChange(dropped.with(k, { file, role: other }))} />
      <${Button} kind="quiet" icon=${X} label="Remove ${file.name}" onClick=${() => onChange(dropped.toSpliced(k, 1))} />
    </li>`,
    )}
  </ul>`;
}

/** @param {{dropped: Dropped[]}} props */
function Settings({ dropped }) {
  const has = (/** @type {string} */ role) => dropped.some((one) => one.role === role);
  return html`<div class="fields">
    <${Input} label="Name" name="id" required pattern="[A-Za-z0-9][A-Za-z0-9._\\-]{0,127}" placeholder="orchard"
      hint="Letters, digits, dots, dashes and underscores" />
    ${
      !has("archive") &&
      html`<${Input} label="Title" name="title" maxlength="200" placeholder="Optional" />
      <${Input} label="Unit" name="unit" maxlength="40" placeholder="°C" />
      <${Input} label="Target error" name="target" inputmode="decimal" placeholder="None" hint="Sampling rests while the map is this good" />
      <${Input} label="This is" name="clock" options=${CLOCKS} hint="In a recording, now is the time of the last reading" />`
    }
    ${has("graph") && html`<${Input} label="Edge lengths" name="distance" placeholder="None" hint="The column that holds distances, not similarities" />`}
    ${has("readings") && html`<${TableOptions} zoneHint="UTC" />`}
  </div>`;
}

/** @param {{first?: boolean, onStart?: () => void}} props `first`: there are no sessions yet */
export function Create({ first, onStart }) {
  const [dropped, setDropped] = useState(/** @type {Dropped[]} */ ([]));
  const mayChange = useMayChange();
  useTitle("New session");
  if (!mayChange)
    return html`<${Empty} title=${first ? "No sessions yet" : "New session"}>Making one needs an admin's token.<//>`;

  async function run(/** @type {import("../../ui/form.js").Entries} */ entries) {
    onStart?.();
    const { tables, notes } = await putSession(dropped, entries);
    const outcomes = [];
    for (const file of tables) outcomes.push(await importReadings(entries.id, file, entries));
    const told = [
      `Created ${entries.id}${notes.map((note) => `; ${note}`).join("")}.`,
      ...outcomes.map(({ text }) => text),
    ];
    announce(
      told.join(" "),
      outcomes.some(({ clean }) => !clean),
    );
    location.hash = sessionLink(entries.id);
  }
  const add = async (/** @type {File[]} */ files) =>
    setDropped([
      ...dropped,
      ...(await Promise.all(files.map(async (file) => ({ file, role: await guessRole(file) })))),
    ]);

  return html`<div class="narrow">
    <div class="heading"><div>
      <h1>${first ? "Make your first session" : "New session"}</h1>
      <p class="note">A session is one network that measures one quantity.</p>
    </div></div>
    <${Card} title="From files" kind="padded">
      <${DropZone} title="Drop files here, or choose them" onFiles=${add}>
        A CSV of nodes, edges or readings; GraphML, GeoJSON, node-link JSON or Matrix Market; or a session's archive
      <//>
      ${
        dropped.length > 0 &&
        html`<${FileList} dropped=${dropped} onChange=${setDropped} />
        <${Form} run=${run} submit="Create session"><${Settings} dropped=${dropped} /><//>`
      }
    <//>
    <div class="pair">
      <${Card} title="The smallest useful file" note="Each node is joined to its nearest neighbours." kind="padded">
        <pre>${"id,lat,lon\ngate,48.39,-4.49\nbarn,48.40,-4.48\npond,48.38,-4.47"}</pre>
      <//>
      <${Card} title="From a terminal" note="Or try a simulated network first." kind="padded">
        <pre>${"sonde create orchard nodes.csv \\\n  --unit °C --target-sd 0.3\n\nsonde demo"}</pre>
      <//>
    </div>
  </div>`;
}
