// Numbers as people type them. An input of type "number" would read "0,3" as 3.
import { html, useState } from "../../vendor/ui.js";

const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
const MAYBE_THOUSANDS = /^[-+]?[1-9]\d{0,2},\d{3}$/;

/** Takes a decimal point or comma. Null for nothing; throws unless it is plainly one number. @param {string | undefined} typed */
export function parseNumber(typed = "") {
  const text = typed.trim().replace("−", "-");
  if (!text) return null;
  const pointed = text.replace(",", ".");
  if (MAYBE_THOUSANDS.test(text))
    throw new Error(`“${text}” can be read two ways: write ${text.replace(",", "")} or ${pointed}`);
  if (!NUMBER.test(pointed) || !Number.isFinite(+pointed))
    throw new Error(`“${text}” is not a number`);
  return +pointed;
}

/** @param {string | undefined} typed @param {string} what its name in a refusal */
export function parsePositive(typed, what) {
  const value = parseNumber(typed);
  if (value != null && value <= 0) throw new Error(`${what} must be above zero`);
  return value;
}

/**
 * A number that applies at once. Unless it is being typed in, it shows the one in force.
 * @param {{label: string, value: string | number | null, onNumber: (value: number | null) => void}} props
 */
export function NumberBox({ label, value, onNumber, ...rest }) {
  const [draft, setDraft] = useState(/** @type {string | undefined} */ (undefined));
  function onChange(/** @type {{target: HTMLInputElement}} */ { target }) {
    try {
      onNumber(parseNumber(target.value));
      setDraft(undefined);
    } catch (error) {
      target.setCustomValidity(/** @type {Error} */ (error).message);
      target.reportValidity();
    }
  }
  function onInput(/** @type {{target: HTMLInputElement}} */ { target }) {
    target.setCustomValidity("");
    setDraft(target.value);
  }
  function onBlur(/** @type {{target: HTMLInputElement}} */ { target }) {
    target.setCustomValidity("");
    setDraft(undefined);
  }
  return html`<input class="number" autocomplete="off" aria-label=${label} value=${draft ?? value ?? ""}
    onInput=${onInput} onChange=${onChange} onBlur=${onBlur} ...${rest} />`;
}
