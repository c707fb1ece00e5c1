// What the map shows: the present, or any other time, with hindsight or as it was known then.
import { useMemo } from "../../../../vendor/ui.js";
import { quantityPath } from "../../../lib/api.js";
import { nodePace, usePoll, useSettled } from "../../../lib/poll.js";
import { useNetwork } from "../../../map/network.js";
import { riskOf } from "../limit.js";
import { useNodeStates } from "../node-states.js";

const [MINUTE, HOUR, DAY] = [60, 3600, 86_400];
const ROUND_SPANS = [
  ...[10, 30, MINUTE, 2 * MINUTE, 5 * MINUTE, 15 * MINUTE],
  ...[HOUR, 3 * HOUR, 12 * HOUR, 2 * DAY, 7 * DAY, 30 * DAY, Infinity],
];

/**
 * @typedef {object} Moment
 * @property {import("../../../map/network.js").Network} network
 * @property {Field} field
 * @property {Field} [live] the present field, while another is shown
 * @property {boolean} past it is not the present
 * @property {boolean} leaving it is, but another time has been asked for
 * @property {boolean} stored it is a snapshot
 * @property {NodeState[]} [states] only for the present
 * @property {{last_time?: string, last_value?: number}[]} [latest] each node's reading by then
 * @property {number[]} ages seconds since that; NaN for none
 * @property {number} freshFor the age up to which a node counts as measured
 * @property {ReturnType<typeof riskOf>} [risk]
 */

/** @param {Session} session @param {string | null} time @param {boolean} asKnown @param {number | undefined} threshold @returns {{data?: any, error?: Error}} */
function useEarlierField(session, time, asKnown, threshold) {
  const stored = usePoll(
    time && asKnown && quantityPath(session, "snapshots", { limit: 10_000, order: "desc" }),
  );
  const snapshot = /** @type {Snapshot[] | undefined} */ (stored.data?.snapshots)?.find(
    (one) => Date.parse(one.time) <= Date.parse(time ?? ""),
  );
  const path = asKnown
    ? snapshot && quantityPath(session, `snapshots/${snapshot.number}`, { layout: "columns" })
    : time && quantityPath(session, "estimate", { layout: "columns", time, threshold });
  const reply = usePoll(path, { keep: true });
  return stored.data && !snapshot ? { error: new Error("no map was stored by that time") } : reply;
}

/** @param {import("../../../map/network.js").Network} network @param {Reading[]} readings */
function byNode({ ids }, readings) {
  const found = new Map(readings.map((reading) => [reading.node, reading]));
  return ids.map((id) => ({ last_time: found.get(id)?.time, last_value: found.get(id)?.value }));
}

/**
 * A reading counts as a measurement until the field has had about a third of its timescale to move.
 * @param {Session} session
 */
const freshFor = ({ fit }) =>
  ROUND_SPANS.findLast((span) => span <= (fit.fast_timescale ?? Infinity) / 3) ?? ROUND_SPANS[0];

/**
 * @param {Session} session
 * @param {URLSearchParams} query
 * @param {import("../limit.js").Limit} [limit]
 * @returns {{moment?: Moment, error?: Error}}
 */
export function useMoment(session, query, limit) {
  const threshold = limit?.value;
  const settled = useSettled(query.get("time"));
  const time = query.get("time") && settled;
  const live = usePoll(quantityPath(session, "estimate", { layout: "columns", threshold }), {
    ...nodePace(session),
    keep: true,
  });
  const nodes = useNodeStates(session);
  const earlier = useEarlierField(session, time, query.get("known") === "then", threshold);
  const /** @type {Field | undefined} */ field = earlier.data ?? live.data;
  const past = !!earlier.data;
  const readings = usePoll(past && quantityPath(session, "latest", { time: field?.time })).data
    ?.readings;
  const { network, error } = useNetwork(session, field?.graph_version);
  const fresh = freshFor(session);
  const risk = useMemo(
    () => (limit && field?.readings ? riskOf(field, limit) : undefined),
    [field, threshold, limit?.side],
  );

  const moment = useMemo(() => {
    if (!field || !network) return undefined;
    const states = !past && nodes.version === network.version ? nodes.states : undefined;
    const latest = states ?? (readings && byNode(network, readings));
    const now = Date.parse((states && nodes.time) ?? field.time);
    const ages = network.ids.map(
      (_, i) => Math.max(0, now - Date.parse(latest?.[i].last_time ?? "")) / 1000,
    );
    return {
      network,
      field,
      past,
      leaving: !past && !!time,
      stored: "number" in field,
      live: past ? live.data : undefined,
      states,
      latest,
      ages,
      freshFor: fresh,
      risk,
    };
  }, [network, field, past || nodes.states, readings, fresh, risk, !time]);
  return { moment, error: earlier.error ?? live.error ?? error };
}
