// What all of a session's tabs share: its heading, its problems and the tabs themselves.
import { html, Pause, Play, Target, useEffect } from "../../../vendor/ui.js";
import { call, sessionPath } from "../../lib/api.js";
import { useCell } from "../../lib/cell.js";
import { counted, inUnit, withUnit } from "../../lib/format.js";
import { usePoll } from "../../lib/poll.js";
import { route, tabLink } from "../../lib/route.js";
import { OWN_ZONE, toggleZone, useZone, zoneName } from "../../lib/zone.js";
import { Action, ask } from "../../ui/actions.js";
import { Empty, Input, Loading, useTitle } from "../../ui/basics.js";
import { parsePositive } from "../../ui/numbers.js";
import { concernsOf, Problems, StateBadge } from "../health.js";
import { later } from "../later.js";
import { FieldTab } from "./field/field.js";
import { patchOf, QuantitySwitch, useSession } from "./quantities.js";

/** @typedef {{session: Session, query: URLSearchParams}} TabProps */

const TABS = [
  { path: "", title: "Map", view: FieldTab },
  { path: "nodes", title: "Nodes", view: later("Nodes") },
  { path: "readings", title: "Readings", view: later("Readings") },
  { path: "suspects", title: "Suspects", view: later("Suspects") },
  { path: "alerts", title: "Alerts", view: later("Alerts") },
  { path: "plan", title: "Plan", view: later("PlanTab") },
  { path: "placement", title: "Placement", view: later("PlacementTab") },
  { path: "gateways", title: "Gateways", view: later("Gateways") },
  { path: "graph", title: "Graph", view: later("GraphTab") },
  { path: "sources", title: "Sources", view: later("SourcesTab") },
  { path: "activity", title: "Activity", view: later("Activity") },
  { path: "data", title: "Data", view: later("Data") },
];

/** @param {Session} session */
function askForTarget(session) {
  const { id, quantity, unit, target_sd } = session;
  ask({
    title: `Change the target${quantity ? ` of ${quantity}` : ""}`,
    submit: "Save",
    body: html`<${Input} label=${inUnit("Expected error", unit)} name="target" inputmode="decimal"
      defaultValue=${target_sd ?? ""} placeholder="None"
      hint="Sampling rests while the map is this good, and resumes as the field moves. Leave it empty for no target." />`,
    async run(entries) {
      const target = parsePositive(entries.target, "the target");
      await call("PATCH", sessionPath(id), patchOf(session, { stop: { target_sd: target } }));
      return target ? `The target is ${withUnit(`${target}`, unit)}.` : "There is no target now.";
    },
  });
}

/** Names the zone of every time on the page, and offers the other one. @param {{session: Session}} props */
function Zone({ session: { settings } }) {
  const text = `times in ${zoneName()}`;
  if (settings.time_zone === OWN_ZONE) return text;
  const other = zoneName() === OWN_ZONE ? settings.time_zone : OWN_ZONE;
  return html`<button type="button" class="link" title="Show times in ${other}" onClick=${toggleZone}>${text}</button>`;
}

/** @param {{session: Session, concerns: Problem[]}} props */
function Heading({ session, concerns }) {
  const { id, title, settings } = session;
  async function togglePause() {
    await call("PATCH", sessionPath(id), { paused: !settings.paused });
    return settings.paused
      ? "Sampling has resumed."
      : "Paused. Readings are still taken, but none is asked for.";
  }
  const facts = [
    title && id,
    counted(session.node_count, "node"),
    counted(session.edge_count, "edge"),
    settings.clock === "data" && "recording",
  ];
  return html`<div class="heading">
    <div class="titled">
      <h1>${title || id}</h1><${StateBadge} session=${session} concerns=${concerns} />
      <p class="note">${facts.filter(Boolean).join(" · ")} · <${Zone} session=${session} /></p>
    </div>
    <div class="tools">
      <${QuantitySwitch} session=${session} />
      <${Action} icon=${Target} run=${() => askForTarget(session)}>Target<//>
      <${Action} icon=${settings.paused ? Play : Pause} run=${togglePause}>${settings.paused ? "Resume" : "Pause"}<//>
    </div>
  </div>`;
}

/** @param {{id: string, tab?: string}} props */
export function SessionFrame({ id, tab = "" }) {
  const { query } = useCell(route);
  const { session, error } = useSession(id, query);
  const open = usePoll(session?.settings.rules && sessionPath(id, "alerts", { state: "open" }), {
    every: 3,
  }).data?.alerts;
  const current = TABS.find(({ path }) => path === tab);
  useZone(session?.settings.time_zone);
  useTitle(`${session?.title || id}${current?.path ? ` · ${current.title}` : ""}`);
  useEffect(
    () =>
      void document
        .querySelector(".tabs [aria-current=page]")
        ?.scrollIntoView({ block: "nearest" }),
    [tab, !session],
  );
  if (!session)
    return html`<${Loading} error=${error} />
      ${error && query.has("quantity") && html`<a class="centred" href="#/sessions/${id}">Open the session without a quantity</a>`}`;

  const concerns = concernsOf(session, open ?? []);
  return html`<${Heading} session=${session} concerns=${concerns} />
    <nav class="tabs" aria-label="Session">
      ${TABS.map(({ path, title }) => html`<a href=${tabLink(id, path)} aria-current=${path === tab && "page"}>${title}</a>`)}
    </nav>
    <${Problems} session=${session} concerns=${concerns} />
    ${current ? html`<${current.view} key=${session.quantity} session=${session} query=${query} />` : html`<${Empty} title="There is no such tab" />`}`;
}
