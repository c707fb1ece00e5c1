// Readings in, files out, and deleting the session.
import { html, Trash2, useState } from "../../../vendor/ui.js";
import { call, sessionPath, useMayChange } from "../../lib/api.js";
import { counted } from "../../lib/format.js";
import { sessionLink } from "../../lib/route.js";
import { Action, ask } from "../../ui/actions.js";
import { Card, Input, Notice } from "../../ui/basics.js";
import { DropZone } from "../../ui/drop-zone.js";
import { Form } from "../../ui/form.js";
import { importReadings, TableOptions } from "../files/import.js";
import { Exports } from "./exports.js";
import { Imports } from "./imports.js";
import { allReadings } from "./quantities.js";
import { SitePlanCard } from "./site-plan.js";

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
function askToDelete(session) {
  const { id } = session;
  ask({
    title: "Delete this session?",
    body: html`<p>This removes <strong>${id}</strong> and its ${counted(allReadings(session), "reading")}. It cannot be undone.</p>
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
  return html`<div class="pair">
      ${mayChange && html`<${Import} session=${session} />`}
      <${Exports} session=${session} />
    </div>
    <${Imports} session=${session} />
    ${mayChange && html`<${SitePlanCard} session=${session} />`}
    ${
      mayChange &&
      html`<${Card} title="Delete the session" note="Its readings, snapshots and graphs go with it."
      tools=${html`<${Action} kind="risky" icon=${Trash2} run=${() => askToDelete(session)}>Delete session<//>`} />`
    }`;
}
