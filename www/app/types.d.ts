// The parts of the API's replies that the page reads. openapi/ describes them in full.

type Children = import("preact").ComponentChildren;
type Query = Record<string, string | number | boolean | null | undefined>;

interface Identity {
  name: string | null;
  role: "gateway" | "bridge" | "viewer" | "admin";
  sessions: string[] | null;
  version: string;
}

interface SessionSummary {
  id: string;
  title: string | null;
  unit: string | null;
  state: "warming_up" | "sampling" | "done" | "paused";
  created: string;
  node_count: number;
  edge_count: number;
  graph_version: number;
  readings: number;
  held: number;
  rejected: number;
  first_time: string | null;
  last_time: string | null;
  last_received: string | null;
  readings_per_hour: number;
  alpha: number;
  beta: number;
  expected_error: number | null;
  target_sd: number | null;
  calibration: { coverage: number | null; count: number };
  problems: Problem[];
  /** Whose figures those are, if the session names its quantities. */
  quantity?: string;
  quantities?: Record<
    string,
    Pick<
      SessionSummary,
      "unit" | "readings" | "held" | "expected_error" | "target_sd" | "calibration"
    >
  >;
}

interface Problem {
  kind: string;
  detail: string;
  quantity?: string;
}
interface Alert extends Problem {
  session: string;
  number: number;
  rule: string | null;
  count: number;
  nodes?: string[];
  gateways?: string[];
  time?: string;
  opened: string;
  changed: string;
  resolved: string | null;
}
interface Rule {
  quantity?: string;
  below?: number;
  above?: number;
  probability: number;
  within: number;
  nodes?: string[] | null;
  resolve_after: number;
}

interface Session extends SessionSummary {
  audit: { promised_error: number | null; audited_error: number | null; readings: number };
  time: string;
  leases: number;
  component_count: number;
  fit: { fast_timescale: number | null; lowest: number | null; highest: number | null };
  settings: {
    clock: "wall" | "data";
    paused: boolean;
    threshold: number | null;
    time_zone: string;
    quantities?: Record<string, { threshold?: number | null }>;
    rules?: Record<string, Rule>;
  };
}

interface GraphNode {
  id: string;
  lat?: number;
  lon?: number;
  x?: number;
  y?: number;
}
/** In the nodes' own coordinates. */
interface Box {
  west: number;
  south: number;
  east: number;
  north: number;
}
interface SitePlan extends Box {
  changed: string;
}
interface Edge {
  source: string;
  target: string;
}
interface GraphVersion {
  version: number;
  created: string;
  note: string;
  node_count: number;
  edge_count: number;
}

/** Where a node that reports on change must be, for as long as it says nothing. */
interface Band {
  low: number;
  high: number;
  since: string;
  until: string;
}

interface NodeState {
  id: string;
  state: "ready" | "leased" | "backed_off" | "dead" | "disabled";
  readings: number;
  last_time?: string;
  last_value?: number;
  held?: true;
  suspect: string | null;
  verdict?: "sound" | "broken";
  stuck?: true;
  lacking?: true;
  quantities?: Record<string, Pick<NodeState, "readings" | "suspect" | "held" | "verdict">>;
  overdue?: true;
  forced?: true;
  failures?: number;
  expired_leases?: number;
  band?: Band;
  interval?: number;
  asked?: { interval: number; delta?: number; time: string; kept: boolean };
  leased_to?: string;
  /** The page's own: why no gateway can measure it. */
  cut_off?: string;
}

/** An estimate or a snapshot, in columns. */
interface Field {
  time: string;
  graph_version: number;
  readings: number;
  warming_up?: boolean;
  mean: number[];
  sd: number[];
  predictive_sd?: number[];
  lower?: number[];
  upper?: number[];
  threshold?: number;
  above?: number[];
  below?: number[];
}
/** Row by row from the north-west. */
interface Raster {
  bbox: number[];
  width: number;
  height: number;
  threshold?: number;
  mean: number[];
  sd: number[];
  above?: number[];
}
/** A row for each time, with one node in it. */
interface NodeRecord {
  times: string[];
  mean: number[][];
  lower: number[][];
  upper: number[][];
}
interface Snapshot {
  number: number;
  time: string;
}

interface Next {
  assignments: {
    node: string;
    reason: "gain" | "confirm" | "probe" | "silence" | "forced" | "audit";
    gain: number;
  }[];
  state: Session["state"];
  ask_again_in?: number | null;
}

interface PlannedNode {
  id: string;
  interval: number | null;
  next_time: string | null;
}
interface Plan {
  expected_error: number | null;
  readings_per_day: number;
  busiest_per_day: number;
  limited_nodes: number;
  delta?: number | Record<string, number>;
  sample_interval?: number;
  heartbeat?: number;
  quantities?: Record<string, { expected_error: number | null }>;
  nodes: PlannedNode[];
}

interface Placement {
  warming_up: boolean;
  expected_error?: number;
  add?: (Omit<GraphNode, "id"> & { expected_error: number })[];
  remove?: { node: string; expected_error: number }[];
}

interface TracePoint {
  time: string;
  received: string;
  alpha: number;
  beta: number;
  expected_error: number | null;
  coverage: number | null;
}

interface Reading {
  key: number;
  node: string;
  time: string;
  value: number;
  status: "in_map" | "held" | "out_of_range" | "wrong_clock" | "retracted" | "replaced" | "undone";
  flags: string[];
  gateway: string | null;
  received: string;
  predicted: number | null;
  predictive_sd: number | null;
}

interface Outcome {
  accepted: number;
  duplicates: number;
  held: number;
  replaced?: number;
  rejected_count: number;
  causes?: { cause: string; count: number; line?: number }[];
  rejected: { line?: number; reason: string }[];
}
/** How a table was understood; after a refusal, as far as it got. */
interface TableAccount {
  columns?: { heading: string; role: string; node?: string; quantity?: string }[];
  column_count?: number;
  zone?: string | null;
  zone_from?: "times" | "column" | "heading" | "default";
  dates?: string;
  decimal?: string;
  filtered?: number;
  readings: number;
  first_time?: string | null;
  last_time?: string | null;
  nodes: string[];
  node_count: number;
  quantities: { name: string; unit?: string }[];
  first: { line: number; node: string; time: string | null; value: number; quantity?: string }[];
  notes: string[];
  needs?: { option: string; choices: string[] };
}
/** Of an import, or of creating a session. */
interface DryRun extends Partial<Outcome> {
  table?: TableAccount;
  nodes?: number;
  edges?: number;
  component_count?: number;
  notes?: string[];
  quantities?: object;
}
interface Import {
  id: number;
  name: string | null;
  actor: string | null;
  received: string;
  readings: number;
  replaced: number;
  first_time: string;
  last_time: string;
  complete: boolean;
  undone: string | null;
}
interface Reject {
  received: string;
  source: string;
  gateway: string | null;
  node: string | null;
  position: number;
  reason: string;
}
interface AuditEvent {
  time: string;
  kind: string;
  actor: string | null;
  detail: string;
}

interface Gateway {
  name: string;
  last_contact: string | null;
  readings: number;
  failures: number;
  expired_leases: number;
  late_readings: number;
  lost?: number;
  failing: boolean;
  silent: boolean;
  leases: string[];
  reach: string[] | null;
}

interface LearningJob {
  number: number;
  state: "queued" | "running" | "done" | "failed" | "cancelled" | "interrupted";
  progress: number | null;
  created: string;
  request: { method?: string; quantity?: string };
  graph_version?: number;
  error?: string;
  edge_count?: number;
  notes?: string[];
  comparison?: {
    rows: number;
    budget: number;
    current_error: number | null;
    learned_error: number | null;
    better: boolean;
    current_edge_count: number;
    shared_edge_count: number;
  };
  adoption?: { version: number; replaced_version: number; rolled_back: boolean };
  edges?: Edge[];
}

interface Suspect {
  node: string;
  probability: number;
  amplitude: number;
}
interface Sources {
  time: string;
  observed: number;
  sources: number;
  explained: number;
  credibility: number;
  onset: string | null;
  arrivals: number;
  suspects: Suspect[];
}
