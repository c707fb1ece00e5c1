// The plan tab: how often each node should report for a goal, and whether the promise is kept.
import { html, useMemo } from "../../../vendor/ui.js";
import { sessionPath } from "../../lib/api.js";
import { ago, count, duration, NOTHING, number, rough } from "../../lib/format.js";
import { usePoll } from "../../lib/poll.js";
import { setQuery } from "../../lib/route.js";
import { moment } from "../../lib/zone.js";
import { Badge, Card, Choice, Empty, Loading, Stat } from "../../ui/basics.js";
import { NumberBox } from "../../ui/numbers.js";
import { containing, SearchBox } from "../../ui/search.js";
import { sortingOf, sortRows, Table, usePage } from "../../ui/table.js";
import { Audit } from "./audit.js";
import { NodeLink } from "./conditions.js";
import { useNodeStates } from "./node-states.js";

const MODES = { "": "At intervals", on_change: "On change" };

/** @typedef {PlannedNode & {state?: NodeState}} Row */

/** The last command that went down to the node, and whether it has had any effect. @param {{asked: NodeState["asked"]}} props */
function Asked({ asked }) {
  if (!asked) return NOTHING;
  const what = asked.delta
    ? `on a change of ${number(asked.delta)}, or after ${duration(asked.interval)}`
    : duration(asked.interval);
  return html`<span title="Sent ${moment(asked.time)}">${what}</span> <${Badge} tone=${asked.kept ? "good" : "warn"}>${asked.kept ? "Kept" : "Not yet kept"}<//>`;
}

/** @param {Session} session @returns {import("../../ui/table.js").Column<Row>[]} */
function columnsOf(session) {
  return [
    {
      title: "Node",
      sort: "node",
      cell: ({ id }) => html`<${NodeLink} session=${session} node=${id} />`,
    },
    {
      title: "Planned interval",
      kind: "numeric",
      sort: "interval",
      cell: ({ interval }) => (interval == null ? "once" : duration(interval)),
    },
    {
      title: "Asked",
      kind: "numeric",
      cell: ({ state }) => html`<${Asked} asked=${state?.asked} />`,
    },
    {
      title: "Actual interval",
      kind: "numeric",
      sort: "actual",
      cell: ({ state }) => (state?.interval ? duration(state.interval) : NOTHING),
    },
    {
      title: "Due",
      kind: "numeric",
      cell: ({ next_time }) => (next_time ? ago(next_time, Date.parse(session.time)) : NOTHING),
    },
  ];
}

/** One policy for all nodes. @param {{session: Session, plan: Plan}} props */
function OnChange({ session: { quantity = "", unit }, plan }) {
  const { delta, sample_interval: sampling = NaN, heartbeat = NaN } = plan;
  return html`<div class="vitals">
    <${Stat} label="Planned error" value=${rough((plan.quantities?.[quantity] ?? plan).expected_error)} unit=${unit} />
    <${Stat} label="Messages a day" value=${number(plan.readings_per_day)} />
    <${Stat} label="Send on a change of" value=${number(typeof delta === "object" ? delta[quantity] : delta)} unit=${unit}>measured every ${duration(sampling)}<//>
    <${Stat} label="Or else after" value=${duration(heartbeat)} />
  </div>`;
}

/** @param {{session: Session, plan: Plan, query: URLSearchParams}} props */
function Intervals({ session, plan, query }) {
  const sorting = sortingOf(query, ["", "node", "interval", "actual"], "asc");
  const { states } = useNodeStates(session);
  const found = useMemo(() => {
    const byId = new Map(states?.map((state) => [state.id, state]));
    const wanted = containing(query.get("find") ?? "");
    return sortRows(
      plan.nodes
        .filter(({ id }) => wanted(id))
        .map((node) => ({ ...node, state: byId.get(node.id) })),
      sorting,
      {
        node: ({ id }) => id,
        interval: ({ interval }) => interval ?? Number.MAX_VALUE,
        actual: ({ state }) => state?.interval ?? 0,
      },
    );
  }, [plan, states, query]);
  const [rows, pager] = usePage(found);
  return html`<div class="vitals">
      <${Stat} label="Planned error" value=${rough((plan.quantities?.[session.quantity ?? ""] ?? plan).expected_error)} unit=${session.unit}>${plan.limited_nodes > 0 && "if no node were limited"}<//>
      <${Stat} label="Readings a day" value=${number(plan.readings_per_day)} />
      <${Stat} label="At the busiest node" value=${number(plan.busiest_per_day)}>a day<//>
      <${Stat} label="Nodes held back" value=${count(plan.limited_nodes)}>by their own policy<//>
    </div>
    <${Table} columns=${columnsOf(session)} rows=${rows} rowKey="id" sorting=${sorting} empty="No such nodes" />${pager}`;
}

/** @param {import("./frame.js").TabProps} props */
export function PlanTab({ session, query }) {
  const mode = query.get("mode") === "on_change" ? "on_change" : "";
  const budget = query.get("budget");
  const target = budget ? null : (query.get("target") ?? session.target_sd);
  const goal = budget
    ? { readings_per_day: budget }
    : { target_sd: query.get("target"), quantity: query.get("target") && session.quantity };
  const aimed =
    budget ||
    target != null ||
    Object.values(session.quantities ?? {}).some((one) => one.target_sd);
  const { data, error } = usePoll(aimed && sessionPath(session.id, "plan", { ...goal, mode }), {
    every: 15,
    shared: true,
    costly: true,
  });
  const tools = html`<${Choice} label="Nodes report" options=${MODES} value=${mode} onChange=${(/** @type {string} */ other) => setQuery({ mode: other })} />
    <label class="inline">For an error of
      <${NumberBox} label="Error to plan for" value=${target} onNumber=${(/** @type {number} */ value) => setQuery({ target: value, budget: null })} />${session.unit}
    </label>
    <label class="inline">or
      <${NumberBox} label="Readings a day to plan for" value=${budget} onNumber=${(/** @type {number} */ value) => setQuery({ budget: value, target: null })} />readings a day
    </label>
    <${SearchBox} label="Find a node" value=${query.get("find") ?? ""} onText=${(/** @type {string} */ find) => setQuery({ find })} />`;

  return html`<${Audit} session=${session} />
  <${Card} title="Plan" note="For nodes that sleep between readings. Trying another goal here changes nothing." tools=${tools}>
    ${
      data
        ? html`<${mode ? OnChange : Intervals} session=${session} plan=${data} query=${query} />`
        : aimed
          ? html`<${Loading} error=${error} />`
          : html`<${Empty} title="A plan needs a goal">Give an error or a number of readings, or set the session's target.<//>`
    }
  <//>`;
}
