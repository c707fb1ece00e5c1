// Readings in, files out, and deleting the session.
import { html, Trash2 } from "../../../vendor/ui.js";
import { call, sessionPath, useMayChange } from "../../lib/api.js";
import { counted } from "../../lib/format.js";
import { Action, ask } from "../../ui/actions.js";
import { Card, Input } from "../../ui/basics.js";
import { Import } from "../files/import.js";
import { Exports } from "./exports.js";
import { Imports } from "./imports.js";
import { allReadings } from "./quantities.js";
import { SitePlanCard } from "./site-plan.js";

/** @param {Session} session */
function askToDelete(session) {
  const { id } = session;
  ask({
    title: "Delete this session?",
    body: html`<p>This removes <strong>${id}</strong> and its ${counted(allReadings(session), "reading")}. It cannot be undone.</p>
      <${Input} label="Type its name to confirm" name="name" required />`,
    submit: "Delete",
    destructive: true,
    async run({ name }) {
      if (name.trim() !== id) throw new Error(`the name is “${id}”`);
      await call("DELETE", sessionPath(id));
      await new Promise((left) => {
        addEventListener("hashchange", left, { once: true });
        location.hash = "#/";
      });
      return `Deleted ${id}.`;
    },
  });
}

/** @param {import("./frame.js").TabProps} props */
export function Data({ session }) {
  const mayChange = useMayChange();
  return html`${mayChange && html`<${Import} session=${session} />`}
    <${Imports} session=${session} />
    <div class="pair">
      <${Exports} session=${session} />
      ${mayChange && html`<${SitePlanCard} session=${session} />`}
    </div>
    ${
      mayChange &&
      html`<${Card} title="Delete the session" note="Its readings, snapshots and graphs go with it."
      tools=${html`<${Action} kind="risky" icon=${Trash2} run=${() => askToDelete(session)}>Delete session<//>`} />`
    }`;
}
