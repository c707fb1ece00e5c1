// Making a session from dropped files, each of which is previewed first.
import { max } from "../../../vendor/d3.js";
import { html, useState } from "../../../vendor/ui.js";
import { daemonNow, useMayChange } from "../../lib/api.js";
import { ago } from "../../lib/format.js";
import { sessionLink } from "../../lib/route.js";
import { isoTime, useZone } from "../../lib/zone.js";
import { announce } from "../../ui/actions.js";
import { Button, Card, Choice, Empty, Input, Notice, useTitle } from "../../ui/basics.js";
import { DropZone } from "../../ui/drop-zone.js";
import { Form } from "../../ui/form.js";
import { parsePositive } from "../../ui/numbers.js";
import { keyOf, useDryRuns } from "./dry-run.js";
import { guessRole } from "./file-role.js";
import { found, loadArchive, sourceOfTable, trialOf } from "./founding.js";
import { GRAPH_OPTIONS, TABLE_OPTIONS } from "./options.js";
import { FileBox, Preview } from "./preview.js";

const ROLES = { graph: "Network", readings: "Readings", archive: "Archive" };
const CLOCKS = { "": "A live network", data: "A recording" };
const LONG_AGO_MS = 7 * 86_400_000;

/**
 * @typedef {import("./options.js").Choices} Choices
 * @typedef {{file: File, role: string, choices: Choices}} Dropped
 */

/** The network's files are read together, with the choices of the last. @param {Dropped[]} dropped @param {string} zone */
function useUnderstanding(dropped, zone) {
  const [graphs, given, archives] = Object.keys(ROLES).map((role) =>
    dropped.filter((one) => one.role === role),
  );
  const tables = given.map(({ file, choices }) => ({
    file,
    choices: { ...choices, zone: choices.zone || zone },
  }));
  const last = graphs.at(-1);
  const sources = [
    ...tables.map(sourceOfTable),
    ...(last ? [{ files: graphs.map(({ file }) => file), choices: last.choices }] : []),
  ];
  const verdicts = useDryRuns(sources.map(trialOf));
  const [first = [], ...later] = tables.map((_, k) => verdicts[k].table?.nodes ?? []);
  const allListed = verdicts[0]?.table?.node_count === first.length;
  return {
    archives,
    tables,
    source: sources[last ? tables.length : 0],
    moreNodes:
      last || !allListed ? [] : [...new Set(later.flat())].filter((node) => !first.includes(node)),
    quantities: Object.assign({}, ...verdicts.map(({ reply }) => reply?.quantities)),
    ended: max(verdicts, ({ table }) => Date.parse(table?.last_time ?? "")),
    waiting: verdicts.some(({ awaited }) => awaited),
    verdictOn: (/** @type {Dropped} */ one) => verdicts[[...given, last].indexOf(one)],
  };
}

/** @param {{dropped: Dropped[], verdictOn: (one: Dropped) => unknown, onChange: (dropped: Dropped[]) => void}} props */
function Files({ dropped, verdictOn, onChange }) {
  return dropped.map((one, k) => {
    const { file, role, choices } = one;
    const roles = html`<${Choice} label="What ${file.name} holds" options=${ROLES} value=${role}
      onChange=${(/** @type {string} */ other) => onChange(dropped.with(k, { file, role: other, choices: {} }))} />`;
    return html`<${FileBox} key=${keyOf(file)} file=${file} tools=${roles} onRemove=${() => onChange(dropped.toSpliced(k, 1))}>
      ${
        verdictOn(one) &&
        html`<${Preview} verdict=${verdictOn(one)} choices=${choices} names=${role === "graph" ? GRAPH_OPTIONS : [...TABLE_OPTIONS, "quantities"]}
        onChange=${(/** @type {Choices} */ others) => onChange(dropped.with(k, { ...one, choices: others }))} />`
      }
    <//>`;
  });
}

/** @param {{ended?: number, named: boolean, onZone: (zone: string) => void}} props `named`: the files name the quantities */
function Settings({ ended = Infinity, named, onZone }) {
  const [clock, setClock] = useState("");
  /** @typedef {{target: HTMLInputElement}} Changed */
  return html`<${Input} label="Title" name="title" maxlength="200" placeholder="Optional" />
    ${
      !named &&
      html`<${Input} label="Unit" name="unit" maxlength="40" placeholder="°C" />
      <${Input} label="Target error" name="target" inputmode="decimal" placeholder="None" hint="Sampling rests while the map is this good" />`
    }
    <${Input} label="Time zone" name="time_zone" placeholder="UTC" hint="For the page, and for times that name none: Europe/Paris"
      onChange=${(/** @type {Changed} */ { target }) => onZone(target.value.trim())} />
    <${Input} label="This is" name="clock" options=${CLOCKS} value=${clock} hint="In a recording, now is the time of the last reading"
      onChange=${(/** @type {Changed} */ { target }) => setClock(target.value)} />
    ${
      !clock &&
      daemonNow() - ended > LONG_AGO_MS &&
      html`<${Notice} tone="warn">
      These readings ended ${ago(isoTime(ended))}. A live network's map is of today, about which they say little.
      <div class="offers"><${Button} onClick=${() => setClock("data")}>Make it a recording<//></div>
    <//>`
    }`;
}

/** @param {import("../../ui/form.js").Entries} entries @param {object} quantities */
function settingsOf({ title, unit, target, clock, time_zone }, quantities) {
  const target_sd = parsePositive(target, "the target");
  const chosen = {
    ...{ title, unit, clock, time_zone: time_zone.trim(), stop: target_sd && { target_sd } },
    quantities: Object.keys(quantities).length && quantities,
  };
  return Object.fromEntries(Object.entries(chosen).filter(([, value]) => value));
}

/** @param {{onStart?: () => void}} props */
function FromFiles({ onStart }) {
  const [dropped, setDropped] = useState(/** @type {Dropped[]} */ ([]));
  const [zone, setZone] = useState("");
  const plan = useUnderstanding(dropped, zone);
  const [archive] = plan.archives;
  useZone(zone || "UTC");

  async function run(/** @type {import("../../ui/form.js").Entries} */ entries) {
    const { id } = entries;
    if (archive && dropped.length > 1)
      throw new Error("an archive is a whole session, so it must come alone");
    onStart?.();
    const told = archive
      ? await loadArchive(id, archive.file).then(() => [])
      : await found(id, { ...plan, settings: settingsOf(entries, plan.quantities) });
    announce(
      [`Created ${id}.`, ...told.map(({ text }) => text)].join(" "),
      told.some(({ tone }) => tone === "warn") ? "warn" : "good",
    );
    location.hash = sessionLink(id);
  }
  async function add(/** @type {File[]} */ files) {
    const more = await Promise.all(
      files.map(async (file) => ({ file, role: await guessRole(file), choices: {} })),
    );
    setDropped((before) => [...before, ...more]);
  }

  return html`<${Card} title="From files" kind="padded">
    <${DropZone} title="Drop files here, or choose them" onFiles=${add}>
      A CSV of nodes, edges or readings; GraphML, GeoJSON, node-link JSON or Matrix Market; or a session's archive
    <//>
    <${Files} dropped=${dropped} verdictOn=${plan.verdictOn} onChange=${setDropped} />
    <div hidden=${!dropped.length}><${Form} run=${run} submit="Create session" disabled=${plan.waiting || !dropped.length}>
      <div class="fields">
        <${Input} label="Name" name="id" required pattern="[A-Za-z0-9][A-Za-z0-9._\\-]{0,127}" placeholder="orchard"
          hint="Letters, digits, dots, dashes and underscores" />
        ${!archive && html`<${Settings} ended=${plan.ended} named=${Object.keys(plan.quantities).length > 0} onZone=${setZone} />`}
      </div>
    <//></div>
  <//>`;
}

/** @param {{first?: boolean, onStart?: () => void}} props `first`: there are no sessions yet */
export function Create({ first, onStart }) {
  const mayChange = useMayChange();
  useTitle("New session");
  if (!mayChange)
    return html`<${Empty} title=${first ? "No sessions yet" : "New session"}>Making one needs an admin's token.<//>`;

  return html`<div class="narrow">
    <div class="heading"><div>
      <h1>${first ? "Make your first session" : "New session"}</h1>
      <p class="note">A session is one network, with the quantities that it measures.</p>
    </div></div>
    <${FromFiles} onStart=${onStart} />
    <div class="pair">
      <${Card} title="The smallest useful file" note="Each node is joined to its nearest neighbours." kind="padded">
        <pre>${"id,lat,lon\ngate,48.39,-4.49\nbarn,48.40,-4.48\npond,48.38,-4.47"}</pre>
      <//>
      <${Card} title="From a terminal" note="Or try a simulated network first." kind="padded">
        <pre>${"sonde create orchard nodes.csv \\\n  --unit °C --target-sd 0.3\n\nsonde demo"}</pre>
      <//>
    </div>
  </div>`;
}
