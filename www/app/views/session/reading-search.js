// Narrowing the list of readings by node, time, value and surprise. The daemon does the searching.
import { html, X } from "../../../vendor/ui.js";
import { setQuery } from "../../lib/route.js";
import { useNetwork } from "../../map/network.js";
import { Button } from "../../ui/basics.js";
import { NumberBox } from "../../ui/numbers.js";
import { NodeSearch } from "../../ui/search.js";
import { TimeBox } from "../../ui/time-box.js";

/** They have the same names in the address and in the API. */
const FILTERS = ["node", "from", "to", "min_value", "max_value", "min_surprise"];

/** @param {URLSearchParams} query */
export const filtersOf = (query) =>
  Object.fromEntries(FILTERS.map((name) => [name, query.get(name)]));

/** @param {import("./frame.js").TabProps} props */
export function ReadingSearch({ session, query }) {
  const { network } = useNetwork(session);
  const node = query.get("node");
  const set = (/** @type {string} */ name) => (/** @type {Query[string]} */ value) =>
    setQuery({ [name]: value });
  const number = (/** @type {string} */ name, /** @type {string} */ label) =>
    html`<${NumberBox} label=${label} placeholder="Any" value=${query.get(name)} onNumber=${set(name)} />`;
  const time = (/** @type {string} */ name, /** @type {string} */ label) =>
    html`<label class="inline">${label}<${TimeBox} label=${label} value=${query.get(name)} onTime=${set(name)} /></label>`;
  const clear = () => setQuery(Object.fromEntries(FILTERS.map((name) => [name, null])));

  return html`<div class="filters" role="group" aria-label="Search">
    ${
      node
        ? html`<${Button} icon=${X} onClick=${() => setQuery({ node: null })}><span class="name">Only ${node}</span><//>`
        : html`<${NodeSearch} ids=${network?.ids ?? []} onFind=${set("node")} />`
    }
    ${time("from", "From")}${time("to", "To")}
    <span class="inline">Value ${number("min_value", "Least value")} to ${number("max_value", "Greatest value")}</span>
    <span class="inline">Surprise over ${number("min_surprise", "Least surprise")} σ</span>
    <${Button} kind="quiet" aria-disabled=${!FILTERS.some((name) => query.has(name))} onClick=${clear}>Clear<//>
  </div>`;
}
