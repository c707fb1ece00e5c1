// The views that the first picture need not wait for. See later.js.
export { Create } from "./files/create.js";
export { Reference } from "./reference.js";
export { Activity } from "./session/activity.js";
export { Alerts } from "./session/alerts.js";
export { Data } from "./session/data.js";
export { Gateways } from "./session/gateways.js";
export { GraphTab } from "./session/graph/graph.js";
export { Nodes } from "./session/nodes.js";
export { PlacementTab } from "./session/placement.js";
export { PlanTab } from "./session/plan.js";
export { Readings } from "./session/readings.js";
export { SourcesTab } from "./session/sources.js";
export { Suspects } from "./session/suspects.js";
