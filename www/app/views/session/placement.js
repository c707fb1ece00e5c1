// The placement tab: where more sensors would help most, and which would be missed least.
import { html, useMemo, useState } from "../../../vendor/ui.js";
import { quantityPath } from "../../lib/api.js";
import { inUnit, number, rough, withUnit } from "../../lib/format.js";
import { usePoll } from "../../lib/poll.js";
import { setQuery } from "../../lib/route.js";
import { positionOf } from "../../map/geometry.js";
import { NetworkMap } from "../../map/map.js";
import { useNetwork } from "../../map/network.js";
import { boxInView } from "../../map/raster.js";
import { Card, Input, Loading, Notice } from "../../ui/basics.js";
import { Form } from "../../ui/form.js";
import { Table } from "../../ui/table.js";
import { NodeLink } from "./conditions.js";
import { useBackdrop } from "./field/backdrop.js";

/** @typedef {import("../../map/network.js").Network} Network */

const MOST_AT_ONCE = 2000; // sensors that the daemon weighs together
const AREAS = { "": "The whole network", view: "The part in view" };

/** @param {{session: Session, network: Network, found?: Placement, onView: unknown}} props */
function PlacementMap({ session, network, found, onView }) {
  const [backdrop, controls] = useBackdrop(session, network);
  const scene = useMemo(() => {
    const { projection, indexOf } = network;
    const marks = (found?.remove ?? []).flatMap(({ node: id }, k) => {
      const node = indexOf.get(id);
      return node === undefined ? [] : { node, kind: "spare", text: `Remove ${k + 1}` };
    });
    const spots =
      projection &&
      found?.add?.map((place, k) => ({
        position: positionOf(projection, place),
        text: `Add ${k + 1}`,
      }));
    return { network, backdrop, marks, spots };
  }, [network, backdrop, found]);
  return html`<${NetworkMap} scene=${scene} onView=${onView}>${controls}<//>`;
}

/** @template {{expected_error: number}} T @param {{title: string, note: string, rows?: T[], unit: string | null, name: (row: T) => Children}} props */
function Suggestions({ title, note, rows = [], unit, name }) {
  /** @type {import("../../ui/table.js").Column<T>[]} */
  const columns = [
    { title: "Order", cell: (row) => rows.indexOf(row) + 1 },
    { title: "Where", cell: name },
    {
      title: inUnit("Error then", unit),
      kind: "numeric",
      cell: ({ expected_error }) => number(expected_error, 3, ""),
    },
  ];
  return (
    rows.length > 0 &&
    html`<${Card} title=${title} note=${note}><${Table} columns=${columns} rows=${rows} /><//>`
  );
}

/** To a metre, or to a hundredth of the distance between nodes. @param {Omit<GraphNode, "id">} place @param {Network} network */
function placeText({ lat, lon, x, y }, { spacing }) {
  const decimals = lat == null ? Math.max(0, Math.ceil(2 - Math.log10(spacing))) : 5;
  return (lat == null ? [x, y] : [lat, lon]).map((along) => along?.toFixed(decimals)).join(", ");
}

/** @param {{session: Session, network: Network, found: Placement}} props */
function Found({ session, network, found }) {
  const { unit } = session;
  return html`${found.warming_up && html`<${Notice} tone="warn">There are too few readings for this to mean much.<//>`}
    <${Suggestions} title="Add" rows=${found.add} unit=${unit} name=${(/** @type {GraphNode} */ place) => placeText(place, network)}
      note="Over the site, just after every sensor is read, the error is now ${withUnit(rough(found.expected_error ?? null), unit)}." />
    <${Suggestions} title="Remove" rows=${found.remove} unit=${unit}
      name=${(/** @type {{node: string}} */ { node }) => html`<${NodeLink} session=${session} node=${node} />`}
      note="The error is in what all the sensors would have read. Disable a node to give it up and keep its estimate." />`;
}

/** It costs the daemon real work, so it is asked only on request, and once. @param {import("./frame.js").TabProps} props */
export function PlacementTab({ session, query }) {
  const { network, error } = useNetwork(session);
  const [view, onView] = useState(
    /** @type {import("../../map/geometry.js").Bounds | undefined} */ (undefined),
  );
  const [add, remove, bbox] = ["add", "remove", "bbox"].map((name) => query.get(name));
  const body = JSON.stringify({
    add: Number(add),
    remove: Number(remove),
    bbox: bbox?.split(",").map(Number),
  });
  const asked = !!(add ?? remove);
  const found = usePoll(asked && quantityPath(session, "placement"), { body, fixed: true });
  if (!network) return html`<${Loading} error=${error} />`;

  const suggest = (/** @type {import("../../ui/form.js").Entries} */ { area, ...counts }) =>
    setQuery({ add: null, ...counts, bbox: area && boxInView(network, view)?.join() });
  const whole = { type: "number", min: 0, required: true };
  return html`<div class="with-panel tall">
    <${Card} kind="map-card" title="Placement" note="Nothing is changed here.">
      <${PlacementMap} session=${session} network=${network} found=${found.data} onView=${onView} />
    <//>
    <aside>
      <${Card} title="Suggest places" kind="padded" note=${!network.projection && "Adding needs nodes with coordinates."}>
        <${Form} run=${suggest} submit="Suggest">
          <div class="fields halves">
            ${network.projection && html`<${Input} label="Sensors to add" name="add" max="200" defaultValue=${add ?? 3} ...${whole} />`}
            <${Input} label="Sensors to remove" name="remove" max="1000" defaultValue=${remove ?? Math.min(3, session.node_count - 1)} ...${whole} />
          </div>
          ${network.projection && html`<${Input} label="In" name="area" options=${AREAS} chosen=${bbox || session.node_count > MOST_AT_ONCE ? "view" : ""} />`}
        <//>
      <//>
      ${found.data ? html`<${Found} session=${session} network=${network} found=${found.data} />` : asked && html`<div class="card"><${Loading} error=${found.error}>Weighing the places…<//></div>`}
    </aside>
  </div>`;
}
