// The graph tab: the edges in use, or a learned graph laid over them, and the graph's history.
import { html, Undo2, useMemo } from "../../../../vendor/ui.js";
import { call, sessionPath } from "../../../lib/api.js";
import { count, counted, listed } from "../../../lib/format.js";
import { usePoll } from "../../../lib/poll.js";
import { setQuery } from "../../../lib/route.js";
import { moment } from "../../../lib/zone.js";
import { NetworkMap } from "../../../map/map.js";
import { edgePairs, useNetwork } from "../../../map/network.js";
import { Action, ask } from "../../../ui/actions.js";
import { Badge, Card, Choice, Loading, Notice } from "../../../ui/basics.js";
import { Table } from "../../../ui/table.js";
import { isInUse, Jobs, LearningPanel, useJobs } from "./learning.js";

/** Sorts the edges of two graphs by which of them has each. @param {import("../../../map/network.js").Network} network @param {Edge[]} learned */
function compare({ ids, indexOf, edges, version }, learned) {
  /** @param {Uint32Array} pairs */
  const keysOf = (pairs) =>
    new Set(
      Array.from(
        { length: pairs.length / 2 },
        (_, k) =>
          Math.min(pairs[2 * k], pairs[2 * k + 1]) * ids.length +
          Math.max(pairs[2 * k], pairs[2 * k + 1]),
      ),
    );
  const pairsOf = (/** @type {number[]} */ keys) =>
    new Uint32Array(keys.flatMap((key) => [Math.floor(key / ids.length), key % ids.length]));
  const [before, after] = [keysOf(edges), keysOf(edgePairs(learned, indexOf))];
  return [
    {
      label: `Only version ${version}`,
      hiddenIn: "learned",
      colour: "warn",
      dashed: true,
      pairs: pairsOf([...before].filter((key) => !after.has(key))),
    },
    {
      label: "In both",
      colour: "muted",
      pairs: pairsOf([...after].filter((key) => before.has(key))),
    },
    {
      label: "Only learned",
      hiddenIn: "tested",
      colour: "info",
      pairs: pairsOf([...after].filter((key) => !before.has(key))),
    },
  ];
}

/** @param {{session: Session, job?: LearningJob, overlay: string}} props */
function GraphMap({ session, job, overlay }) {
  const learned = usePoll(
    job?.state === "done" && sessionPath(session.id, `learning/${job.number}`),
    { fixed: true },
  ).data?.edges;
  const version = (job?.state === "done" && job.graph_version) || session.graph_version;
  const { network, error } = useNetwork(session, version);
  const edges = useMemo(
    () =>
      network &&
      learned &&
      compare(network, learned).filter(({ hiddenIn }) => hiddenIn !== overlay),
    [network, learned, overlay],
  );
  const scene = useMemo(() => network && { network, edges, marks: [] }, [network, edges]);

  const overlays = { "": "Both", tested: `Version ${version}`, learned: "Learned" };
  const facts = `${counted(session.edge_count, "edge")} · ${counted(session.component_count, "component")}`;
  const inUse =
    job && isInUse(session, job) ? "The learned graph" : `Version ${session.graph_version}`;

  return html`<${Card} kind="map-card" title=${learned ? `Learned graph ${job?.number} against version ${version}` : `Graph version ${version}`}
    note=${learned ? `${inUse} is in use` : facts}
    tools=${learned && html`<${Choice} label="Edges" options=${overlays} value=${overlay} onChange=${(/** @type {string} */ other) => setQuery({ edges: other })} />`}>
    ${scene ? html`<${NetworkMap} scene=${scene} />` : html`<div class="map"><${Loading} error=${error} /></div>`}
    ${
      edges &&
      html`<div class="legend"><div class="keys">
      ${edges.map(
        (
          /** @type {ReturnType<typeof compare>[0]} */ { label, colour, dashed, pairs },
        ) => html`<span>
        <i class="swatch ${dashed ? "dashed" : "line"}" style=${{ color: `var(--${colour})` }}></i>${label} <b>${count(pairs.length / 2)}</b>
      </span>`,
      )}
    </div></div>`
    }
  <//>`;
}

/** A version has its own nodes as well as edges, so the question names those that come and go. @param {string} id @param {number} version */
async function askToGoBack(id, version) {
  const [now, then] = await Promise.all(
    [undefined, version].map(async (which) => {
      const /** @type {{nodes: GraphNode[]}} */ { nodes } = await call(
          "GET",
          sessionPath(id, "graph", { version: which }),
        );
      return new Set(nodes.map((node) => node.id));
    }),
  );
  const [dropped, revived] = [
    [...now].filter((node) => !then.has(node)),
    [...then].filter((node) => !now.has(node)),
  ];
  ask({
    title: `Go back to version ${version}?`,
    body: html`<p>A copy of it replaces the graph in use, and the model is rebuilt. Stored readings are kept.</p>
      ${dropped.length > 0 && html`<${Notice} tone="warn">This drops ${counted(dropped.length, "node")} from the map and from sampling: ${listed(dropped)}.<//>`}
      ${revived.length > 0 && html`<${Notice} tone="info">This brings back ${counted(revived.length, "retired node")}: ${listed(revived)}.<//>`}`,
    submit: "Go back",
    destructive: true,
    run: () =>
      call("POST", sessionPath(id, "graph/rollback"), { version }).then(
        () =>
          `The graph is as in version ${version}${dropped.length ? `, without ${listed(dropped)}` : ""}.`,
      ),
  });
}

/** @param {{session: Session}} props */
function Versions({ session: { id, graph_version: current } }) {
  const { data, error } = usePoll(sessionPath(id, "graph/versions"), { every: 10 });
  /** @type {import("../../../ui/table.js").Column<GraphVersion>[]} */
  const columns = [
    {
      title: "Version",
      cell: ({ version }) =>
        html`${version} ${version === current && html`<${Badge} tone="good">In use<//>`}`,
    },
    { title: "Made", cell: ({ created }) => moment(created) },
    { title: "Note", kind: "prose", cell: ({ note }) => note },
    { title: "Edges", kind: "numeric", cell: ({ edge_count }) => count(edge_count) },
    {
      title: "Actions",
      kind: "actions",
      cell: ({ version }) =>
        version !== current &&
        html`<${Action} kind="quiet" icon=${Undo2} run=${() => askToGoBack(id, version)}>Go back<//>`,
    },
  ];
  return html`<${Card} title="Versions">
    ${data ? html`<${Table} columns=${columns} rows=${data.versions.toReversed()} rowKey="version" />` : html`<${Loading} error=${error} />`}
  <//>`;
}

/** @param {import("../frame.js").TabProps} props */
export function GraphTab({ session, query }) {
  const jobs = useJobs(session.id);
  const job = jobs.find(({ number }) => `${number}` === query.get("job"));
  return html`<div class="with-panel">
      <${GraphMap} session=${session} job=${job} overlay=${query.get("edges") ?? ""} />
      <aside><${LearningPanel} session=${session} jobs=${jobs} job=${job} /></aside>
    </div>
    <div class="pair"><${Jobs} session=${session} jobs=${jobs} /><${Versions} session=${session} /></div>`;
}
