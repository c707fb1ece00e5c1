// Beside the map: the next pick and its reason, the nodes in trouble, and what has just come in.
import { html, useMemo } from "../../../vendor/ui.js";
import { sessionPath } from "../../lib/api.js";
import { ago, capital, count, duration, number, percent, withUnit } from "../../lib/format.js";
import { nodePace, usePoll } from "../../lib/poll.js";
import { sessionLink, setQuery } from "../../lib/route.js";
import { MarkSign } from "../../map/legend.js";
import { Card, Empty } from "../../ui/basics.js";
import { REASONS } from "./layers.js";
import { inTrouble, NodeBadges } from "./node-state.js";
import { ReadingBadges } from "./readings.js";

const LISTED = 3;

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

/** @param {{next?: Next}} props */
function NextPick({ next }) {
  const pick = next?.assignments[0];
  const gain =
    pick && pick.gain > 0
      ? ` It should remove ${pick.gain < 0.001 ? "under 0.1%" : percent(pick.gain)} of the map's variance.`
      : "";
  return html`<${Card} title="Next to measure" kind="next"
    tools=${next?.ask_again_in != null && html`<span class="note">due in ${duration(Math.max(1, next.ask_again_in))}</span>`}>
    ${
      pick
        ? html`<button type="button" class="pick" onClick=${() => setQuery({ node: pick.node })}>
            <${MarkSign} kind="next" /><span class="name">${pick.node}</span>
          </button>
          <p class="note">${capital(REASONS[pick.reason])}.${gain}</p>`
        : next &&
          html`<span class="pick idle">Nothing for now</span><p class="note">${whyNone(next)}</p>`
    }
  <//>`;
}

/** @param {{session: Session, moment?: import("./moment.js").Moment, next?: Next}} props */
export function NextPanel({ session, moment, next }) {
  const { id, unit } = session;
  const troubled = useMemo(() => moment?.states?.filter(inTrouble) ?? [], [moment?.states]);
  const /** @type {Reading[] | undefined} */ latest = usePoll(
      sessionPath(id, "readings", { order: "desc", limit: 20 }),
      { every: 2 },
    ).data?.readings;
  const now = session.settings.clock === "data" ? Date.parse(session.time) : undefined;

  return html`<${NextPick} next=${next} />
    ${
      troubled.length > 0 &&
      html`<${Card} title="Needs attention"
      tools=${html`<a href=${sessionLink(id, "nodes", { show: "trouble" })}>All ${count(troubled.length)}</a>`}>
      <ul class="rows">
        ${troubled.slice(0, LISTED).map((node) => html`<${NodeRow} key=${node.id} node=${node.id}><${NodeBadges} node=${node} /><//>`)}
      </ul>
    <//>`
    }
    <${Card} title="Latest readings" kind="grows" tools=${html`<a href=${sessionLink(id, "readings")}>All</a>`}>
      ${
        latest?.length === 0 &&
        html`<${Empty} title="No readings yet">
        Point a gateway here, or <a href=${sessionLink(id, "data")}>import some</a>.
      <//>`
      }
      <ul class="rows">
        ${latest?.map(
          (reading) => html`<${NodeRow} key=${reading.key} node=${reading.node}>
          ${reading.status !== "in_map" && html`<${ReadingBadges} reading=${reading} />`}
          <b>${withUnit(number(reading.value, 6), unit)}</b><span class="note age">${ago(reading.time, now)}</span>
        <//>`,
        )}
      </ul>
    <//>`;
}
