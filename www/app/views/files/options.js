// The choices that settle how a file is read. Every option that a refusal can name is here.
import { html, useId, useState } from "../../../vendor/ui.js";
import { OPTION_LABELS } from "../../lib/wording.js";
import { Input } from "../../ui/basics.js";

/** @typedef {Record<string, string>} Choices by query parameter */

const GUESS = "Tell from the file";

/** @type {Record<string, {hint?: string, options?: Record<string, string>, offers?: string[]}>} */
const OPTIONS = {
  zone: { hint: "Europe/Paris, or +02:00", offers: ["UTC", ...Intl.supportedValuesOf("timeZone")] },
  dates: {
    options: {
      "": GUESS,
      dmy: "Day first",
      mdy: "Month first",
      ymd: "Year first",
      unix: "Unix time",
      serial: "A spreadsheet's days",
    },
  },
  decimal: { options: { "": GUESS, point: "Point", comma: "Comma" } },
  encoding: {
    hint: "If it is not UTF-8",
    offers: ["windows-1252", "utf-16", "shift_jis", "gb18030"],
  },
  time_column: { hint: "Or several: Date+Hour" },
  node_column: {},
  value_column: { hint: "Or a part of the headings" },
  node: { hint: "If the file is from one logger" },
  where: { hint: "parameter=pm25;flag=A" },
  quantity: { hint: "The one to take" },
  quantities: { hint: "To map several: all, or pm25,no2", offers: ["all"] },
  format: { options: { "": GUESS, nodes: "Nodes", edges: "Edges", matrix: "An adjacency matrix" } },
  columns: { hint: "If there is no header: id,lat,lon" },
  id: { hint: "The attribute that names the nodes" },
  weight: { hint: "The column of similarities" },
  distance: { hint: "The column of distances" },
};

export const TABLE_OPTIONS = [
  ...["zone", "dates", "decimal", "encoding", "time_column", "node_column", "value_column"],
  ...["node", "where", "quantity"],
];
export const GRAPH_OPTIONS = [
  "format",
  "columns",
  "id",
  "weight",
  "distance",
  "decimal",
  "encoding",
];

/** A value as its list words it. @param {string} option @param {string} value */
export const choiceText = (option, value) => OPTIONS[option]?.options?.[value] ?? value;

/** @param {string} name @param {TableAccount | undefined} table */
function offersFor(name, table) {
  if (table?.needs?.option === name && table.needs.choices.length) return table.needs.choices;
  if (name.endsWith("_column")) return table?.columns?.map(({ heading }) => heading);
  return name === "quantity" ? table?.quantities.map((one) => one.name) : OPTIONS[name].offers;
}

/**
 * It applies when it is left, or by Enter, which must not send the form before the effect is seen.
 * @param {{name: string, value?: string, table?: TableAccount, onChoose: (value: string) => void}} props
 */
function Option({ name, value = "", table, onChoose }) {
  const [draft, setDraft] = useState(/** @type {string | undefined} */ (undefined));
  const list = useId();
  const { hint, options } = OPTIONS[name];
  /** @typedef {{target: HTMLInputElement}} Changed */
  function onChange(/** @type {Changed} */ { target }) {
    setDraft(undefined);
    onChoose(target.value.trim());
  }
  function onKeyDown(/** @type {KeyboardEvent & Changed} */ event) {
    if (event.key !== "Enter") return;
    event.preventDefault();
    onChange(event);
  }
  const typing = {
    list,
    onKeyDown,
    onInput: (/** @type {Changed} */ { target }) => setDraft(target.value),
  };
  return html`<${Input} label=${OPTION_LABELS[name]} hint=${hint} value=${draft ?? value} onChange=${onChange}
      aria-invalid=${table?.needs?.option === name} ...${options ? { options } : typing} />
    <datalist id=${list}>${offersFor(name, table)?.map((offer) => html`<option value=${offer} />`)}</datalist>`;
}

/** @param {{names: string[], choices: Choices, table?: TableAccount, onChange: (choices: Choices) => void}} props */
export function Options({ names, choices, table, onChange }) {
  return html`<div class="fields small">
    ${names.map(
      (name) => html`<${Option} key=${name} name=${name} value=${choices[name]} table=${table}
      onChoose=${(/** @type {string} */ value) => onChange({ ...choices, [name]: value })} />`,
    )}
  </div>`;
}
