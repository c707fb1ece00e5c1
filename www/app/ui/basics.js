// The small parts that every view is made of.
import { h, html, useEffect } from "../../vendor/ui.js";
import { refusal } from "../lib/wording.js";

/** @typedef {import("lucide").IconNode} IconShape */
/** @typedef {"good" | "info" | "warn" | "bad" | "plain"} Tone */

/** @param {{shape: IconShape}} props */
export function Icon({ shape }) {
  return html`<svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
    ${shape.map(([tag, attributes]) => h(tag, attributes))}
  </svg>`;
}

/** With a `label` and no text, it shows only its icon. @param {{icon?: IconShape, kind?: string, label?: string, children?: Children}} props */
export function Button({ icon, kind = "", label, children, ...rest }) {
  return html`<button type="button" class="button ${kind} ${children ? "" : "square"}"
    aria-label=${label} title=${label} ...${rest}>
    ${icon && html`<${Icon} shape=${icon} />`}${children}
  </button>`;
}

/**
 * For a button that changes something. The second half of a double click would undo the first, or
 * land on the row that has moved up; a held key would run down the whole list.
 */
export const ONCE = {
  onClickCapture(/** @type {MouseEvent} */ event) {
    if (event.detail < 2) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  },
  onKeyDown: (/** @type {KeyboardEvent} */ event) =>
    event.repeat && event.key === "Enter" && event.preventDefault(),
};

/** @param {{tone?: Tone, children: Children}} props */
export const Badge = ({ tone = "plain", children }) =>
  html`<span class="badge ${tone}">${children}</span>`;

/** @param {{title: string, note?: Children, tools?: Children, kind?: string, children: Children}} props */
export function Card({ title, note, tools, kind = "", children }) {
  return html`<section class="card ${kind}" aria-label=${title}>
    <header>
      <div><h2>${title}</h2>${note && html`<p class="note">${note}</p>`}</div>
      ${tools && html`<div class="tools">${tools}</div>`}
    </header>
    ${children}
  </section>`;
}

/** @param {{title: string, children?: Children}} props */
export function Empty({ title, children }) {
  return html`<div class="empty"><strong>${title}</strong>${children && html`<p>${children}</p>`}</div>`;
}

/** What stands in for a reply that has not come. @param {{error?: Error, children?: Children}} props */
export function Loading({ error, children = "Loading…" }) {
  if (error) return html`<${Empty} title=${refusal(error)} />`;
  return html`<div class="empty loading" role="status">${children}</div>`;
}

/** @param {{tone: Tone, children: Children}} props */
export function Notice({ tone, children }) {
  return html`<div class="notice ${tone}" role=${tone === "bad" ? "alert" : "status"}>${children}</div>`;
}

/** A labelled input, or a select if it has `options`. @param {{label: string, hint?: string, options?: Record<string, string>, chosen?: string}} props */
export function Input({ label, hint, options, chosen, ...rest }) {
  const choices = Object.entries(options ?? {})
    .sort(([a], [b]) => +!b - +!a) // the empty choice first
    .map(
      ([value, text]) =>
        html`<option value=${value} defaultSelected=${value === chosen}>${text}</option>`,
    );
  return html`<label class="field">
    <span>${label}</span>
    ${options ? html`<select ...${rest}>${choices}</select>` : html`<input autocomplete="off" ...${rest} />`}
    ${hint && html`<small>${hint}</small>`}
  </label>`;
}

/** @param {{label: string, options: Record<string, string>, value: string, onChange: (value: string) => void}} props */
export function Choice({ label, options, value, onChange }) {
  return html`<div class="choice" role="group" aria-label=${label}>
    ${Object.entries(options).map(
      ([key, text]) =>
        html`<button type="button" aria-pressed=${key === value} onClick=${() => onChange(key)}>${text}</button>`,
    )}
  </div>`;
}

/** @param {{share: number, tone?: Tone, mark?: number}} props shares of its length */
export function Meter({ share, tone = "good", mark }) {
  const length = (/** @type {number} */ part) => `${100 * Math.min(1, part)}%`;
  return html`<span class="meter ${tone}" aria-hidden="true">
    <i style=${{ width: length(share) }}></i>
    ${mark != null && html`<b style=${{ left: length(mark) }}></b>`}
  </span>`;
}

/** @param {{label: string, value: Children, unit?: string | null, children?: Children}} props */
export function Stat({ label, value, unit, children }) {
  return html`<div class="stat">
    <span class="label">${label}</span>
    <span class="value">${value}${unit && html` <small>${unit}</small>`}</span>
    <span class="note">${children}</span>
  </div>`;
}

/** @param {string} title */
export function useTitle(title) {
  useEffect(() => void (document.title = `${title} · sonde`), [title]);
}
