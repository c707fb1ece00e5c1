// The sources tab: the nodes from which the signal may have spread.
import { html, useMemo } from "../../../vendor/ui.js";
import { quantityPath } from "../../lib/api.js";
import { counted, number, percent, withUnit } from "../../lib/format.js";
import { usePoll, useSettled } from "../../lib/poll.js";
import { setQuery } from "../../lib/route.js";
import { moment } from "../../lib/zone.js";
import { colour } from "../../map/colouring.js";
import { ColourLegend } from "../../map/legend.js";
import { NetworkMap } from "../../map/map.js";
import { useNetwork } from "../../map/network.js";
import { Card, Input, Loading, Meter, Notice } from "../../ui/basics.js";
import { Form } from "../../ui/form.js";
import { Table } from "../../ui/table.js";
import { TimeBox } from "../../ui/time-box.js";
import { NodeLink } from "./conditions.js";
import { Timeline } from "./timeline.js";

const COUNTS = { "": "Infer", 1: "1", 2: "2", 3: "3", 4: "4" };
const SIGNALS = { "": "The values", true: "Departures from normal" };

const CREDIBLE = 0.5;

/** @param {{session: Session, found?: Sources, time: string | null}} props */
function SourceMap({ session, found, time }) {
  const { network, error } = useNetwork(session);
  const scene = useMemo(() => {
    if (!network || !found) return network && { network, marks: [] };
    const values = network.ids.map(() => 0);
    const marks = found.suspects.flatMap(({ node: id, probability }, rank) => {
      const node = network.indexOf.get(id);
      if (node === undefined) return [];
      values[node] = Math.round(100 * probability);
      return rank === 0 ? [{ node, kind: "next", text: `Likeliest: ${id}` }] : [];
    });
    const colouring = colour({
      title: "Chance of being a source (%)",
      scale: "amount",
      values,
      covering: [0, 100],
    });
    return {
      network,
      marks,
      colouring: {
        ...colouring,
        text: (/** @type {number} */ i) => (values[i] ? `${values[i]}%` : ""),
      },
    };
  }, [network, found]);
  return html`<${Card} kind="map-card" title="Sources" note=${found && `From the readings up to ${moment(found.time)}`}>
    ${scene ? html`<${NetworkMap} scene=${scene} />` : html`<div class="map"><${Loading} error=${error} /></div>`}
    ${scene?.colouring && html`<div class="legend"><${ColourLegend} colouring=${scene.colouring} /></div>`}
    <${Timeline} session=${session} time=${time} label="Readings up to" />
  <//>`;
}

/** @param {{session: Session, found: Sources}} props */
function Suspects({ session, found }) {
  /** @type {import("../../ui/table.js").Column<Suspect>[]} */
  const columns = [
    { title: "Node", cell: ({ node }) => html`<${NodeLink} session=${session} node=${node} />` },
    {
      title: "Chance",
      cell: ({ probability }) =>
        html`<span class="progress"><${Meter} tone="info" share=${probability} />${percent(probability)}</span>`,
    },
    {
      title: "Strength",
      kind: "numeric",
      cell: ({ amplitude }) => withUnit(number(amplitude), session.unit),
    },
  ];
  const basis = found.arrivals
    ? `One source, by its arrival at ${counted(found.arrivals, "node")}`
    : `About ${counted(Math.round(found.sources), "source")}, explaining ${percent(Math.max(0, found.explained))} of the variation`;
  const note = found.onset ? `${basis}. Began ${moment(found.onset)}` : basis;
  return html`<${Card} title="Likely sources" kind="grows" note=${note}>
    ${found.credibility < CREDIBLE && html`<${Notice} tone="warn">This signal does not look like something that spread from a few nodes, so the ranking means little.<//>`}
    <${Table} columns=${columns} rows=${found.suspects.slice(0, 10)} empty="No node stands out" />
  <//>`;
}

/** It costs the daemon real work, so it is asked only on request, and once. @param {import("./frame.js").TabProps} props */
export function SourcesTab({ session, query }) {
  const asked = Object.fromEntries(
    ["sources", "departures", "from"].map((name) => [name, query.get(name) ?? ""]),
  );
  const wanted = query.has("locate");
  const time = useSettled(query.get("time"));
  const { data: found, error } = usePoll(
    wanted && quantityPath(session, "sources", { ...asked, time, count: 100 }),
  );
  const locate = (/** @type {Query} */ entries) => setQuery({ ...entries, locate: 1 });

  return html`<div class="with-panel tall">
    <${SourceMap} session=${session} found=${found} time=${query.get("time")} />
    <aside>
      <${Card} title="Locate sources" note="Where a leak, a plume or a jam may have begun." kind="padded">
        <${Form} run=${locate} submit="Locate">
          <div class="fields two">
            <${Input} label="Sources" name="sources" options=${COUNTS} chosen=${asked.sources} />
            <${Input} label="Explain" name="departures" options=${SIGNALS} chosen=${asked.departures} />
          </div>
          <label class="field"><span>Leave out readings before</span>
            <${TimeBox} label="Leave out readings before" value=${asked.from} onTime=${(/** @type {string} */ from) => setQuery({ from })} />
          </label>
        <//>
      <//>
      ${found ? html`<${Suspects} session=${session} found=${found} />` : wanted && html`<div class="card"><${Loading} error=${error}>Locating…<//></div>`}
    </aside>
  </div>`;
}
