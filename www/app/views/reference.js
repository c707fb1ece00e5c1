// The API reference, from the daemon's own OpenAPI document.
import { group } from "../../vendor/d3.js";
import { Download, html, useEffect, useRef } from "../../vendor/ui.js";
import { download } from "../lib/api.js";
import { useCell } from "../lib/cell.js";
import { usePoll } from "../lib/poll.js";
import { route, setQuery } from "../lib/route.js";
import { Action } from "../ui/actions.js";
import { Badge, Card, Empty, Loading, useTitle } from "../ui/basics.js";
import { containing, SearchBox } from "../ui/search.js";
import { Member, Members, Prose, resolve } from "./schema.js";

/** @typedef {import("./schema.js").Part} Part */

/** @type {Record<string, string>} */
const METHOD_TONES = { get: "info", post: "good", put: "warn", patch: "warn", delete: "bad" };
const LEADING_TAGS = ["Sessions", "Sampling", "Readings", "Network"];
const LICENCES = new URL("../../vendor/LICENSES.txt", import.meta.url).href;

/** @param {Part} api @returns {Part[]} */
function operationsOf(api) {
  return Object.entries(api.paths).flatMap(([path, item]) =>
    Object.keys(item)
      .filter((method) => method in METHOD_TONES)
      .map((method) => {
        const parameters = [...(item.parameters ?? []), ...(item[method].parameters ?? [])];
        return {
          ...item[method],
          path,
          method,
          parameters: parameters.map((one) => resolve(api, one)),
        };
      }),
  );
}

/** @param {{api: Part, content?: Part}} props */
function Content({ api, content = {} }) {
  return Object.entries(content).map(
    ([type, { schema = {}, example }]) => html`<div class="content">
    <code class="note">${type}</code>
    <${Prose} text=${resolve(api, schema).description} />
    ${example && html`<pre>${typeof example === "string" ? example : JSON.stringify(example, null, 2)}</pre>`}
    <${Members} api=${api} schema=${schema} />
  </div>`,
  );
}

/** @param {{api: Part, operation: Part}} props */
function Details({ api, operation: { description, parameters, requestBody, responses } }) {
  const replies = Object.entries(responses).map(([status, given]) => ({
    status,
    ...resolve(api, given),
  }));
  return html`<div class="operation-body">
    <${Prose} text=${description} />
    ${
      parameters.length > 0 &&
      html`<h3>Parameters</h3><ul class="members">
      ${parameters.map((/** @type {Part} */ one) => html`<${Member} api=${api} ...${one} place=${one.in} />`)}
    </ul>`
    }
    ${requestBody && html`<h3>Body</h3><${Content} api=${api} content=${requestBody.content} />`}
    ${replies
      .filter(({ status }) => status < "400")
      .map(
        (
          /** @type {Part} */ reply,
        ) => html`<h3>Reply ${reply.status}</h3><${Prose} text=${reply.description} />
        <${Content} api=${api} content=${reply.content} />`,
      )}
    <h3>Errors</h3>
    ${replies
      .filter(({ status }) => status >= "400")
      .map(
        (/** @type {Part} */ reply) =>
          html`<${Prose} text=${`\`${reply.status}\` ${reply.description}`} />`,
      )}
  </div>`;
}

/** @param {{api: Part, operation: Part, open: boolean}} props */
function Operation({ api, operation, open }) {
  const { operationId, method, path, summary } = operation;
  const box = useRef(/** @type {HTMLElement | null} */ (null));
  useEffect(() => void (open && box.current?.scrollIntoView({ block: "nearest" })), [open]);
  return html`<div class="operation" ref=${box}>
    <button type="button" aria-expanded=${open} onClick=${() => setQuery({ operation: open ? null : operationId })}>
      <${Badge} tone=${METHOD_TONES[method]}>${method.toUpperCase()}<//><code>${path}</code><span class="note">${summary}</span>
    </button>
    ${open && html`<${Details} api=${api} operation=${operation} />`}
  </div>`;
}

export function Reference() {
  const { query } = useCell(route);
  const { data: api, error } = usePoll("openapi.json", { fixed: true });
  useTitle("API");
  if (!api) return html`<${Loading} error=${error} />`;
  const wanted = containing(query.get("find") ?? "");
  const found = operationsOf(api).filter(({ method, path, summary }) =>
    wanted(`${method} ${path} ${summary}`),
  );
  const rank = (/** @type {string} */ tag) => [...LEADING_TAGS, tag].indexOf(tag);
  const byTag = [...group(found, ({ tags }) => tags?.[0] ?? "Other")].sort(
    ([a], [b]) => rank(a) - rank(b),
  );
  const save = () => download("openapi.json", "openapi.json").then(() => "Saved openapi.json.");

  return html`<div class="narrow wider">
    <div class="heading">
      <div><h1>API reference</h1><p class="note">${api.info.summary}</p></div>
      <div class="tools">
        <${SearchBox} label="Find a route" value=${query.get("find") ?? ""} onText=${(/** @type {string} */ find) => setQuery({ find })} />
        <${Action} reads icon=${Download} run=${save}>openapi.json<//>
      </div>
    </div>
    <div><${Prose} text=${api.info.description} /></div>
    ${byTag.map(
      ([tag, operations]) => html`<${Card} key=${tag} title=${tag}
      note=${api.tags.find((/** @type {Part} */ { name }) => name === tag)?.description?.replaceAll("`", "")}>
      ${operations.map(
        (
          operation,
        ) => html`<${Operation} key=${operation.operationId} api=${api} operation=${operation}
        open=${query.get("operation") === operation.operationId} />`,
      )}
    <//>`,
    )}
    ${!found.length && html`<${Empty} title="No route matches that" />`}
    <a class="note" href=${LICENCES}>Licences of this page's libraries</a>
  </div>`;
}
