// How a file was understood, before anything is stored, with the choices that would change that.
import { FileText, html, X } from "../../../vendor/ui.js";
import { count, counted, listed, NOTHING, number, words } from "../../lib/format.js";
import { inWords, OPTION_LABELS, refusal } from "../../lib/wording.js";
import { moment } from "../../lib/zone.js";
import { Button, Icon, Loading, Notice } from "../../ui/basics.js";
import { Table } from "../../ui/table.js";
import { choiceText, Options } from "./options.js";

/** @typedef {import("./options.js").Choices} Choices */

const MOST_COLUMNS = 16;
const MOST_OFFERS = 12;
const FIRST_ROWS = 4;

/** @param {{table: TableAccount}} props */
function Columns({ table: { columns = [], column_count: all = 0 } }) {
  return html`<ul class="columns" aria-label="Columns">
    ${columns.slice(0, MOST_COLUMNS).map(
      ({ heading, role, node, quantity }) => html`<li class=${role === "ignored" ? role : ""}>
      <b class="name">${heading || NOTHING}</b>
      <span class="note name">${[quantity ?? words(role), node && `at ${node}`].filter(Boolean).join(" ")}</span>
    </li>`,
    )}
    ${all > MOST_COLUMNS && html`<li class="note">and ${count(all - MOST_COLUMNS)} more</li>`}
  </ul>`;
}

/** @param {TableAccount} table */
function summaryOf(table) {
  const { first_time: first, last_time: last, zone, zone_from: source, dates = "auto" } = table;
  const quantities = listed(table.quantities.map(({ name }) => name));
  return [
    `${counted(table.readings, "reading")}${quantities && ` of ${quantities}`} at ${counted(table.node_count, "node")}`,
    first && last ? `, from ${moment(first)} to ${moment(last)}. ` : ". ",
    source === "column" ? "Each time's zone is in a column. " : "",
    source === "heading" ? `Its times are in ${zone}, as the heading says. ` : "",
    source === "default" ? `Its times are taken as ${zone}, as it names no zone. ` : "",
    dates === "auto" ? "" : `Dates: ${choiceText("dates", dates)}. `,
    table.decimal === "comma" ? "Decimals have a comma. " : "",
    table.filtered ? `${counted(table.filtered, "other row")} left out.` : "",
  ].join("");
}

/** @param {{rows: TableAccount["first"]}} props */
function FirstRows({ rows }) {
  /** @type {import("../../ui/table.js").Column<typeof rows[0]>[]} */
  const columns = [
    { title: "First readings", cell: ({ time }) => (time ? moment(time) : "Now") },
    { title: "Node", cell: ({ node }) => html`<span class="name">${node}</span>` },
    {
      title: "Value",
      kind: "numeric",
      cell: ({ value, quantity }) => `${quantity ?? ""} ${number(value, 10)}`,
    },
    { title: "Line", kind: "numeric", cell: ({ line }) => count(line) },
  ];
  return rows.length > 0 && html`<${Table} columns=${columns} rows=${rows.slice(0, FIRST_ROWS)} />`;
}

/** What an import did, or would do. Anything but new readings in the map is a warning. @param {Partial<Outcome>} outcome */
export function tell({
  accepted = 0,
  duplicates = 0,
  held = 0,
  replaced = 0,
  rejected_count: rejected = 0,
  causes = [],
  rejected: examples = [],
}) {
  const counts = Object.entries({
    "already stored": duplicates,
    "held out of the map": held,
    "replacing earlier readings": replaced,
    rejected,
  }).flatMap(([what, n]) => (n ? `${count(n)} ${what}` : []));
  const reasons = causes.slice(0, 5).map(({ cause, count: n, line }) => {
    const reason = examples.find((one) => one.line === line)?.reason ?? cause;
    return ` Line ${line}${n > 1 ? ` and ${count(n - 1)} more` : ""}: ${reason}.`;
  });
  return {
    text: `${[`${count(accepted)} accepted`, ...counts].join(", ")}.${reasons.join("")}`,
    tone: /** @type {"warn" | "good"} */ (rejected || held || replaced ? "warn" : "good"),
  };
}

/** @param {{reply: DryRun}} props */
function Findings({ reply }) {
  const { table, nodes = 0, edges = 0, component_count: parts = 1 } = reply;
  const notes = new Set([...(table?.notes ?? []), ...(reply.notes ?? [])]);
  const outcome = reply.accepted !== undefined && tell(reply);
  return html`<p>${table ? summaryOf(table) : `${counted(nodes, "node")} and ${counted(edges, "edge")}${parts > 1 ? `, in ${count(parts)} separate parts` : ""}.`}</p>
    ${notes.size > 0 && html`<ul class="note bullets">${[...notes].map((note) => html`<li>${inWords(note)}</li>`)}</ul>`}
    ${table && html`<${Columns} table=${table} /><${FirstRows} rows=${table.first} />`}
    ${outcome && html`<${Notice} tone=${outcome.tone}>If imported: ${outcome.text}<//>`}`;
}

/** @param {{error: Error, table?: TableAccount, onChoose: (choices: Choices) => void}} props */
function Refused({ error, table, onChoose }) {
  const { option = "", choices = [] } = table?.needs ?? {};
  return html`<${Notice} tone="bad">
      ${refusal(error)}
      ${
        choices.length > 0 &&
        html`<div class="offers" role="group" aria-label=${OPTION_LABELS[option]}>
        ${choices
          .slice(0, MOST_OFFERS)
          .map(
            (value) =>
              html`<${Button} onClick=${() => onChoose({ [option]: value })}><span class="name">${choiceText(option, value)}</span><//>`,
          )}
      </div>`
      }
    <//>
    ${table && html`<${Columns} table=${table} />`}`;
}

/** @param {{verdict: import("./dry-run.js").Verdict, names: string[], choices: Choices, onChange: (choices: Choices) => void}} props */
export function Preview({ verdict: { reply, error, table, awaited }, names, choices, onChange }) {
  const made = Object.values(choices).filter(Boolean).length;
  const onChoose = (/** @type {Choices} */ more) => onChange({ ...choices, ...more });
  const findings = reply
    ? html`<${Findings} reply=${reply} />`
    : error
      ? html`<${Refused} error=${error} table=${table} onChoose=${onChoose} />`
      : html`<${Loading}>Reading…<//>`;
  return html`<div class="findings" aria-busy=${awaited}>${findings}</div>
    <details key="options" open=${!!error || made > 0}>
      <summary>How to read it</summary>
      <${Options} names=${names} choices=${choices} table=${table} onChange=${onChange} />
    </details>`;
}

/** @param {{file: File, tools?: Children, onRemove: () => void, children?: Children}} props */
export function FileBox({ file, tools, onRemove, children }) {
  return html`<section class="file" aria-label=${file.name}>
    <header>
      <${Icon} shape=${FileText} /><span class="name">${file.name}</span>${tools}
      <${Button} kind="quiet" icon=${X} label="Remove ${file.name}" onClick=${onRemove} />
    </header>
    ${children}
  </section>`;
}
