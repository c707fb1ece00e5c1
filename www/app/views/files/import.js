// Sending tables of readings to a session, each after its preview.
import { html, useState } from "../../../vendor/ui.js";
import { call, sessionPath } from "../../lib/api.js";
import { sessionLink } from "../../lib/route.js";
import { Card, Notice } from "../../ui/basics.js";
import { DropZone } from "../../ui/drop-zone.js";
import { Form } from "../../ui/form.js";
import { keyOf, useDryRuns } from "./dry-run.js";
import { TABLE_OPTIONS } from "./options.js";
import { FileBox, Preview, tell } from "./preview.js";

/** @typedef {{file: File, choices: import("./options.js").Choices}} Chosen */

/** @param {File} file */
const asTable = (file) => file.slice(0, file.size, "text/csv");

/** Returns what became of the file's readings. @param {string} id @param {Chosen} table */
export async function importTable(id, { file, choices }) {
  const /** @type {Outcome} */ outcome = await call(
      "POST",
      sessionPath(id, "readings", { ...choices, name: file.name.slice(0, 100) }),
      asTable(file),
    ).catch((error) => Promise.reject(new Error(`“${file.name}”: ${error.message}`)));
  const { text, tone } = tell(outcome);
  return { text: `“${file.name}”: ${text}`, tone, outcome };
}

/** @param {{id: string, told: Awaited<ReturnType<typeof importTable>>}} props */
function Imported({ id, told: { text, tone, outcome } }) {
  const link = (/** @type {string} */ show) =>
    html` <a href=${sessionLink(id, "readings", { show })}>See what was ${show}.</a>`;
  return html`<${Notice} tone=${tone}>${text}${outcome.held > 0 && link("held")}${outcome.rejected_count > 0 && link("rejected")}<//>`;
}

/** @param {{session: Session}} props */
export function Import({ session: { id } }) {
  const [tables, setTables] = useState(/** @type {Chosen[]} */ ([]));
  const [done, setDone] = useState(/** @type {Awaited<ReturnType<typeof importTable>>[]} */ ([]));
  const verdicts = useDryRuns(
    tables.map(({ file, choices }) => ({
      method: "POST",
      path: sessionPath(id, "readings", { ...choices, dry_run: true }),
      files: [file],
      body: () => asTable(file),
    })),
  );
  const remove = (/** @type {File} */ file) =>
    setTables((all) => all.filter((one) => one.file !== file));
  function add(/** @type {File[]} */ files) {
    setDone([]);
    setTables([...tables, ...files.map((file) => ({ file, choices: {} }))]);
  }
  async function run() {
    for (const table of tables) {
      const told = await importTable(id, table);
      setDone((before) => [...before, told]);
      remove(table.file);
    }
  }

  return html`<${Card} title="Import readings" note="Nothing is stored until you have seen how the file is read. Importing it twice stores it once." kind="padded">
    <${DropZone} title="Drop a CSV here, or choose one" onFiles=${add}>
      A time column and a column for each node; time, node and value; or one logger's export
    <//>
    ${tables.map(
      (
        { file, choices },
        k,
      ) => html`<${FileBox} key=${keyOf(file)} file=${file} onRemove=${() => remove(file)}>
      <${Preview} verdict=${verdicts[k]} names=${TABLE_OPTIONS} choices=${choices}
        onChange=${(/** @type {Chosen["choices"]} */ others) => setTables(tables.with(k, { file, choices: others }))} />
    <//>`,
    )}
    ${tables.length > 0 && html`<${Form} key="form" run=${run} submit="Import" disabled=${!verdicts.every(({ reply, awaited }) => reply && !awaited)} />`}
    ${done.map((told) => html`<${Imported} id=${id} told=${told} />`)}
  <//>`;
}
