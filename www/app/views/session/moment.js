// What the map shows: the present, a stored snapshot, or the estimate for any time.
import { useMemo } from "../../../vendor/ui.js";
import { sessionPath } from "../../lib/api.js";
import { nodePace, usePoll } from "../../lib/poll.js";
import { useNetwork } from "../../map/network.js";

const ROUND_SPANS = [
  10,
  30,
  60,
  120,
  300,
  900,
  3600,
  10_800,
  43_200,
  172_800,
  604_800,
  2_592_000,
  Infinity,
];

/**
 * @typedef {object} Moment
 * @property {import("../../map/network.js").Network} network
 * @property {Field} field
 * @property {Field} [live] the present field, while another is shown
 * @property {boolean} past
 * @property {NodeState[]} [states] only for the present
 * @property {number[]} ages seconds since each node's last reading; NaN for none
 * @property {number} freshFor the age up to which a node counts as measured
 */

/** @param {Session} session @param {URLSearchParams} query @param {number | null} threshold */
function pastPath({ id }, query, threshold) {
  const [snapshot, time] = [query.get("snapshot"), query.get("time")];
  if (snapshot) return sessionPath(id, `snapshots/${Number(snapshot)}`, { layout: "columns" });
  return time && sessionPath(id, "estimate", { layout: "columns", time, threshold });
}

/** @param {import("../../map/network.js").Network} network @param {Field} field @param {Reading[]} readings */
function agesFromReadings({ ids, indexOf }, field, readings) {
  const ages = ids.map(() => NaN);
  for (const { node, time } of readings) {
    const [i, age] = [indexOf.get(node), (Date.parse(field.time) - Date.parse(time)) / 1000];
    if (i !== undefined && age >= 0 && !(ages[i] < age)) ages[i] = age;
  }
  return ages;
}

/**
 * A reading counts as a measurement until the field has had about a third of its timescale to move.
 * @param {Session} session
 */
const freshFor = ({ fit }) =>
  ROUND_SPANS.findLast((span) => span <= (fit.fast_timescale ?? Infinity) / 3) ?? 1;

/**
 * @param {Session} session
 * @param {URLSearchParams} query
 * @param {number | null} threshold
 * @returns {{moment?: Moment, error?: Error}}
 */
export function useMoment(session, query, threshold) {
  const path = pastPath(session, query, threshold);
  const pace = { ...nodePace(session), keep: true };
  const live = usePoll(sessionPath(session.id, "estimate", { layout: "columns", threshold }), pace);
  const nodes = usePoll(sessionPath(session.id, "nodes"), pace).data;
  const earlier = usePoll(path, { keep: true });
  const /** @type {Field | undefined} */ field = earlier.data ?? live.data;
  const past = !!earlier.data;
  const limit = Math.min(10_000, 4 * session.node_count);
  const before = { to: field?.time, sort: "time", order: "desc", status: "in_map", limit };
  const readings = usePoll(past && sessionPath(session.id, "readings", before), { keep: true }).data
    ?.readings;
  const { network, error } = useNetwork(session, field?.graph_version);
  const fresh = freshFor(session);

  const moment = useMemo(() => {
    if (!field || !network) return undefined;
    const /** @type {NodeState[] | undefined} */ states =
        !past && nodes?.graph_version === network.version ? nodes.nodes : undefined;
    const now = Date.parse(nodes?.time);
    const ages = states
      ? states.map(({ last_time }) =>
          last_time ? Math.max(0, now - Date.parse(last_time)) / 1000 : NaN,
        )
      : agesFromReadings(network, field, readings ?? []);
    return {
      network,
      field,
      past,
      live: past ? live.data : undefined,
      states,
      ages,
      freshFor: fresh,
    };
  }, [network, field, past || nodes, readings, fresh]);
  return { moment, error: earlier.error ?? live.error ?? error };
}
