// How an action is offered, confirmed and reported.
import {
  CircleCheck,
  html,
  TriangleAlert,
  useLayoutEffect,
  useRef,
  useState,
  X,
} from "../../vendor/ui.js";
import { identity, useMayChange } from "../lib/api.js";
import { Cell, useCell } from "../lib/cell.js";
import { refreshAll } from "../lib/poll.js";
import { refusal } from "../lib/wording.js";
import { Button, Icon, ONCE } from "./basics.js";
import { Form } from "./form.js";

/**
 * @typedef {object} Question
 * @property {string} title
 * @property {Children} body
 * @property {string} submit
 * @property {boolean} [destructive]
 * @property {(entries: import("./form.js").Entries) => Promise<string>} run gives what to report
 */

const TOAST_SECONDS = 5;
const toast = new Cell(/** @type {{text: string, tone: string} | null} */ (null));
const question = new Cell(/** @type {Question | null} */ (null));

// Whoever is signed out can answer no question, and must see the form that says why.
identity.addEventListener("change", () => identity.value || question.set(null));
addEventListener("hashchange", () => question.set(null));

/** A warning or a failure stays until it is dismissed. @param {string} text @param {"good" | "warn" | "bad"} tone */
export function announce(text, tone = "good") {
  const shown = { text, tone };
  toast.set(shown);
  if (tone === "good")
    setTimeout(() => toast.value === shown && toast.set(null), 1000 * TOAST_SECONDS);
}

/** @param {Question} asked */
export const ask = (asked) => question.set(asked);

/**
 * A button that runs a task and reports what it returns. Only admins see it, unless it just `reads`.
 * @param {{run: () => Promise<string | void> | void, reads?: boolean, children?: Children}} props
 */
export function Action({ run, reads, ...rest }) {
  const [busy, setBusy] = useState(false);
  const allowed = useMayChange() || reads;

  async function onClick() {
    const task = !busy && run();
    if (!task) return;
    setBusy(true);
    await task.then(
      (text) => text && announce(text),
      (error) => announce(refusal(error), "bad"),
    );
    setBusy(false);
    refreshAll();
  }

  return allowed && html`<${Button} aria-busy=${busy} onClick=${onClick} ...${ONCE} ...${rest} />`;
}

/** @param {{asked: Question}} props */
function Dialog({ asked }) {
  const dialog = useRef(/** @type {HTMLDialogElement | null} */ (null));
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const close = () => dialog.current?.close();

  async function run(/** @type {import("./form.js").Entries} */ entries) {
    announce(await asked.run(entries));
    close();
  }

  return html`<dialog ref=${dialog} aria-labelledby="question" onClose=${() => question.set(null)}>
    <h2 id="question">${asked.title}</h2>
    <${Form} run=${run} submit=${asked.submit} kind=${asked.destructive ? "danger" : "primary"}
      buttons=${html`<${Button} onClick=${close} ...${ONCE}>Cancel<//>`}>
      ${asked.body}
    <//>
  </dialog>`;
}

export function Overlays() {
  const [asked, shown] = [useCell(question), useCell(toast)];
  return html`${asked && html`<${Dialog} key=${asked} asked=${asked} />`}
    <div class="toasts" aria-live="polite">
      ${
        shown &&
        html`<div class="toast ${shown.tone}">
        <${Icon} shape=${shown.tone === "good" ? CircleCheck : TriangleAlert} />
        <span>${shown.text}</span>
        <${Button} kind="quiet" icon=${X} label="Dismiss" onClick=${() => toast.set(null)} />
      </div>`
      }
    </div>`;
}
