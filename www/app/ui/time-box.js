import { html, useState } from "../../vendor/ui.js";
import { fromInput, toInput } from "../lib/zone.js";

/**
 * A time in the page's zone, which applies at once. `onTime` gets "" when it is emptied.
 * @param {{label: string, value?: string | null, onTime: (time: string) => void}} props
 */
export function TimeBox({ label, value, onTime }) {
  const [draft, setDraft] = useState(/** @type {string | undefined} */ (undefined));
  /** @typedef {{target: HTMLInputElement}} Changed */
  function onChange(/** @type {Changed} */ { target }) {
    if (draft !== undefined) setDraft(target.value);
    if (target.validity.valid) onTime(fromInput(target.value));
  }
  return html`<input type="datetime-local" step="1" min="1000-01-01T00:00" max="2199-12-31T00:00"
    aria-label=${label} value=${draft ?? toInput(value)} onChange=${onChange}
    onFocus=${(/** @type {Changed} */ { target }) => setDraft(target.value)} onBlur=${() => setDraft(undefined)} />`;
}
