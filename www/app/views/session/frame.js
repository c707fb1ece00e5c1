// What all of a session's tabs share: its heading, its vital figures and the tabs themselves.
import { html, Pause, Play, Target, useEffect } from "../../../vendor/ui.js";
import { call, sessionPath } from "../../lib/api.js";
import { useCell } from "../../lib/cell.js";
import { ago, count, counted, percent, rate, rough, withUnit } from "../../lib/format.js";
import { usePoll } from "../../lib/poll.js";
import { route, sessionLink } from "../../lib/route.js";
import { Action, ask } from "../../ui/actions.js";
import { Empty, Input, Loading, Stat, useTitle } from "../../ui/basics.js";
import { Problems, StateBadge, TargetMeter } from "../health.js";
import { Activity } from "./activity.js";
import { Data } from "./data.js";
import { FieldTab } from "./field.js";
import { Gateways } from "./gateways.js";
import { GraphTab } from "./graph.js";
import { Nodes } from "./nodes.js";
import { Readings } from "./readings.js";
import { SourcesTab } from "./sources.js";

/** @typedef {{session: Session, query: URLSearchParams}} TabProps */

const TABS = [
  { path: "", title: "Map", view: FieldTab },
  { path: "nodes", title: "Nodes", view: Nodes },
  { path: "readings", title: "Readings", view: Readings },
  { path: "gateways", title: "Gateways", view: Gateways },
  { path: "graph", title: "Graph", view: GraphTab },
  { path: "sources", title: "Sources", view: SourcesTab },
  { path: "activity", title: "Activity", view: Activity },
  { path: "data", title: "Data", view: Data },
];

/** @param {Session} session */
function askForTarget({ id, unit, target_sd }) {
  ask({
    title: "Change the target",
    submit: "Save",
    body: html`<${Input} label="Expected error${unit ? ` (${unit})` : ""}" name="target" type="number" step="any" min="0"
      defaultValue=${target_sd ?? ""} placeholder="None"
      hint="Sampling rests while the map is this good, and resumes as the field moves. Leave it empty for no target." />`,
    async run({ target }) {
      await call("PATCH", sessionPath(id), { stop: { target_sd: target ? +target : null } });
      return target ? `The target is ${withUnit(target, unit)}.` : "There is no target now.";
    },
  });
}

/** @param {{session: Session}} props */
function Heading({ session }) {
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
      <h1>${title || id}</h1><${StateBadge} session=${session} />
      <p class="note">${facts.filter(Boolean).join(" · ")}</p>
    </div>
    <div class="tools">
      <${Action} icon=${Target} run=${() => askForTarget(session)}>Target<//>
      <${Action} icon=${settings.paused ? Play : Pause} run=${togglePause}>${settings.paused ? "Resume" : "Pause"}<//>
    </div>
  </div>`;
}

/** @param {{session: Session}} props */
function Vitals({ session }) {
  const { expected_error: error, calibration, held } = session;
  const [speed, per] = rate(session.readings_per_hour);
  return html`<div class="card vitals">
    <${Stat} label="Expected error" value=${rough(error)} unit=${error != null && session.unit}><${TargetMeter} session=${session} /><//>
    <${Stat} label="Calibration" value=${percent(calibration.coverage)}>
      ${calibration.count ? "inside their 95% interval" : "needs live readings"}
    <//>
    <${Stat} label="Reading rate" value=${speed} unit=${per}>${session.last_received ? `last one ${ago(session.last_received)}` : "none yet"}<//>
    <${Stat} label="Readings" value=${count(session.readings)}>
      ${held ? html`<a href=${sessionLink(session.id, "readings", { show: "held" })}>${count(held)} held out of the map</a>` : "none held"}
    <//>
  </div>`;
}

/** @param {{id: string, tab?: string}} props */
export function SessionFrame({ id, tab = "" }) {
  const { query } = useCell(route);
  const { data: session, error } = usePoll(sessionPath(id), { every: 2, shared: true });
  const current = TABS.find(({ path }) => path === tab);
  useTitle(`${session?.title || id}${current?.path ? ` · ${current.title}` : ""}`);
  useEffect(
    () =>
      void document
        .querySelector(".tabs [aria-current=page]")
        ?.scrollIntoView({ block: "nearest" }),
    [tab, !session],
  );
  if (!session) return html`<${Loading} error=${error} />`;

  return html`<${Heading} session=${session} />
    <div class="tab-row">
      <nav class="tabs" aria-label="Session">
        ${TABS.map(({ path, title }) => html`<a href=${sessionLink(id, path)} aria-current=${path === tab && "page"}>${title}</a>`)}
      </nav>
      <${Problems} session=${session} />
    </div>
    ${!tab && html`<${Vitals} session=${session} />`}
    ${current ? html`<${current.view} session=${session} query=${query} />` : html`<${Empty} title="There is no such tab" />`}`;
}
