// One version of a session's graph, in the form that the map draws.
import { useLayoutEffect, useState } from "../../vendor/ui.js";
import { sessionPath } from "../lib/api.js";
import { usePoll } from "../lib/poll.js";
import { boundsOf, place, spacingOf } from "./geometry.js";

/**
 * @typedef {object} Network
 * @property {string} site the same for all versions
 * @property {number} version
 * @property {string[]} ids
 * @property {Map<string, number>} indexOf
 * @property {Uint32Array} edges pairs of nodes
 * @property {Float64Array} positions
 * @property {import("./geometry.js").Bounds} bounds
 * @property {number} spacing
 * @property {import("./geometry.js").Projection} [projection] none if the positions are a layout
 */

const WORKER = new URL("layout-worker.js", import.meta.url).href;
const workerPolicy = window.trustedTypes?.createPolicy("layout-worker", {
  createScriptURL: (address) => address,
});

/** @param {number} count @param {Uint32Array} edges @returns {Promise<Float64Array>} */
function layOutInWorker(count, edges) {
  const address = /** @type {string} */ (workerPolicy?.createScriptURL(WORKER) ?? WORKER);
  const worker = new Worker(address, { type: "module" });
  worker.postMessage({ count, edges });
  return new Promise((resolve, reject) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = () => reject(new Error("the graph could not be laid out; reload the page"));
  }).finally(() => worker.terminate());
}

/** Leaves out an edge whose node is unknown. @param {Edge[]} edges @param {Map<string, number>} indexOf */
export function edgePairs(edges, indexOf) {
  const pairs = [];
  for (const { source, target } of edges) {
    const [i, j] = [indexOf.get(source), indexOf.get(target)];
    if (i !== undefined && j !== undefined) pairs.push(i, j);
  }
  return new Uint32Array(pairs);
}

/** @param {string} site @param {{version: number, nodes: GraphNode[], edges: Edge[]}} graph @returns {Promise<Network>} */
async function build(site, graph) {
  const ids = graph.nodes.map(({ id }) => id);
  const indexOf = new Map(ids.map((id, i) => [id, i]));
  const edges = edgePairs(graph.edges, indexOf);
  const placed = place(graph.nodes);
  const positions = placed?.positions ?? (await layOutInWorker(ids.length, edges));
  return {
    site,
    version: graph.version,
    ids,
    indexOf,
    edges,
    positions,
    bounds: boundsOf(positions),
    spacing: spacingOf(positions),
    projection: placed?.projection,
  };
}

/** The last one built, which the session's tabs share. @type {{key?: string, network?: Network, error?: Error}} */
let latest = {};

/** @param {SessionSummary} session @param {number} [version] */
export function useNetwork(session, version = session.graph_version) {
  const site = `${session.id} ${session.created}`;
  const key = `${site} ${version}`;
  const [built, setBuilt] = useState(latest);
  const graph = usePoll(built.key !== key && sessionPath(session.id, "graph", { version }), {
    fixed: true,
  });
  useLayoutEffect(() => {
    let wanted = true;
    if (graph.data)
      build(site, graph.data).then(
        (network) => wanted && setBuilt((latest = { key, network })),
        (error) => wanted && setBuilt({ key, error }),
      );
    return () => (wanted = false);
  }, [graph.data]);
  return built.key === key ? built : { network: undefined, error: graph.error };
}
