// The audit trail in sentences. The daemon stores each event tersely, and for ever, so older
// wordings are met here too; a detail that is not understood is shown as it is.
import { capital, counted, listed, withUnit, words } from "../../lib/format.js";
import { settingName } from "../../lib/wording.js";
import { moment } from "../../lib/zone.js";

const TIME = /\d{4}-\d\d-\d\dT[\d:.]+Z/g;
const CORRECTION =
  /^(?<total>\d+) in all(?<selection>.*?)(?: \((?:first )?(?<value>\S+) of (?:(?<quantity>\S+) at )?node '(?<node>.*?)' at (?<time>[^\s,)]+)(?:, by (?<by>[^)]+))?\))?(?:: (?<reason>.*))?$/s;

/** @param {string} verb @returns {(detail: string, unit: string | null) => string | undefined} */
const correction = (verb) => (detail, unit) => {
  const parts = CORRECTION.exec(detail)?.groups;
  if (!parts) return undefined;
  const { total, selection, value, quantity, node, time, by, reason } = parts;
  const file = /import (\d+)/.exec(selection)?.[1];
  const first =
    value &&
    `${quantity ? `${quantity} ` : ""}${withUnit(value, unit)} from “${node}” at ${moment(time)}`;
  const all = `${file ? `import ${file}, with ` : ""}${counted(+total, "reading")}`;
  const what = !first ? all : total === "1" && !file ? first : `${all}, the first ${first}`;
  return `${verb} ${what}${by ? `, by ${withUnit(by, unit)}` : ""}.${reason ? ` Reason: ${reason}` : ""}`;
};

/** @param {any} value @returns {string} */
function plain(value) {
  if (Array.isArray(value)) return listed(value.map(plain));
  if (typeof value === "boolean") return value ? "on" : "off";
  if (value && typeof value === "object")
    return Object.entries(value)
      .filter(([, part]) => part !== null)
      .map(([name, part]) => `${name.replaceAll("_", " ")} ${plain(part)}`)
      .join(", ");
  return typeof value === "string" ? `“${value}”` : `${value}`;
}

/** A clause for each thing that a merge patch changes. @param {object} patch @returns {string[]} */
function changesIn(patch, within = "") {
  return Object.entries(patch).flatMap(([name, value]) => {
    if (name === "paused") return value ? "paused sampling" : "resumed sampling";
    if (within === "rules.")
      return value ? `set the rule ${name} (${plain(value)})` : `removed the rule ${name}`;
    if (value?.constructor === Object) return changesIn(value, `${within}${name}.`);
    const quantity = /^quantities\.([^.]+)\./.exec(within)?.[1];
    const setting = `${settingName(within + name)}${quantity ? ` of ${quantity}` : ""}`;
    return value === null ? `cleared ${setting}` : `set ${setting} to ${plain(value)}`;
  });
}

/** @param {{id: string, disabled?: boolean, forced?: boolean, verdict?: string, quantity?: string}} change */
function nodeChanges({ id, disabled, forced, verdict, quantity, ...policy }) {
  const node = `“${id}”`;
  return [
    disabled != null && `${disabled ? "disabled" : "enabled"} ${node}`,
    forced != null && (forced ? `forced ${node} to be measured next` : `stopped forcing ${node}`),
    verdict &&
      (verdict === "auto" ? `withdrew the verdict on ${node}` : `marked ${node} ${verdict}`) +
        (quantity ? ` for ${quantity}` : ""),
    ...changesIn(policy).map((clause) => `${clause} at ${node}`),
  ].filter((clause) => typeof clause === "string");
}

/** @param {(patch: any) => string[]} clausesOf @param {string} otherwise for a patch that was cut short */
const patch = (clausesOf, otherwise) => (/** @type {string} */ detail) => {
  try {
    return `${listed(clausesOf(JSON.parse(detail)), undefined, 8) || "changed nothing"}.`;
  } catch {
    return otherwise;
  }
};

/** @type {Record<string, (detail: string, unit: string | null) => string | undefined>} */
const WRITERS = {
  readings_retracted: correction("retracted"),
  readings_restored: correction("restored"),
  readings_accepted: correction("accepted"),
  readings_replaced: correction("replaced"),
  import_undone: correction("undid"),
  settings_changed: patch(changesIn, "changed many settings."),
  nodes_changed: patch((list) => list.flatMap(nodeChanges), "changed many nodes."),
  session_created: (detail) => `created the session, with ${detail.replace(", ", " and ")}.`,
  session_loaded: (detail) => `loaded the session ${detail}.`,
  graph_changed: (detail) => `changed the graph to ${detail.replace(/: $/, "")}.`,
  gateway_removed: (detail) => `forgot ${detail}.`,
  learning_started: (detail) => `${detail.replace("job", "started to learn graph")}.`,
  learning_ended: (detail) => `${detail.replace("job", "stopped learning graph")}.`,
  messages_released: (detail) => `took in the waiting messages of ${detail}.`,
  messages_discarded: (detail) => `discarded the waiting messages of ${detail}.`,
};

/** @param {AuditEvent} event @param {string | null} unit */
export function sentenceOf({ kind, detail }, unit) {
  const told = WRITERS[kind]?.(detail, unit);
  return capital(told ?? `${detail.replace(TIME, moment) || words(kind)}.`);
}
