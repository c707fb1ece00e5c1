import { html, Search, useId, useMemo, useState } from "../../vendor/ui.js";
import { Icon } from "./basics.js";

const SUGGESTIONS = 12;

/** @param {string} text @returns {(name: string) => boolean} whether a name has it, in any case */
export function containing(text) {
  const part = text.trim().toLowerCase();
  return (name) => name.toLowerCase().includes(part);
}

export const byName = new Intl.Collator(undefined, { numeric: true }).compare;

/** The names that have the text: itself first, then those that begin with it. @param {string[]} names @param {string} text */
export function matching(names, text) {
  const part = text.trim().toLowerCase();
  const rank = (/** @type {string} */ name) =>
    name === text
      ? 0
      : name.toLowerCase() === part
        ? 1
        : name.toLowerCase().startsWith(part)
          ? 2
          : 3;
  return names.filter(containing(text)).sort((a, b) => rank(a) - rank(b) || byName(a, b));
}

/** @param {{label: string, onText: (text: string, event: InputEvent) => void}} props and those of an input */
export function SearchBox({ label, onText, ...rest }) {
  const onInput = (/** @type {InputEvent & {currentTarget: HTMLInputElement}} */ event) =>
    onText(event.currentTarget.value, event);
  return html`<label class="search">
    <${Icon} shape=${Search} />
    <input type="search" autocomplete="off" placeholder=${label} aria-label=${label} onInput=${onInput} ...${rest} />
  </label>`;
}

/** Enter takes the best match. @param {{ids: string[], onFind: (id: string) => void}} props */
export function NodeSearch({ ids, onFind }) {
  const [text, setText] = useState("");
  const list = useId();
  const matches = useMemo(() => (text ? matching(ids, text) : []), [ids, text]);

  function onText(/** @type {string} */ value, /** @type {InputEvent} */ event) {
    setText(value);
    const suggested = !event.inputType || event.inputType === "insertReplacementText";
    if (suggested && ids.includes(value)) onFind(value);
  }
  function onSubmit(/** @type {SubmitEvent} */ event) {
    event.preventDefault();
    if (matches.length) onFind(matches[0]);
  }

  const missing = !!text && !matches.length;
  return html`<form role="search" onSubmit=${onSubmit}>
    <${SearchBox} label="Find a node" list=${list} value=${text} onText=${onText} aria-invalid=${missing} />
    <datalist id=${list}>${matches.slice(0, SUGGESTIONS).map((id) => html`<option value=${id} />`)}</datalist>
    ${missing && html`<span class="search-miss" role="status">No node has that in its name</span>`}
  </form>`;
}
