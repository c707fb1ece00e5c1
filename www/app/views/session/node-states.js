// The nodes' states, with what the gateways' add: a node is no better off than the way to it.
import { useMemo } from "../../../vendor/ui.js";
import { quantityPath, sessionPath } from "../../lib/api.js";
import { listed } from "../../lib/format.js";
import { nodePace, usePoll } from "../../lib/poll.js";

/** @param {Gateway} gateway */
export const isDown = ({ silent, failing }) => silent || failing;

/** @param {NodeState[]} nodes @param {Gateway[]} gateways @returns {NodeState[]} */
function withReach(nodes, gateways) {
  if (!gateways.length || gateways.some((one) => !one.reach && !isDown(one))) return nodes;
  const reaches = gateways.map(({ reach }) => reach && new Set(reach));
  return nodes.map((node) => {
    const ways = gateways.filter((_, k) => reaches[k]?.has(node.id) ?? true);
    if (!ways.every(isDown)) return node;
    // A reading from after their last call has come some other way.
    const read = Date.parse(node.last_time ?? "");
    if (ways.length && ways.every((way) => read > Date.parse(way.last_contact ?? ""))) return node;
    const causes = ways.map(({ name, silent }) => `${name} is ${silent ? "silent" : "failing"}`);
    return { ...node, cut_off: ways.length ? listed(causes) : "no gateway reaches it" };
  });
}

/**
 * @param {Session} session
 * @returns {{states?: NodeState[], time?: string, version?: number, error?: Error}}
 */
export function useNodeStates(session, wanted = true) {
  const pace = nodePace(session);
  const { data, error } = usePoll(wanted && quantityPath(session, "nodes"), pace);
  const gateways = usePoll(wanted && sessionPath(session.id, "gateways"), pace).data?.gateways;
  const states = useMemo(
    () => data && gateways && withReach(data.nodes, gateways),
    [data, gateways],
  );
  return { states, time: data?.time, version: data?.graph_version, error };
}
