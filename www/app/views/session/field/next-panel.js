// Beside the map: the next pick and its reason, the nodes in trouble, and what has just come in.
import { range } from "../../../../vendor/d3.js";
import { html, useMemo } from "../../../../vendor/ui.js";
import { quantityPath, sessionPath } from "../../../lib/api.js";
import {
  ago,
  capital,
  chance,
  count,
  counted,
  duration,
  number,
  percent,
  withUnit,
} from "../../../lib/format.js";
import { nodePace, usePoll } from "../../../lib/poll.js";
import { sessionLink, setQuery } from "../../../lib/route.js";
import { MarkSign } from "../../../map/legend.js";
import { Card, Empty } from "../../../ui/basics.js";
import { REASONS } from "./layers.js";
import { inTrouble, NodeBadges, ReadingBadges } from "../conditions.js";
import { LIKELY, limitText } from "../limit.js";

/** @typedef {import("./moment.js").Moment} Moment */

const LISTED = 3;
const MOST_AT_RISK = 10;
const POSSIBLE = 0.1;

/**
 * The next pick. While there is none, it is the one that will be made when sampling resumes.
 * @param {Session} session
 * @param {boolean} wanted
 * @returns {Next | undefined}
 */
export function useNext(session, wanted) {
  const now = usePoll(wanted && sessionPath(session.id, "next"), nodePace(session)).data;
  const due = Date.parse(now?.ask_again_at) / 1000;
  const later = usePoll(!!due && sessionPath(session.id, "next", { time: Math.ceil(due + 1) }), {
    keep: true,
  }).data;
  return later ? { ...now, assignments: later.assignments } : now;
}

/** @param {{node: string, children: Children}} props */
function NodeRow({ node, children }) {
  return html`<li><button type="button" onClick=${() => setQuery({ node })}><span class="name">${node}</span>${children}</button></li>`;
}

/** @param {Next} next */
function whyNone({ state }) {
  if (state === "paused") return "Sampling is paused.";
  return state === "done"
    ? "The stopping rule is met."
    : "Every node is leased, resting or disabled.";
}

/** @param {{next?: Next, obstacle?: string}} props */
function NextPick({ next, obstacle }) {
  const pick = next?.assignments[0];
  const gain =
    pick && pick.gain > 0
      ? ` It should remove ${pick.gain < 0.001 ? "under 0.1%" : percent(pick.gain)} of the map's variance.`
      : "";
  return html`<${Card} title=${obstacle ? "Wanted next" : "Next to measure"} kind="next"
    tools=${!obstacle && next?.ask_again_in != null && html`<span class="note">due in ${duration(Math.max(1, next.ask_again_in))}</span>`}>
    ${
      pick
        ? html`<button type="button" class="pick" onClick=${() => setQuery({ node: pick.node })}>
            <${MarkSign} kind="next" /><span class="name">${pick.node}</span>
          </button>
          <p class="note">${capital(REASONS[pick.reason])}.${obstacle ? ` It cannot be measured while ${obstacle}.` : gain}</p>`
        : next &&
          html`<span class="pick idle">Nothing for now</span><p class="note">${whyNone(next)}</p>`
    }
  <//>`;
}

/** The nodes that are more likely than not past the threshold. @param {{session: Session, moment: Moment}} props */
function AtRisk({ session, moment: { network, risk, past } }) {
  const likely = useMemo(() => {
    const chances = risk?.chances ?? [];
    return range(chances.length)
      .filter((i) => chances[i] >= LIKELY)
      .sort((i, j) => chances[j] - chances[i]);
  }, [risk]);
  if (!risk) return null;
  const all = sessionLink(session.id, "nodes", { show: "risk", sort: "chance", order: "desc" });
  const others = risk.chances.filter((share) => share >= POSSIBLE).length - likely.length;
  return html`<${Card} title="${counted(likely.length, "node")} likely ${limitText(risk, session.unit)}" kind="risk"
    note="${others ? counted(others, "other") : "No other"} with a chance of ${percent(POSSIBLE)} or more"
    tools=${!past && likely.length > 0 && html`<a href=${all}>List</a>`}>
    ${
      likely.length > 0 &&
      html`<ul class="rows">
      ${likely.slice(0, past ? MOST_AT_RISK : LISTED + 2).map((i) => html`<${NodeRow} key=${i} node=${network.ids[i]}><b>${chance(risk.chances[i])}</b><//>`)}
    </ul>`
    }
  <//>`;
}

/** @param {{session: Session, states?: NodeState[]}} props */
function Troubled({ session, states }) {
  const troubled = useMemo(() => states?.filter(inTrouble) ?? [], [states]);
  return (
    troubled.length > 0 &&
    html`<${Card} title="Needs attention"
    tools=${html`<a href=${sessionLink(session.id, "nodes", { show: "trouble" })}>All ${count(troubled.length)}</a>`}>
    <ul class="rows">
      ${troubled.slice(0, LISTED).map((node) => html`<${NodeRow} key=${node.id} node=${node.id}><${NodeBadges} brief node=${node} /><//>`)}
    </ul>
  <//>`
  );
}

/** @param {{session: Session, until?: string}} props `until`: the time of a past map */
function Latest({ session, until }) {
  const { id, unit } = session;
  const before = until && { to: until, sort: "time" };
  const /** @type {Reading[] | undefined} */ latest = usePoll(
      quantityPath(session, "readings", { order: "desc", limit: 20, ...before }),
      { every: until ? 0 : 2 },
    ).data?.readings;
  const now = until ?? (session.settings.clock === "data" ? session.time : "");
  const age = (/** @type {string} */ time) =>
    until
      ? `${duration((Date.parse(until) - Date.parse(time)) / 1000)} earlier`
      : ago(time, Date.parse(now) || undefined);

  return html`<${Card} title=${until ? "Readings by then" : "Latest readings"} kind="grows"
    tools=${html`<a href=${sessionLink(id, "readings", { ...before })}>All</a>`}>
    ${
      latest?.length === 0 &&
      html`<${Empty} title="No readings yet">
      ${!until && html`Point a gateway here, or <a href=${sessionLink(id, "data")}>import some</a>.`}
    <//>`
    }
    <ul class="rows">
      ${latest?.map(
        (reading) => html`<${NodeRow} key=${reading.key} node=${reading.node}>
        ${reading.status !== "in_map" && html`<${ReadingBadges} reading=${{ ...reading, flags: [] }} />`}
        <b>${withUnit(number(reading.value, 6), unit)}</b><span class="note age">${age(reading.time)}</span>
      <//>`,
      )}
    </ul>
  <//>`;
}

/** @param {{session: Session, moment?: Moment, next?: Next, layer: string}} props */
export function NextPanel({ session, moment, next, layer }) {
  const picked = moment?.network.indexOf.get(next?.assignments[0]?.node ?? "");
  return html`${moment && layer === "threshold" && html`<${AtRisk} session=${session} moment=${moment} />`}
    ${!moment?.past && html`<${NextPick} next=${next} obstacle=${moment?.states?.[picked ?? -1]?.cut_off} />`}
    <${Troubled} session=${session} states=${moment?.states} />
    <${Latest} session=${session} until=${moment?.past ? moment.field.time : undefined} />`;
}
