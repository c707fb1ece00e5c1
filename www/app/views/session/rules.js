// The rules about the field itself, such as a frost warning: listing, writing and removing them.
import { html, Pencil, Plus, Trash2 } from "../../../vendor/ui.js";
import { call, sessionPath } from "../../lib/api.js";
import { duration, inUnit, listed, number, percent } from "../../lib/format.js";
import { sessionLink } from "../../lib/route.js";
import { Action, ask } from "../../ui/actions.js";
import { Card, Input } from "../../ui/basics.js";
import { parseNumber } from "../../ui/numbers.js";
import { Table } from "../../ui/table.js";
import { limitOfRule, limitText, SIDES } from "./limit.js";
import { asOf } from "./quantities.js";

const [MINUTE, HOUR] = [60, 3600];
const NEW_RULE = { probability: 0.8, within: 0, resolve_after: 10 * MINUTE };

/** The map's parameters that show a rule's chances. @param {Rule} rule */
export function ruleView(rule) {
  const { value, side } = limitOfRule(rule);
  return {
    colour: "threshold",
    threshold: value,
    side,
    ...(rule.quantity && { quantity: rule.quantity }),
  };
}

/** @param {string} typed @param {string} what @param {number} least @param {number} most */
function between(typed, what, least, most) {
  const value = parseNumber(typed);
  if (value == null || value < least || value > most)
    throw new Error(`${what} must be from ${least} to ${most}`);
  return value;
}

/** As a merge patch, in which null removes what the rule had. @param {import("../../ui/form.js").Entries} entries */
function ruleOf({ side, limit, probability, within, resolve, nodes }) {
  const value = parseNumber(limit);
  if (value == null) throw new Error("the rule needs a limit");
  const ids = nodes.split("\n").filter((id) => id.trim());
  return {
    below: null,
    above: null,
    [side]: value,
    probability: between(probability, "the chance", 0.1, 99.9) / 100,
    within: HOUR * between(within, "the hours ahead", 0, 48),
    resolve_after: MINUTE * between(resolve, "the minutes to resolve", 0, 2880),
    nodes: ids.length ? ids : null,
  };
}

/** @param {Session} session @param {string} [name] none for a new one */
function askForRule(session, name) {
  const rule = session.settings.rules?.[name ?? ""];
  const { id, quantity, unit, settings } = asOf(session, rule?.quantity);
  const { probability, within, resolve_after } = rule ?? NEW_RULE;
  const limit = rule && limitOfRule(rule);
  const short = (/** @type {number} */ value) => +value.toPrecision(10);
  ask({
    title: name ? `Change the rule ${name}` : `New rule${quantity ? ` for ${quantity}` : ""}`,
    submit: "Save",
    body: html`${!name && html`<${Input} label="Name" name="name" required pattern="[A-Za-z0-9._\\-]{1,64}" placeholder="frost" hint="Letters, digits, dots, dashes and underscores" />`}
      <div class="fields halves">
        <${Input} label="Some node is" name="side" options=${SIDES} chosen=${limit?.side} />
        <${Input} label=${inUnit("Limit", unit)} name="limit" required defaultValue=${limit?.value ?? ""} />
        <${Input} label="With a chance of (%)" name="probability" inputmode="decimal" defaultValue=${short(100 * probability)} />
        <${Input} label="Within (hours)" name="within" inputmode="decimal" defaultValue=${short(within / HOUR)} />
      </div>
      <${Input} label="Resolves after (minutes)" name="resolve" inputmode="decimal" defaultValue=${short(resolve_after / MINUTE)} />
      <label class="field"><span>Nodes</span><textarea name="nodes" rows="2" placeholder="All, or one on each line" defaultValue=${rule?.nodes?.join("\n") ?? ""}></textarea></label>`,
    async run(entries) {
      if (!name && Object.hasOwn(settings.rules ?? {}, entries.name))
        throw new Error(`there is a rule “${entries.name}” already`);
      await call("PATCH", sessionPath(id), {
        rules: { [name ?? entries.name]: { ...ruleOf(entries), quantity } },
      });
      return `The rule ${name ?? entries.name} is saved.`;
    },
  });
}

/** @param {Session} session @param {string} name */
function askToRemove({ id }, name) {
  ask({
    title: `Remove the rule ${name}?`,
    body: html`<p>Its open alert resolves, and nobody is warned of this again.</p>`,
    submit: "Remove",
    destructive: true,
    run: () =>
      call("PATCH", sessionPath(id), { rules: { [name]: null } }).then(
        () => `The rule ${name} is removed.`,
      ),
  });
}

/** @param {Rule} rule @param {string | null} unit */
function sentenceOf(rule, unit) {
  const who = rule.nodes ? `any of ${listed(rule.nodes)}` : "any node";
  const when = rule.within ? `within ${number(rule.within / HOUR)}\u00a0h` : "now";
  return `When ${rule.quantity ? `${rule.quantity} at ` : ""}${who} is ${limitText(limitOfRule(rule), unit)} ${when}, with a chance of ${percent(rule.probability)}`;
}

/** @param {{session: Session}} props */
export function Rules({ session }) {
  const rules = Object.entries(session.settings.rules ?? {}).map(([name, rule]) => ({
    ...rule,
    name,
  }));
  /** @type {import("../../ui/table.js").Column<typeof rules[0]>[]} */
  const columns = [
    {
      title: "Rule",
      cell: (rule) =>
        html`<a class="name" href=${sessionLink(session.id, "", ruleView(rule))}>${rule.name}</a>`,
    },
    {
      title: "Opens an alert",
      kind: "prose",
      cell: (rule) => sentenceOf(rule, asOf(session, rule.quantity).unit),
    },
    {
      title: "Resolves after",
      kind: "numeric",
      cell: ({ resolve_after }) => duration(resolve_after),
    },
    {
      title: "Actions",
      kind: "actions",
      cell: ({
        name,
      }) => html`<${Action} kind="quiet" icon=${Pencil} run=${() => askForRule(session, name)}>Change<//>
        <${Action} kind="quiet" icon=${Trash2} run=${() => askToRemove(session, name)}>Remove<//>`,
    },
  ];
  return html`<${Card} title="Rules" note="Looking ahead, they know the field's cycle and drift, but no weather."
    tools=${html`<${Action} icon=${Plus} run=${() => askForRule(session)}>New rule<//>`}>
    <${Table} columns=${columns} rows=${rules} rowKey="name" empty="No rule watches the field" />
  <//>`;
}
