// The picture of the site that lies under the map: setting, moving and removing it.
import { html, Trash2, useState } from "../../../vendor/ui.js";
import { call, request, sessionPath } from "../../lib/api.js";
import { number } from "../../lib/format.js";
import { useNetwork } from "../../map/network.js";
import { Action, announce, ask } from "../../ui/actions.js";
import { Card, Input } from "../../ui/basics.js";
import { DropZone } from "../../ui/drop-zone.js";
import { Form } from "../../ui/form.js";
import { parseNumber } from "../../ui/numbers.js";
import { useSitePlan } from "./field/backdrop.js";

const EDGES = /** @type {const} */ ({ west: "West", east: "East", south: "South", north: "North" });

/** @param {Session} session */
function askToRemove({ id }) {
  ask({
    title: "Remove the site plan?",
    body: html`<p>The picture is deleted, for everybody.</p>`,
    submit: "Remove",
    destructive: true,
    run: () => call("DELETE", sessionPath(id, "site-plan")).then(() => "The site plan is removed."),
  });
}

/** @param {{session: Session}} props */
export function SitePlanCard({ session }) {
  const plan = useSitePlan(session);
  const { network } = useNetwork(session);
  const [file, setFile] = useState(/** @type {File | undefined} */ (undefined));
  if (!network?.projection || plan === undefined) return null;
  const { left, top, width, height } = network.bounds;
  const [west, north] = network.projection.fromPlane(left, top);
  const [east, south] = network.projection.fromPlane(left + width, top + height);
  const ofNodes = { west, east, south, north };

  async function run(/** @type {import("../../ui/form.js").Entries} */ entries) {
    const edges = Object.fromEntries(
      Object.keys(EDGES).map((edge) => [edge, parseNumber(entries[edge])]),
    );
    const image =
      file ?? (await (await request(sessionPath(session.id, "site-plan/image"))).blob());
    await createImageBitmap(image).catch(() =>
      Promise.reject(new Error("that file is not a PNG, JPEG or WebP image")),
    );
    await call("PUT", sessionPath(session.id, "site-plan", edges), image);
    setFile(undefined);
    announce("The site plan is under the map.");
  }
  return html`<${Card} title="Site plan" kind="padded"
    note="A picture to lay under the map, with north up. Give its edges ${network.projection.geographic ? "in degrees" : "in the nodes' x and y"}."
    tools=${plan && html`<${Action} icon=${Trash2} run=${() => askToRemove(session)}>Remove plan<//>`}>
    <${DropZone} title=${file?.name ?? (plan ? "Drop another picture here" : "Drop a picture here, or choose one")}
      onFiles=${(/** @type {File[]} */ [first]) => setFile(first)}>PNG, JPEG or WebP, up to 8 MiB<//>
    ${
      (file || plan) &&
      html`<${Form} run=${run} submit="Save plan">
      <div class="fields halves">
        ${
          /** @type {(keyof typeof EDGES)[]} */ (Object.keys(EDGES)).map(
            (
              edge,
            ) => html`<${Input} label=${EDGES[edge]} name=${edge} required defaultValue=${plan?.[edge] ?? ""}
          hint="The nodes reach ${number(ofNodes[edge], 8)}" />`,
          )
        }
      </div>
    <//>`
    }
  <//>`;
}
