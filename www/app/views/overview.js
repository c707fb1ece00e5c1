// Every session at a glance, those with problems first.
import { group, max, scaleLinear } from "../../vendor/d3.js";
import { html, Plus, useState } from "../../vendor/ui.js";
import { sessionPath, useMayChange } from "../lib/api.js";
import { useCell } from "../lib/cell.js";
import { ago, counted, percent, rate, rough, withUnit } from "../lib/format.js";
import { usePoll } from "../lib/poll.js";
import { queryText, route, sessionLink, setQuery } from "../lib/route.js";
import { Empty, Icon, Loading, Stat, useTitle } from "../ui/basics.js";
import { containing, SearchBox } from "../ui/search.js";
import { usePage } from "../ui/table.js";
import { concernsOf, isGrave, Problems, StateBadge, TargetMeter } from "./health.js";
import { later } from "./later.js";

const Create = later("Create");

const CARDS = 24;
const OTHER_QUANTITIES = 3;

/** The expected error over the session's latest readings. @param {{session: SessionSummary}} props */
function Sparkline({ session }) {
  const cursor = Math.max(0, 50 * Math.floor(session.readings / 50) - 300);
  const { data } = usePoll(
    sessionPath(session.id, "trace", { points: 60, cursor, quantity: session.quantity }),
    {
      every: 15,
      keep: true,
    },
  );
  const errors = /** @type {TracePoint[]} */ (data?.trace ?? []).flatMap(
    (point) => point.expected_error ?? [],
  );
  if (errors.length < 2) return null;
  const y = scaleLinear([0, max(errors) ?? 1], [40, 2]);
  const line = errors.map((error, k) => `${(100 * k) / (errors.length - 1)},${y(error)}`).join(" ");
  return html`<svg class="sparkline" viewBox="0 0 100 40" preserveAspectRatio="none" aria-hidden="true">
    <polygon points="0,40 ${line} 100,40" /><polyline points=${line} />
  </svg>`;
}

/** @param {{session: SessionSummary}} props */
function OtherQuantities({ session: { quantities = {}, quantity } }) {
  const others = Object.entries(quantities).filter(([name]) => name !== quantity);
  return (
    others.length > 0 &&
    html`<ul class="quantities note">
    ${others
      .slice(0, OTHER_QUANTITIES)
      .map(
        ([name, one]) =>
          html`<li><span class="name">${name}</span><b>${withUnit(rough(one.expected_error), one.unit)}</b><${TargetMeter} session=${one} /></li>`,
      )}
    ${others.length > OTHER_QUANTITIES && html`<li>and ${others.length - OTHER_QUANTITIES} more</li>`}
  </ul>`
  );
}

/** @param {{session: SessionSummary, concerns: Problem[]}} props */
function SessionCard({ session, concerns }) {
  const { id, title, expected_error: error } = session;
  return html`<article class="card session-card ${concerns.some(isGrave) ? "grave" : ""}">
    <header>
      <div>
        <h2><a href=${sessionLink(id)}>${title || id}</a></h2>
        <p class="note">${title && `${id} · `}${counted(session.node_count, "node")} · ${counted(session.readings, "reading")}</p>
      </div>
      <${StateBadge} session=${session} concerns=${concerns} />
    </header>
    <${Problems} session=${session} concerns=${concerns} />
    <div class="headline">
      <${Stat} label="Expected error${session.quantity ? ` of ${session.quantity}` : ""}" value=${rough(error)} unit=${error != null && session.unit}>
        <${TargetMeter} session=${session} />
      <//>
      <${Sparkline} session=${session} />
    </div>
    <${OtherQuantities} session=${session} />
    <dl class="facts">
      <div><dt>Readings</dt><dd>${rate(session.readings_per_hour).join(" ")}</dd></div>
      <div><dt>In 95% interval</dt><dd>${percent(session.calibration.coverage)}</dd></div>
      <div><dt>Last reading</dt><dd>${ago(session.last_time)}</dd></div>
    </dl>
  </article>`;
}

/** The daemon lists 10,000 at a time; `after` is where this list starts. */
export function Overview() {
  const { query } = useCell(route);
  const mayChange = useMayChange();
  const { data, error } = usePoll(`v1/sessions${queryText({ cursor: query.get("after") })}`, {
    every: 3,
  });
  const /** @type {SessionSummary[]} */ sessions = data?.sessions ?? [];
  const wanted = containing(query.get("find") ?? "");
  const open = usePoll("v1/alerts?state=open&limit=10000", { every: 3 }).data?.alerts;
  const alerts = group(/** @type {Alert[]} */ (open ?? []), ({ session }) => session);
  const cards = sessions.map((session) => {
    const concerns = concernsOf(session, alerts.get(session.id) ?? []);
    return { session, concerns, rank: concerns.some(isGrave) ? 2 : +(concerns.length > 0) };
  });
  const found = cards
    .filter(({ session: { id, title } }) => wanted(`${id} ${title ?? ""}`))
    .sort((a, b) => b.rank - a.rank);
  const [shown, pager] = usePage(found, CARDS);
  const [creating, setCreating] = useState(false); // keeps the form while its files are imported
  useTitle("Sessions");

  if (!data || !open) return html`<${Loading} error=${error} />`;
  if (!sessions.length || creating)
    return html`<${Create} first onStart=${() => setCreating(true)} />`;
  const trouble = cards.filter(({ rank }) => rank).length;
  return html`<div class="heading">
      <div>
        <h1>Sessions</h1>
        <p class="note">${counted(sessions.length, "session")} · ${trouble ? `${trouble} with problems` : "nothing wrong"}</p>
      </div>
      <div class="tools">
        <${SearchBox} label="Find a session" value=${query.get("find") ?? ""}
          onText=${(/** @type {string} */ find) => setQuery({ find })} />
        ${mayChange && html`<a class="button primary" href="#/new"><${Icon} shape=${Plus} />New session</a>`}
      </div>
    </div>
    <div class="session-cards">${shown.map((card) => html`<${SessionCard} key=${card.session.id} ...${card} />`)}</div>
    ${!found.length && html`<${Empty} title="No session has that in its name" />`}
    ${pager}
    ${data.next_cursor && html`<a href="#/${queryText({ after: data.next_cursor })}">Sessions after ${data.next_cursor}</a>`}`;
}
