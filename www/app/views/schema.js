// A JSON Schema of the API, as a list of members that unfold.
import { html, useState } from "../../vendor/ui.js";

/** @typedef {Record<string, any>} Part any object of the OpenAPI document */

/** Follows `$ref` and folds `allOf` in, keeping the members of every part. @param {Part} api @param {Part} part @returns {Part} */
export function resolve(api, { $ref, allOf = [], ...own }) {
  const target = $ref
    ?.split("/")
    .slice(1)
    .reduce((/** @type {Part} */ at, /** @type {string} */ key) => at[key], api);
  const bases = /** @type {Part[]} */ ([...(target ? [target] : []), ...allOf]).map((base) =>
    resolve(api, base),
  );
  return [...bases, own].reduce((whole, next) => ({
    ...whole,
    ...next,
    ...(whole.properties && { properties: { ...whole.properties, ...next.properties } }),
    ...(Array.isArray(whole.required) && {
      required: [...whole.required, ...(next.required ?? [])],
    }),
  }));
}

/** The descriptions use no Markdown but paragraphs and code. @param {{text?: string}} props */
export function Prose({ text = "" }) {
  const spans = (/** @type {string} */ paragraph) =>
    paragraph.split("`").map((span, k) => (k % 2 ? html`<code>${span}</code>` : span));
  return text
    .split("\n\n")
    .filter(Boolean)
    .map((paragraph) => html`<p class="prose">${spans(paragraph)}</p>`);
}

/** @param {Part} api @param {Part} given @returns {string} */
function typeOf(api, given) {
  const schema = resolve(api, given);
  if (schema.oneOf)
    return schema.oneOf.map((/** @type {Part} */ one) => typeOf(api, one)).join(" | ");
  if (schema.enum || "const" in schema)
    return (schema.enum ?? [schema.const]).map(String).join(" | ");
  const named = (/** @type {string} */ type) =>
    type === "array" && schema.items
      ? `[${typeOf(api, schema.items)}]`
      : type === "string"
        ? (schema.format ?? type)
        : type;
  return [schema.type ?? "object"].flat().map(named).join(" | ");
}

/** The schema whose members a reader wants: an array's item, or the first alternative. @param {Part} api @param {Part} given @returns {Part} */
function core(api, given) {
  const schema = resolve(api, given);
  const inner = schema.items ?? schema.oneOf?.[0];
  return inner ? core(api, inner) : schema;
}

const LIMITS = {
  default: "default",
  minimum: "≥",
  exclusiveMinimum: ">",
  maximum: "≤",
  maxLength: "length ≤",
  maxItems: "items ≤",
};

/** @param {{api: Part, name: string, schema: Part, required?: boolean, description?: string, place?: string}} props */
export function Member({ api, name, schema: given, required, description, place }) {
  const [open, setOpen] = useState(false);
  const schema = resolve(api, given);
  const limits = Object.entries(LIMITS)
    .filter(([key]) => key in schema)
    .map(([key, word]) => `${word} ${schema[key]}`);
  return html`<li>
    <code class="name">${name}</code>${" "}
    <span class="note">${[place && `in ${place}`, typeOf(api, schema), ...limits].filter(Boolean).join(" · ")}</span>
    ${required && html`<span class="required">required</span>`}
    <${Prose} text=${description ?? schema.description} />
    ${
      core(api, schema).properties &&
      html`<details onToggle=${() => setOpen(true)}>
      <summary>Members</summary>${open && html`<${Members} api=${api} schema=${schema} />`}
    </details>`
    }
  </li>`;
}

/** @param {{api: Part, schema: Part}} props */
export function Members({ api, schema }) {
  const { properties, required = [] } = core(api, schema);
  return (
    properties &&
    html`<ul class="members">
    ${Object.entries(properties).map(([name, member]) => html`<${Member} api=${api} name=${name} schema=${member} required=${required.includes(name)} />`)}
  </ul>`
  );
}
