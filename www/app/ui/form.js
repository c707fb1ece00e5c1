// A form that runs a task, and shows its progress or its refusal in place.
import { html, useState } from "../../vendor/ui.js";
import { refreshAll } from "../lib/poll.js";
import { refusal } from "../lib/wording.js";
import { Button, Notice, ONCE } from "./basics.js";

/** @typedef {Record<string, string>} Entries */

/**
 * @param {object} props
 * @param {(entries: Entries) => unknown} props.run
 * @param {string} props.submit the button's text
 * @param {string} [props.kind] the button's
 * @param {boolean} [props.disabled]
 * @param {Children} [props.buttons] others, to stand beside it
 * @param {Children} [props.children]
 */
export function Form({ run, submit, kind = "primary", disabled, buttons, children }) {
  const [{ busy, failure }, setState] = useState({ busy: false, failure: "" });

  async function onSubmit(/** @type {SubmitEvent} */ event) {
    event.preventDefault();
    if (busy) return;
    const entries = new FormData(/** @type {HTMLFormElement} */ (event.target));
    setState({ busy: true, failure: "" });
    try {
      await run(/** @type {Entries} */ (Object.fromEntries(entries)));
      setState({ busy: false, failure: "" });
    } catch (error) {
      setState({ busy: false, failure: refusal(error) });
    }
    refreshAll();
  }

  return html`<form class="form" onSubmit=${onSubmit}>
    ${children}
    ${failure && html`<${Notice} tone="bad">${failure}<//>`}
    <div class="buttons">
      ${buttons}
      <${Button} type="submit" kind=${kind} disabled=${disabled} aria-busy=${busy} ...${ONCE}>${submit}<//>
    </div>
  </form>`;
}
