// The sensors that are doubted, each against what its neighbours say, and the operator's verdicts.
import { html } from "../../../vendor/ui.js";
import { sessionPath } from "../../lib/api.js";
import { nodePace, usePoll } from "../../lib/poll.js";
import { sessionLink } from "../../lib/route.js";
import { Card, Empty, Loading } from "../../ui/basics.js";
import { usePage } from "../../ui/table.js";
import { NodeBadges, VerdictActions } from "./conditions.js";
import { asOf } from "./quantities.js";
import { RecordChart } from "./record-chart.js";

const CHARTS = 6;

/** @type {Record<string, string>} */
const FAULTS = {
  error_code: "It has sent the same impossible value again and again.",
  stuck: "It has repeated one value while its neighbours moved.",
  offset: "It has leapt away from its neighbours.",
  drift: "It has crept away from its neighbours.",
  erratic: "It is far from its neighbours, to both sides.",
  operator: "An operator has marked it broken.",
};

/** @param {NodeState} node */
function storyOf({ suspect, verdict }) {
  if (suspect)
    return `${FAULTS[suspect] ?? ""} Its readings are held, and the map goes by the others.`;
  if (verdict) return "An operator has marked it sound, so it is never suspected.";
  return "Its last reading was far from what was expected, and is held until others bear it out.";
}

/** Those that await a verdict come first. @param {NodeState} node */
const urgency = ({ suspect, verdict }) => (verdict ? 0 : suspect ? 2 : 1);

/** @param {{session: Session, node: NodeState}} props */
function SuspectCard({ session, node }) {
  const place = { node: node.id, quantity: session.quantity };
  const links = html`<a href=${sessionLink(session.id, "", place)}>On the map</a>
    <a href=${sessionLink(session.id, "readings", place)}>Its readings</a>`;
  return html`<${Card} title=${[node.id, session.quantity].filter(Boolean).join(": ")} kind="padded suspect" note=${html`<${NodeBadges} brief node=${node} />`} tools=${links}>
    <p>${storyOf(node)}</p>
    <${RecordChart} session=${session} node=${node.id} name=${node.suspect ? "Its neighbours say" : "Estimate"} />
    <div class="buttons"><${VerdictActions} session=${session} node=${node} /></div>
  <//>`;
}

/** Those of every quantity are listed, so that none hides behind the switch. @param {import("./frame.js").TabProps} props */
export function Suspects({ session }) {
  const { data, error } = usePoll(sessionPath(session.id, "nodes"), nodePace(session));
  const /** @type {NodeState[] | undefined} */ states = data?.nodes;
  const doubted = (states ?? [])
    .flatMap(({ quantities, ...node }) =>
      quantities
        ? Object.entries(quantities).map(([quantity, sensor]) => ({
            id: node.id,
            state: node.state,
            ...sensor,
            quantity,
          }))
        : [{ ...node, quantity: "" }],
    )
    .filter(({ suspect, held, verdict }) => suspect || held || verdict)
    .sort((a, b) => urgency(b) - urgency(a));
  const [shown, pager] = usePage(doubted, CHARTS);
  if (!states) return html`<${Loading} error=${error} />`;
  if (!doubted.length)
    return html`<div class="card"><${Empty} title="No sensor is suspect">
      One that stays at odds with its neighbours appears here. A fault that they all share cannot be seen.
    <//></div>`;
  return html`<div class="suspects">${shown.map((node) => html`<${SuspectCard} key="${node.quantity} ${node.id}" session=${asOf(session, node.quantity)} node=${node} />`)}</div>
    ${pager}`;
}
